#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/limits.h"
#include "dataset/problem.h"
#include "image/image.h"
#include "pomona/box.h"

namespace pomona {

// In order of precedence, for a photo that has labels in several.
enum class LabelFormat : uint8_t { kYolo, kVoc, kLabelMe, kCoco };

// A box as its file has it, before it is checked against the photo and the dataset's classes.
struct WrittenBox {
  int line = 0;
  Box box;                 // in YOLO in fractions of the photo's sides, else in pixels
  std::string class_name;  // empty in YOLO
  int class_id = 0;        // in YOLO only
  std::optional<float> score;
};

// What one file says about one photo.
struct Annotation {
  LabelFormat format = LabelFormat::kYolo;
  fs::path file;
  int line = 0;   // where it gives the photo's size
  cv::Size size;  // empty if it gives none
  std::string coco_id;
  bool is_foreign = false;  // sound JSON or XML, but not labels: a camera's notes, say
  std::vector<WrittenBox> boxes;
  std::vector<Problem> problems;

  void Report(Fault fault, int at_line, std::string message) {
    problems.push_back({fault, file, at_line, std::move(message)});
  }
  // For a parser, before each entry. Faulty ones count too.
  void CheckRoom() const { CheckBoxCount(boxes.size() + problems.size() + 1); }
};

// Labelling tools let a box overhang the edge a little. Values this far out mean other units.
inline constexpr float kMaxOverhang = 0.5F;

// Whether a labelling tool showed photos as they are stored, or turned upright by their EXIF tags.
// Unless the user says, labels are for the upright photo and their sizes must bear that out.
enum class LabelFrame : uint8_t { kChecked, kUpright, kStored };

// The labels, in fractions of the upright photo's sides. Faults go into `annotation`.
std::vector<Label> ResolveLabels(Annotation& annotation, const fs::path& photo,
                                 std::span<const std::string> class_names, LabelFrame frame);

// What the writers of each format take.
struct LabelledPhoto {
  fs::path image;  // as the label file is to name it
  cv::Size size;
  std::vector<Label> labels;  // in pixels
};

}  // namespace pomona
