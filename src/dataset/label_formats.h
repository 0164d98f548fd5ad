#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/annotation.h"

namespace pomona {

// One file for each format implements these. A parser adds what it reads to `annotation`, whose
// `file` is set, and reports faults there.

// Each row is `class cx cy w h` or a polygon `class x1 y1 x2 y2 x3 y3 …`, with or without a score.
void ParseYolo(std::string_view text, Annotation& annotation);
void ParseVoc(std::string_view text, Annotation& annotation);
void ParseLabelMe(std::string_view text, Annotation& annotation);

// A file for one photo, in the format that its extension stands for. It never throws.
Annotation ReadAnnotation(const fs::path& file);

struct CocoFile {
  struct Entry {
    fs::path file_name;
    Annotation annotation;
  };
  std::vector<Entry> photos;
  std::map<int64_t, std::string> categories;
  std::vector<Problem> problems;  // those that belong to no one photo
};

// Empty if the file is JSON of another kind. It never throws.
CocoFile ReadCoco(const fs::path& file);

// `scores`, if there are any, make a sixth column.
std::string FormatYolo(const LabelledPhoto& photo, std::span<const float> scores = {});
// As LabelImg writes it, in whole pixels.
std::string FormatVoc(const LabelledPhoto& photo, std::span<const std::string> class_names);
std::string FormatLabelMe(const LabelledPhoto& photo, std::span<const std::string> class_names);
// Photos and categories are numbered from 1.
std::string FormatCoco(std::span<const LabelledPhoto> photos,
                       std::span<const std::string> class_names);

// A number in a label file. The message for a bad one names the likely cause.
float ParseLabelNumber(std::string_view word);

// A path as written in a dataset, perhaps on Windows.
fs::path PortablePath(std::string written);

}  // namespace pomona
