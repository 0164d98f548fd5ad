#pragma once

#include "train/module.h"

namespace pomona {

// TorchModule::heat_maps.
std::vector<cv::Mat1f> HeatMaps(const Model& model, const HeatRequest& request);

}  // namespace pomona
