#pragma once

#include "dataset/augment.h"

namespace pomona {

// As Augment, but the picture is a grid of small windows, most of them on a fruit, each with its
// own zoom, colours and flip. It holds more fruit and more variety than a mosaic, for the same
// work.
std::vector<Label> DrawCollage(const PhotoStore& photos, int index, const Augmentation& settings,
                               Random& random, const Image& picture);

}  // namespace pomona
