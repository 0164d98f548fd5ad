#pragma once

#include <vector>

#include "core/random.h"
#include "dataset/photo_store.h"

namespace pomona {

struct LabelledImage {
  Image image;
  std::vector<Label> labels;  // in pixels
};

// YOLOv5's online augmentation, with its strengths as defaults.
struct Augmentation {
  double mosaic = 1;        // probability
  double scale = 0.5;       // zoom by 1 ± scale
  double translate = 0.1;   // shift by ± this share of the side
  double hue = 0.015;       // gain of 1 ± hue: too little to turn unripe into ripe
  double saturation = 0.7;  // gain of 1 ± saturation
  double value = 0.4;       // gain of 1 ± value
  double flip = 0.5;        // probability, left to right
  double flip_vertical = 0;
  double close_ups = 0.04;  // probability; only for collages
};

// Whether what is left of a fruit at a picture's edge still looks like one.
bool IsLearnable(const Box& visible, const Box& whole);

// The colour gains and the flips, in place.
void VaryLook(const Augmentation& settings, Random& random, LabelledImage& picture);

// Draws a training picture, built around photo `index`, into the square `picture`, and returns its
// labels. A photo larger than the picture gives a random crop.
std::vector<Label> Augment(const PhotoStore& photos, int index, const Augmentation& settings,
                           Random& random, const Image& picture);

}  // namespace pomona
