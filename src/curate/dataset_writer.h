#pragma once

#include <functional>
#include <string>
#include <vector>

#include "curate/survey.h"
#include "dataset/augment.h"

namespace pomona {

// A picture made from a photo. With no name, it takes the photo's own place.
struct Derived {
  std::string name;
  LabelledImage picture;
};

// Calls emit for each picture to be made from a sample. It is called from several threads.
using Deriver = std::function<void(const Split& split, int sample,
                                   const std::function<void(const Derived&)>& emit)>;

struct WriteOptions {
  LabelFormat format = LabelFormat::kYolo;
  Deriver derive;  // may be empty
  int threads = 0;
  Progress progress;
};

struct WrittenDataset {
  struct Part {
    std::string split;
    int images = 0;
    std::vector<int64_t> boxes;  // of each class
  };
  fs::path data_yaml;
  std::vector<Part> parts;
  std::vector<Problem> unreadable;  // photos that were left out
};

// Copies the photos byte for byte into `folder`/images/SPLIT, with their folders below that, and
// writes their labels. data.yaml comes last, so a folder that has one is whole.
WrittenDataset WriteDataset(const Dataset& dataset, const fs::path& folder,
                            const WriteOptions& options);

}  // namespace pomona
