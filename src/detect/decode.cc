#include "detect/decode.h"

#include "core/arithmetic.h"

namespace pomona {

Box DecodeBox(const float* fields, const HeadLevel& level, int anchor, int x, int y) {
  const auto centre = [&](HeadField field, int cell) {
    return ((2 * Sigmoid(fields[field]) - 1) * level.Reach() + 0.5F + static_cast<float>(cell)) *
           static_cast<float>(level.stride);
  };
  const auto stretch = [&](HeadField field) {
    return std::pow(2 * Sigmoid(fields[field]), level.Power());
  };
  return Box::FromCentre(centre(kFieldX, x), centre(kFieldY, y),
                         stretch(kFieldWidth) * level.anchors[anchor].width,
                         stretch(kFieldHeight) * level.anchors[anchor].height);
}

std::vector<Fruit> DecodeHeads(std::span<const FeatureMap> outputs, std::span<const HeadLevel> head,
                               float confidence, std::vector<HeadCell>* cells) {
  // A score is at most its objectness, so one comparison of logits rules out nearly every anchor.
  // The margin leaves close calls to the exact test.
  const float min_logit = std::log(confidence / (1 - confidence + 1e-6F)) - 0.01F;
  std::vector<Fruit> fruits;
  for (size_t index = 0; index < head.size(); ++index) {
    const HeadLevel& level = head[index];
    const FeatureMap& map = outputs[index];
    const ptrdiff_t field_count = map.channels / std::ssize(level.anchors);
    for (int pixel = 0; pixel < map.Pixels(); ++pixel) {
      for (int anchor = 0; anchor < std::ssize(level.anchors); ++anchor) {
        const float* fields = map.pixels[pixel] + anchor * field_count;
        if (fields[kFieldObjectness] < min_logit) continue;
        const float* best = std::max_element(fields + kFieldClasses, fields + field_count);
        const float score = Sigmoid(fields[kFieldObjectness]) * Sigmoid(*best);
        if (!(score >= confidence)) continue;
        fruits.push_back({DecodeBox(fields, level, anchor, pixel % map.width, pixel / map.width),
                          score, static_cast<int>(best - fields) - kFieldClasses});
        if (cells != nullptr)
          cells->push_back(
              {static_cast<int>(index), pixel, static_cast<int>(anchor * field_count)});
      }
    }
  }
  return fruits;
}

}  // namespace pomona
