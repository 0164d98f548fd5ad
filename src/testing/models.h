#pragma once

#include <span>
#include <string_view>

#include "engine/feature_map.h"
#include "model/model.h"

namespace pomona {

// Fresh weights hide a broken block: layer scales are near 0, batch norms are the identity, and
// attention is nearly uniform. Here every one of them matters. It has two classes.
Model ScrambledModel(std::string_view architecture);

// [1, channels, height, width]
Tensor ToTensor(const FeatureMap& map);

// The largest difference, as a share of the largest value in `expected`. Infinite if the shapes
// differ or a value is not finite.
float RelativeError(const Tensor& actual, const Tensor& expected);

}  // namespace pomona
