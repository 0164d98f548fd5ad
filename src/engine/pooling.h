#pragma once

#include "engine/operator.h"

namespace pomona {

// Operators that gather a channel over many pixels. See Op for their meaning.

Operator MakeMaxPool(int kernel);
Operator MakeSpaceReduction(bool maximum);
Operator MakeNormalize(float epsilon);

}  // namespace pomona
