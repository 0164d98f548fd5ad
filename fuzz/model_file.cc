// The input is a safetensors file or, since no mutation of one gets past the checksum, the JSON
// that describes a model. That is given tensors, and run.

#include "model/model_file.h"

#include "engine/engine.h"
#include "fuzzer.h"
#include "model/shapes.h"

namespace pomona {

void Fuzz(std::string_view input) {
  if (!input.starts_with("{\"")) {
    DecodeModelFile(input);
    return;
  }
  Model model = ParseDescription(input);
  ValidateNetwork(model);
  const int side = model.graph.Stride();
  if (CountParameters(model.graph) > 200'000 || CountGigaflops(model.graph, side, 2 * side) > 0.02)
    return;
  for (const Parameter& parameter : ParametersOf(model.graph))
    model.weights[parameter.name] = Tensor::Filled(parameter.shape, 1);
  Validate(model);
  const Engine engine(model);
  engine.MakeRunner(1)->Run(Image(side, 2 * side, cv::Vec3b::all(99)));
}

}  // namespace pomona
