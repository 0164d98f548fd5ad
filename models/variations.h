#pragma once

#include <span>

#include "core/random.h"
#include "dataset/augment.h"

// Ways to make photos of a few crops stand for other crops, cameras and distances.
namespace pomona {

// Evenly spread in its logarithm, as sizes are.
float AnyScale(float low, float high, Random& random);

// A square of at least `least` of the photo's short side, at times turned on its side.
LabelledImage RandomCrop(const LabelledImage& photo, float least, Random& random);

// `turn` is in OpenCV's half degrees.
Image Tinted(const Image& image, int turn, float saturation);

// Turns most of the fruit green, yellow, red or purple, and keeps their shading.
void Ripen(LabelledImage& photo, Random& random);

// Sets fruit cut from `donors` into the photo, about `side` pixels wide and partly hidden. Patches
// with no fruit are set in likewise, or a cut edge alone would make a fruit.
void Graft(LabelledImage& photo, std::span<const LabelledImage> donors, float side, Random& random);

// Another camera's white balance, contrast, sharpness and noise.
void Rephotograph(Image& image, Random& random);

}  // namespace pomona
