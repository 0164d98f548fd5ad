#pragma once

#include <vector>

#include "core/box.h"

namespace pomona {

// Greedy non-maximum suppression, best score first, with no cap on the number kept. It ignores
// classes: a fruit that scores as both ripe and unripe is one fruit.
std::vector<Fruit> SuppressOverlaps(std::vector<Fruit> candidates, float max_iou);

}  // namespace pomona
