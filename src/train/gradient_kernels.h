#pragma once

#include "engine/feature_map.h"

namespace pomona {

// Channels on the right are a multiple of the widest vector that this CPU has.

// sums[i][j] += Σ left[n][i] * right[n][j], over `count` rows.
void AddOuterProducts(Rows left, Rows right, int count, int left_length, int right_length,
                      Rows sums);

// The transpose of Winograd's output transform, A d Aᵀ: from the 4x4 pixels of a tile to 36 planes.
void SpreadTile(const float* const* pixels, int channels, Rows planes);

}  // namespace pomona
