// Highway includes this file once for each instruction set, each time in a namespace of its own.

#include "engine/kernels.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>

#include "core/arithmetic.h"
#include "core/error.h"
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

Kernels MakeKernels(std::string_view name) {
  return {name,      kLanes,        kPanelVectors * kLanes, Multiply,
          Affine,    CombineRows,   ReduceChannels,         Softmax,
          FromBytes, WinogradInput, WinogradOutput};
}

}  // namespace
}  // namespace pomona::HWY_NAMESPACE

#if HWY_ONCE
namespace pomona {

std::vector<Kernels> SupportedKernels() {
  std::vector<Kernels> supported;
  const auto offer = [&](int64_t target, std::string_view name, Kernels (*make)(std::string_view)) {
    if (make != nullptr && (hwy::SupportedTargets() & target) != 0) supported.push_back(make(name));
  };
  offer(HWY_AVX3, "avx512", HWY_CHOOSE_AVX3(MakeKernels));
  offer(HWY_AVX2, "avx2", HWY_CHOOSE_AVX2(MakeKernels));
  offer(HWY_NEON, "neon", HWY_CHOOSE_NEON(MakeKernels));
  supported.push_back(HWY_STATIC_DISPATCH(MakeKernels)("portable"));
  return supported;
}

Kernels FindKernels(std::string_view name) {
  std::string names;
  for (const Kernels& kernels : SupportedKernels()) {
    if (name == "auto" || name == kernels.name) return kernels;
    names += fmt::format(" {}", kernels.name);
  }
  throw UsageError("this CPU has no instruction set '{}'; it has:{}", name, names);
}

}  // namespace pomona
#endif
