#pragma once

#include <optional>
#include <string>
#include <vector>

#include "detect/pipeline.h"

namespace pomona {

// Stands for the layers that feed the heads, with their maps summed.
inline constexpr const char* kHeadsLayer = "heads";

struct ExplainOptions {
  std::vector<std::string> layers{kHeadsLayer};  // by name or number; "all" means each one
  std::string class_name;                        // empty for all classes
  // Only the fruit that overlaps this most, even one that scores too low to be reported.
  std::optional<Box> place;
  bool by_pixel = false;  // LayerCAM in place of Grad-CAM
  DetectOptions detect;
};

struct HeatMap {
  std::string layer;
  cv::Mat1f heat;  // over the photo, at the size that the network saw it; from 0 to 1
};

struct Explanation {
  std::vector<Fruit> fruits;         // what the maps explain
  bool is_below_confidence = false;  // nothing was found, so `fruits` has the best candidate
  std::vector<HeatMap> maps;
};

// The maps show what raises the fruits' objectness or, if a class is named and the model has
// several, that class's score. It loads LibTorch.
Explanation Explain(const Model& model, const Photo& photo, const ExplainOptions& options);

// The heat in colours over the picture, from blue to red.
Image Overlay(const Image& picture, const cv::Mat1f& heat);

}  // namespace pomona
