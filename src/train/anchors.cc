#include "train/anchors.h"

#include <opencv2/core.hpp>

#include "core/random.h"

namespace pomona {
namespace {

constexpr double kEnoughCoverage = 0.98;
constexpr int kMutations = 1000;
constexpr float kMinSide = 2;
constexpr size_t kMaxBoxes = 20000;  // more would not move the anchors

struct Score {
  double coverage = 0;
  double mean_fit = 0;  // boxes that are not covered count as 0
};

Score ScoreOf(std::span<const Anchor> anchors, std::span<const Anchor> boxes) {
  Score sum;
  for (const Anchor& box : boxes) {
    float best = 0;
    for (const Anchor& anchor : anchors) best = std::max(best, AnchorFit(box, anchor));
    if (best > 1 / kMaxAnchorRatio) sum = {sum.coverage + 1, sum.mean_fit + best};
  }
  const auto count = static_cast<double>(boxes.size());
  return {sum.coverage / count, sum.mean_fit / count};
}

std::vector<Anchor> Cluster(std::span<const Anchor> boxes, int count, int seed) {
  cv::Mat2f sizes;
  for (const Anchor& box : boxes) sizes.push_back(cv::Vec2f(box.width, box.height));
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(sizes, mean, deviation);
  deviation += cv::Scalar::all(1e-3);
  cv::divide(sizes, deviation, sizes);

  cv::setRNGSeed(seed);
  cv::Mat members;
  cv::Mat1f centres;
  cv::kmeans(sizes, count, members, {cv::TermCriteria::COUNT, 30, 0}, /*attempts=*/3,
             cv::KMEANS_PP_CENTERS, centres);
  std::vector<Anchor> anchors(count);
  for (int index = 0; index < count; ++index) {
    anchors[index] = {std::max(kMinSide, centres(index, 0) * static_cast<float>(deviation[0])),
                      std::max(kMinSide, centres(index, 1) * static_cast<float>(deviation[1]))};
  }
  return anchors;
}

std::vector<Anchor> Evolve(std::vector<Anchor> anchors, std::span<const Anchor> boxes,
                           Random& random) {
  double best = ScoreOf(anchors, boxes).mean_fit;
  for (int generation = 0; generation < kMutations; ++generation) {
    const float strength = 0.1F * random.Uniform(0, 1);
    std::vector<Anchor> mutant = anchors;
    for (Anchor& anchor : mutant) {
      for (float* side : {&anchor.width, &anchor.height}) {
        if (!random.Chance(0.9)) continue;
        *side = std::max(kMinSide, *side * std::clamp(1 + random.Normal(strength), 0.3F, 3.F));
      }
    }
    if (const double fit = ScoreOf(mutant, boxes).mean_fit; fit > best) {
      best = fit;
      anchors = std::move(mutant);
    }
  }
  return anchors;
}

}  // namespace

float AnchorFit(const Anchor& box, const Anchor& anchor) {
  return std::min({box.width / anchor.width, anchor.width / box.width, box.height / anchor.height,
                   anchor.height / box.height});
}

AnchorSummary FitAnchors(std::span<const Anchor> boxes, int seed, std::vector<HeadLevel>& head) {
  std::vector<Anchor> present;
  for (const HeadLevel& level : head) present.append_range(level.anchors);
  const double before = ScoreOf(present, boxes).coverage;
  if (before > kEnoughCoverage || boxes.size() < present.size()) return {before, before};

  Random random{seed};
  std::vector<Anchor> sample(boxes.begin(), boxes.end());
  random.Shuffle(sample);
  sample.resize(std::min(sample.size(), kMaxBoxes));
  std::vector<Anchor> fitted =
      Evolve(Cluster(sample, static_cast<int>(present.size()), seed), sample, random);
  const double after = ScoreOf(fitted, boxes).coverage;
  if (after <= before) return {before, before};

  std::ranges::sort(fitted, {}, [](const Anchor& anchor) { return anchor.width * anchor.height; });
  auto next = fitted.begin();
  for (HeadLevel& level : head) {
    for (Anchor& anchor : level.anchors) anchor = *next++;
  }
  return {before, after};
}

}  // namespace pomona
