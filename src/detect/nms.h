#pragma once

#include <vector>

#include "pomona/box.h"

namespace pomona {

// Greedy non-maximum suppression, best score first, with no cap on the number kept. It ignores
// classes: a fruit that scores as both ripe and unripe is one fruit.
std::vector<Fruit> SuppressOverlaps(std::vector<Fruit> candidates, float max_iou);

// Weaker boxes are left out of the averages, so that no box depends on the confidence threshold.
inline constexpr float kMinAveragedScore = 0.05F;

// The same, but each kept box becomes the average, by score, of itself and those that it
// suppresses. An anchor-free head finds each fruit in several cells, whose errors partly cancel.
std::vector<Fruit> MergeOverlaps(std::vector<Fruit> candidates, float max_iou);

}  // namespace pomona
