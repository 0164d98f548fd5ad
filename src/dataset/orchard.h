#pragma once

#include "core/files.h"
#include "dataset/augment.h"

namespace pomona {

struct OrchardStyle {
  float zoom = 1;  // at 1, a fruit is from 8 to 20% of the picture's long side
  int min_fruit = 3;
  int max_fruit = 9;
  bool any_colour = false;  // of fruit and leaves; the classes then mean nothing
};

// A rendered orchard for the demo and the tests: shaded fruit, unripe (class 0) and ripe (class 1),
// partly behind leaves, in varied light. Each box covers the visible part of its fruit.
LabelledImage RenderOrchard(cv::Size size, int seed, const OrchardStyle& style = {});

struct OrchardOptions {
  cv::Size size{192, 192};
  int train_images = 192;
  int val_images = 48;
};

// Writes a YOLO dataset into `folder` and returns the path of its data.yaml.
fs::path WriteOrchardDataset(const fs::path& folder, const OrchardOptions& options);

}  // namespace pomona
