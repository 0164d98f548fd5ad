#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/dataset.h"

namespace pomona {

struct CocoResults {
  struct Entry {
    std::string name;           // of the photo, as the file has it
    std::optional<int> sample;  // if it is in the split
    std::vector<Fruit> fruits;  // in the dataset's classes
  };
  std::vector<Entry> photos;
  bool counted_classes = false;  // no COCO file said which class each category is
  std::string doubt;             // about which photos are meant, if there is any
};

// A JSON array of objects with image_id, category_id, bbox and score.
CocoResults ParseCocoResults(std::string_view text, const Split& split);

}  // namespace pomona
