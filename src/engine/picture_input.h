#pragma once

#include "engine/operator.h"
#include "image/image.h"

namespace pomona {

// Fills the map of a kInput, or the half-size one of a kPixelBlocks. Its pixels lie back to back.
void ReadPicture(const Image& picture, const FeatureMap& out, Workspace& work);

}  // namespace pomona
