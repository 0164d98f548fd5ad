#pragma once

#include "engine/operator.h"

namespace pomona {

// Operators whose output pixel depends on one pixel of each input. See Op for their meaning.

Operator MakeActivation(Activation activation);
Operator MakeScale(const Tensor& factor, const Tensor& shift, Activation activation,
                   const Kernels& kernels);
Operator MakeRecoding(const ByteRange& range, bool to_bytes);
Operator MakeCombine(Combine how);
Operator MakeChannelReduction(bool maximum);
Operator MakeUpsample();
Operator MakeConcat();
Operator MakeTranspose();
Operator MakeAddPositions(const Tensor& rows, const Tensor& columns);

}  // namespace pomona
