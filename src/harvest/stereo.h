#pragma once

#include "harvest/locate.h"
#include "image/image.h"

namespace pomona {

// Depth for `left`, in and around the boxes only, by block matching in a rectified pair. It has
// holes where the match is in doubt.
DepthImage DepthFromStereo(const Image& left, const Image& right, std::span<const Fruit> fruits,
                           const Camera& camera);

}  // namespace pomona
