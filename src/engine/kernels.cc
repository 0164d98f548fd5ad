// Highway includes this file once for each instruction set, each time in a namespace of its own.

#include "engine/kernels.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>

#include "core/arithmetic.h"
#include "engine/dot_products.h"
#include "engine/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "engine/simd/pointwise-inl.h"
#include "engine/simd/product-inl.h"
#include "engine/simd/winograd-inl.h"

namespace pomona::HWY_NAMESPACE {
namespace {

// `fused` uses the instructions that multiply and add whole numbers in one.
// NOLINTBEGIN(misc-redundant-expression): some instruction sets have only one kind
Kernels MakeKernels(std::string_view name, bool fused) {
  return {.name = name,
          .lanes = kLanes,
          .panel_width = kPanelWidth,
          .byte_offset = ByteDot::kOffset,
          .multiply = Multiply<FloatDot>,
          .multiply_bytes = fused ? Multiply<FusedByteDot> : Multiply<ByteDot>,
          .sum_floats = SumProducts<FloatDot>,
          .sum_shorts = fused ? SumProducts<FusedShortDot> : SumProducts<ShortDot>,
          .affine = Affine,
          .combine = CombineRows,
          .reduce_channels = ReduceChannels,
          .softmax = Softmax,
          .from_bytes = FromBytes,
          .quantize = Quantize,
          .dequantize = Dequantize,
          .winograd_input = WinogradInput,
          .winograd_input_bytes = WinogradInputBytes,
          .winograd_output = WinogradOutput};
}
// NOLINTEND(misc-redundant-expression)

}  // namespace
}  // namespace pomona::HWY_NAMESPACE

#if HWY_ONCE
namespace pomona {

std::vector<Kernels> SupportedKernels() {
  std::vector<Kernels> supported;
  // Highway's NEON also asks for AES, which these kernels do not use and a Raspberry Pi 4 lacks.
  const int64_t targets = hwy::SupportedTargets() | (HWY_ARCH_ARM_A64 ? HWY_NEON : 0);
  const auto offer = [&](int64_t target, Kernels (*make)(std::string_view, bool),
                         std::string_view name, bool can_fuse, std::string_view fused_name) {
    if (make == nullptr || (targets & target) == 0) return;
    if (can_fuse) supported.push_back(make(fused_name, /*fused=*/true));
    supported.push_back(make(name, /*fused=*/false));
  };
  const DotProducts has = FindDotProducts();
  offer(HWY_AVX3, HWY_CHOOSE_AVX3(MakeKernels), "avx512", has.avx512_vnni, "avx512-vnni");
  offer(HWY_AVX2, HWY_CHOOSE_AVX2(MakeKernels), "avx2", has.avx_vnni, "avx2-vnni");
  offer(HWY_NEON, HWY_CHOOSE_NEON(MakeKernels), "neon", has.neon_dot, "neon-dot");
  supported.push_back(N_EMU128::MakeKernels("portable", /*fused=*/false));
  return supported;
}

}  // namespace pomona
#endif
