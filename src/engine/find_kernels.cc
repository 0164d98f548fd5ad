// Not every instruction set can be tested where Pomona is built, so each is checked where it runs.

#include "core/error.h"
#include "core/random.h"
#include "engine/conv.h"

namespace pomona {
namespace {

// The outputs of small convolutions of floats and of bytes, by both methods.
std::vector<float> Probe(const Kernels& kernels) {
  constexpr Shape kIn{32, 3, 5};
  constexpr Shape kOut{80, 3, 5};  // more than the widest panel
  Random random{0};
  const auto draw = [&](const Dimensions& shape, int low, int high) {
    Tensor tensor = Tensor::Filled(shape, 0);
    for (float& value : tensor.values) value = static_cast<float>(random.Between(low, high));
    return tensor;
  };
  const Tensor weight = draw({kOut.channels, kIn.channels, 3, 3}, -9, 9);
  const Tensor bias = draw({kOut.channels}, -2, 2);
  Tensor floats = draw({kIn.Pixels(), kIn.channels}, 0, 255);
  std::vector<uint8_t> bytes(floats.values.begin(), floats.values.end());
  for (float& value : floats.values) value /= 1000;
  const ByteRange range{std::vector(kOut.channels, 0.1F), std::vector(kOut.channels, 3.F)};
  const ByteParameters whole{
      std::vector(kOut.channels, 1e-3F), std::vector(kIn.channels, 7.F), {}, range};

  Workspace work(kernels, /*threads=*/1);
  std::vector<float> results;
  for (const auto make : {MakeDirectConv, MakeWinogradConv}) {
    std::vector<float> out(static_cast<size_t>(kOut.Pixels()) * kOut.channels);
    const FeatureMap float_input{kIn, {floats.values.data(), kIn.channels}};
    make({weight, bias, 1, 1, Activation::kSilu}, kernels)(
        {&float_input, 1}, {kOut, {out.data(), kOut.channels}}, work);
    for (const float value : out) results.push_back(1000 * value);

    const FeatureMap byte_input{
        kIn, {reinterpret_cast<float*>(bytes.data()), kIn.channels / 4}, true};
    make({weight, bias, 1, 1, Activation::kSilu, whole}, kernels)(
        {&byte_input, 1}, {kOut, {out.data(), kOut.channels / 4}, true}, work);
    std::copy_n(reinterpret_cast<const uint8_t*>(out.data()), out.size(),
                std::back_inserter(results));
  }
  return results;
}

}  // namespace

bool AgreesWithPortable(const Kernels& kernels) {
  // Rounding may differ by one step of a byte.
  return std::ranges::equal(Probe(kernels), Probe(SupportedKernels().back()),
                            [](float a, float b) { return std::abs(a - b) <= 1; });
}

Kernels FindKernels(std::string_view name) {
  if (name == "auto") {
    static const Kernels kFastest = [] {
      const std::vector<Kernels> all = SupportedKernels();
      return *std::find_if(all.begin(), all.end() - 1, AgreesWithPortable);
    }();
    return kFastest;
  }
  std::string names;
  for (const Kernels& kernels : SupportedKernels()) {
    names += fmt::format(" {}", kernels.name);
    if (name != kernels.name) continue;
    if (AgreesWithPortable(kernels)) return kernels;
    throw Error("the {} kernels give wrong results on this CPU; please report that", name);
  }
  throw UsageError("this CPU has no instruction set '{}'; it has:{}", name, names);
}

}  // namespace pomona
