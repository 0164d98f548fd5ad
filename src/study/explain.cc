#include "study/explain.h"

#include <fmt/ranges.h>

#include <opencv2/imgproc.hpp>
#include <set>

#include "core/error.h"
#include "evaluate/evaluator.h"
#include "train/module.h"

namespace pomona {
namespace {

struct Target {
  std::string name;
  std::vector<int> nodes;
};

std::vector<Target> FindLayers(const Model& model, const std::vector<std::string>& names) {
  const Graph& graph = model.graph;
  std::vector<Target> targets;
  for (const std::string& name : names) {
    const size_t before = targets.size();
    for (size_t index = 0; index < graph.layers.size(); ++index) {
      const Layer& layer = graph.layers[index];
      if (name == "all" || name == layer.name || name == std::to_string(index))
        targets.push_back({layer.name, {layer.output}});
    }
    if (name == kHeadsLayer) {
      targets.push_back({name, {}});
      for (const HeadLevel& level : graph.head)
        targets.back().nodes.push_back(graph.nodes[level.output].inputs[0]);
    }
    if (targets.size() == before)
      throw UsageError("{} has no layer '{}'; `pomona info` lists them", model.architecture, name);
  }
  std::set<std::string> seen;
  std::erase_if(targets, [&](const Target& target) { return !seen.insert(target.name).second; });
  return targets;
}

std::optional<int> FindClass(const Model& model, const std::string& name) {
  if (name.empty()) return {};
  const auto found = std::ranges::find(model.class_names, name);
  if (found == model.class_names.end())
    throw UsageError("the model has no class '{}'; it knows {}", name,
                     fmt::join(model.class_names, ", "));
  return static_cast<int>(found - model.class_names.begin());
}

// `candidates` are best first.
void ChooseFruits(std::vector<Fruit> candidates, std::optional<int> class_id,
                  const std::optional<Box>& place, float confidence, Explanation& explanation) {
  if (place) {
    // The best score that overlaps well, or else the nearest miss.
    const auto fit = [&](const Fruit& fruit) { return std::min(Iou(fruit.box, *place), 0.7F); };
    std::ranges::stable_sort(candidates, std::greater(), fit);
    candidates.resize(!candidates.empty() && fit(candidates[0]) > 0 ? 1 : 0);
  } else if (class_id) {
    std::erase_if(candidates, [&](const Fruit& fruit) { return fruit.class_id != *class_id; });
  }
  if (candidates.empty())
    throw Error("the model finds nothing to explain, even at confidence {}", kEvaluationConfidence);
  explanation.is_below_confidence = candidates[0].score < confidence;
  const auto weak = std::find_if(candidates.begin() + 1, candidates.end(),
                                 [&](const Fruit& fruit) { return fruit.score < confidence; });
  explanation.fruits.assign(candidates.begin(), weak);
}

// One run of the network, and the logits in it that are to be explained.
struct Pass {
  Letterbox letterbox;
  std::vector<Fruit> candidates;  // in the photo's pixels
  std::vector<HeadCell> cells;    // of each candidate
  std::vector<HeadCell> logits;

  Pass(const Letterbox& shown, const Model& model, Runner& runner, float confidence)
      : letterbox(shown) {
    candidates = DecodeHeads(runner.Run(shown.input), model.graph.head, confidence, &cells);
    for (Fruit& fruit : candidates) fruit.box = shown.PhotoFromInput(fruit.box);
  }
};

// Merging may have moved the fruit's box, but has kept its score.
void ChooseLogit(const Fruit& fruit, int field, std::span<Pass> passes) {
  float best = -1;
  Pass* owner = passes.data();
  size_t source = 0;
  for (Pass& pass : passes) {
    for (size_t index = 0; index < pass.candidates.size(); ++index) {
      const Fruit& other = pass.candidates[index];
      if (other.score == fruit.score && Iou(other.box, fruit.box) > best)
        std::tie(best, owner, source) = std::tuple(Iou(other.box, fruit.box), &pass, index);
    }
  }
  owner->logits.emplace_back(owner->cells.at(source)).channel += field;
}

// Summed, and scaled to a peak of 1.
cv::Mat1f OverPhoto(std::span<const cv::Mat1f> maps, const Letterbox& letterbox, cv::Size size) {
  cv::Mat1f sum = cv::Mat1f::zeros(letterbox.input.size());
  for (const cv::Mat1f& map : maps) {
    cv::Mat1f enlarged;
    cv::resize(map, enlarged, sum.size(), 0, 0, cv::INTER_LINEAR);
    sum += enlarged;
  }
  cv::Mat1f heat;
  cv::resize(sum(letterbox.content), heat, size, 0, 0, cv::INTER_LINEAR);
  const double peak = cv::norm(heat, cv::NORM_INF);
  return heat / (peak > 0 ? peak : 1);
}

}  // namespace

Explanation Explain(const Model& model, const Photo& photo, const ExplainOptions& options) {
  RequireFloats(model, "explain");
  const std::vector<Target> targets = FindLayers(model, options.layers);
  const std::optional<int> class_id = FindClass(model, options.class_name);
  const float confidence = options.detect.confidence.value_or(model.confidence);
  DetectOptions keen = options.detect;
  keen.confidence = std::min(confidence, kEvaluationConfidence);
  const Pipeline pipeline(model, keen);
  const std::unique_ptr<Runner> runner = pipeline.MakeRunner(1);
  Explanation explanation;
  ChooseFruits(pipeline.Detect(photo, *runner), class_id, options.place, confidence, explanation);

  const Letterbox first = pipeline.Prepare(photo);
  std::vector<Pass> passes{{first, model, *runner, *keen.confidence}};
  if (const std::optional<Letterbox> second = pipeline.SecondPass(first))
    passes.emplace_back(*second, model, *runner, *keen.confidence);
  // A lone class's logit is never trained.
  const int field =
      class_id && model.ClassCount() > 1 ? kFieldClasses + *class_id : kFieldObjectness;
  for (const Fruit& fruit : explanation.fruits) ChooseLogit(fruit, field, passes);

  HeatRequest request{.by_pixel = options.by_pixel};
  for (const Target& target : targets) {
    request.nodes.append_range(target.nodes);
    explanation.maps.push_back({target.name, cv::Mat1f::zeros(first.content.size())});
  }
  for (const Pass& pass : passes) {
    if (pass.logits.empty()) continue;
    request.input = pass.letterbox.input;
    request.logits = pass.logits;
    const std::vector<cv::Mat1f> maps = LoadTorchModule().heat_maps(model, request);
    std::span<const cv::Mat1f> rest = maps;
    for (size_t index = 0; index < targets.size(); ++index) {
      const size_t count = targets[index].nodes.size();
      cv::Mat1f& heat = explanation.maps[index].heat;
      heat = cv::max(heat, OverPhoto(rest.first(count), pass.letterbox, heat.size()));
      rest = rest.subspan(count);
    }
  }
  return explanation;
}

Image Overlay(const Image& picture, const cv::Mat1f& heat) {
  cv::Mat1f fitted;
  cv::resize(heat, fitted, picture.size(), 0, 0, cv::INTER_LINEAR);
  Image colours;
  cv::applyColorMap(cv::Mat1b(255 * fitted), colours, cv::COLORMAP_JET);
  cv::cvtColor(colours, colours, cv::COLOR_BGR2RGB);
  return 0.55 * picture + 0.45 * colours;
}

}  // namespace pomona
