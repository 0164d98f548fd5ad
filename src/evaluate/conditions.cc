#include "evaluate/conditions.h"

#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "core/text.h"
#include "dataset/photo_store.h"
#include "image/letterbox.h"

namespace pomona {
namespace {

// Levels of brightness, from 0 to 255.
constexpr int kDark = 40;
constexpr int kShaded = 100;
constexpr int kSky = 225;
constexpr int kBlownOut = 245;

// Means over the fruit.
struct FruitLight {
  double brightness = 0;
  double blown_out = 0;  // share of the pixels
  double lean = 0;       // how much brighter the left half is, as a share of both
};

double ShareOf(const cv::Mat& mask) {
  return Share(cv::countNonZero(mask), static_cast<int64_t>(mask.total()));
}

std::optional<FruitLight> MeasureFruit(const cv::Mat1b& grey, std::span<const Label> labels) {
  FruitLight sums;
  int count = 0;
  for (const auto& [box, class_id] : LabelsInPixels({labels.begin(), labels.end()}, grey.size())) {
    // The square inside a round fruit, as the box's corners show leaves.
    const Box inner =
        Box::FromCentre(box.CentreX(), box.CentreY(), 0.7F * box.Width(), 0.7F * box.Height());
    const cv::Mat1b fruit =
        grey(cv::Rect(cv::Point2f(inner.x1, inner.y1), cv::Point2f(inner.x2, inner.y2)) &
             cv::Rect({}, grey.size()));
    if (fruit.cols < 2 || fruit.rows < 2) continue;
    const double left = cv::mean(fruit.colRange(0, fruit.cols / 2))[0];
    const double right = cv::mean(fruit.colRange(fruit.cols / 2, fruit.cols))[0];
    sums.brightness += (left + right) / 2;
    sums.blown_out += ShareOf(fruit >= kBlownOut);
    sums.lean += (left - right) / (left + right + 1);
    ++count;
  }
  if (count == 0) return {};
  return FruitLight{sums.brightness / count, sums.blown_out / count, sums.lean / count};
}

}  // namespace

std::string_view EstimateLight(const Image& photo, std::span<const Label> labels) {
  cv::Mat1b grey;
  cv::cvtColor(Thumbnail(photo, kLightLongSide), grey, cv::COLOR_RGB2GRAY);
  const double sky = ShareOf(grey >= kSky);
  if (ShareOf(grey < kDark) > 0.6 && sky < 0.02) return "night";
  const std::optional<FruitLight> fruit = MeasureFruit(grey, labels);
  if (fruit && sky > 0.1 && fruit->brightness < kShaded) return "backlight";
  if (fruit ? fruit->blown_out > 0.1 : sky > 0.5) return "exposure";
  return fruit && std::abs(fruit->lean) > 0.08 ? "sidelight" : "natural";
}

std::string_view EstimateOverlap(std::span<const Label> labels) {
  for (size_t index = 0; index < labels.size(); ++index) {
    const Box& box = labels[index].box;
    for (const Label& other : labels.subspan(index + 1)) {
      // The boxes of round fruit that only touch share up to a tenth.
      if (box.ClippedTo(other.box).Area() > 0.1F * std::min(box.Area(), other.box.Area()))
        return "overlapping";
    }
  }
  return labels.empty() ? "no fruit" : "single";
}

std::vector<Condition> ConditionsFromTags(const PhotoTable& tags) {
  std::vector<Condition> conditions;
  for (size_t column = 0; column < tags.columns.size(); ++column) {
    Condition& condition = conditions.emplace_back(Condition{tags.columns[column]});
    for (const std::vector<std::string>& row : tags.cells) {
      condition.values.push_back(row.empty() || row[column].empty() ? "untagged"
                                                                    : LowerCase(row[column]));
    }
  }
  const auto overlap = std::ranges::find(conditions, "overlap", &Condition::name);
  const auto occlusion = std::ranges::find(conditions, "occlusion", &Condition::name);
  if (overlap == conditions.end() || occlusion == conditions.end()) return conditions;
  Condition crossed{"overlap and occlusion"};
  for (size_t photo = 0; photo < tags.cells.size(); ++photo)
    crossed.values.push_back(overlap->values[photo] + ", " + occlusion->values[photo]);
  conditions.push_back(std::move(crossed));
  return conditions;
}

}  // namespace pomona
