#include "train/torch/heat_maps.h"

#include <ATen/ops/zeros_like.h>
#include <torch/csrc/autograd/autograd.h>

#include "train/torch/executor.h"

namespace pomona {

std::vector<cv::Mat1f> HeatMaps(const Model& model, const HeatRequest& request) {
  std::vector<int> nodes = model.graph.HeadOutputs();
  const auto levels = std::ssize(nodes);
  nodes.append_range(request.nodes);
  const std::vector<at::Tensor> values =
      RunGraph(model.graph, ToTorch(model.weights),
               StackImages({&request.input, 1}).requires_grad_(), nodes, Mode::kInference);
  const std::vector<at::Tensor> heads(values.begin(), values.begin() + levels);
  const std::vector<at::Tensor> features(values.begin() + levels, values.end());

  std::vector<at::Tensor> chosen;
  for (const at::Tensor& head : heads)
    chosen.push_back(at::zeros_like(head, at::MemoryFormat::Contiguous));
  for (const HeadCell& logit : request.logits)
    chosen[logit.level].flatten(2)[0][logit.channel][logit.pixel] = 1;
  const std::vector<at::Tensor> gradients = torch::autograd::grad(heads, features, chosen);

  std::vector<cv::Mat1f> maps;
  for (size_t index = 0; index < features.size(); ++index) {
    const at::Tensor weights =
        request.by_pixel ? gradients[index].relu() : gradients[index].mean({2, 3}, true);
    const at::Tensor heat = features[index].detach().mul(weights).sum(1).relu().contiguous();
    maps.push_back(
        cv::Mat1f(static_cast<int>(heat.size(1)), static_cast<int>(heat.size(2)), FloatsOf(heat))
            .clone());
  }
  return maps;
}

}  // namespace pomona
