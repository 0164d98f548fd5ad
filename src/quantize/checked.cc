#include "quantize/checked.h"

#include "core/error.h"
#include "core/random.h"
#include "dataset/folder_names.h"
#include "evaluate/assessment.h"
#include "image/image_file.h"
#include "quantize/quantizer.h"

namespace pomona {
namespace {

// Calibration keeps every feature map of a picture at once, so of a larger one it takes a part.
constexpr int kMaxSide = 768;

std::vector<Image> CalibrationPictures(const Model& model, std::vector<Sample> samples, int count,
                                       std::vector<std::string>& failures) {
  const Framer framer(model, {});
  Random random{0};
  random.Shuffle(samples);
  std::vector<Image> pictures;
  for (const Sample& sample : samples) {
    if (std::ssize(pictures) == count) break;
    try {
      const Image input = framer.Whole(ReadPhoto(sample.image, framer.DecodeSide())).input;
      const cv::Size size(std::min(input.cols, kMaxSide), std::min(input.rows, kMaxSide));
      const cv::Point corner{random.Between(0, input.cols - size.width),
                             random.Between(0, input.rows - size.height)};
      pictures.emplace_back(input(cv::Rect(corner, size)).clone());
    } catch (const Error& error) {
      // With no splits, scoring has met the same photo.
      if (!std::ranges::contains(failures, std::string(error.what())))
        failures.emplace_back(error.what());
    }
  }
  return pictures;
}

Standing Measure(const Model& model, TestSet& set, int threads) {
  const Accuracy accuracy =
      Assess(set.Run(model, {}), set, {.trials = 0, .threads = threads}).metrics.overall;
  return {accuracy.ap50, accuracy.ap, set.Time(model, {})};
}

}  // namespace

QuantizeSummary QuantizeAndCheck(const Model& model, const QuantizeOptions& options) {
  RequireFloats(model, "quantise");
  TestSet set(LoadSplit(options.data, ""), {}, options.threads, /*estimate_light=*/false);
  QuantizeSummary summary{.before = Measure(model, set, options.threads),
                          .warnings = set.Labels().warnings,
                          .failures = set.Failures()};
  const Split train =
      set.Labels().name == kAllPhotos ? set.Labels() : LoadSplit(options.data, "train");
  const std::vector<Image> pictures =
      CalibrationPictures(model, train.samples, options.photos, summary.failures);
  if (pictures.empty()) throw Error("{}: no readable photo to calibrate on", options.data.string());

  const Quantizer quantizer(model, pictures, options.threads);
  summary.after.ap = -1;
  for (const float noise : {kUsualNoise, kUsualNoise / 4, 0.F}) {
    Model attempt = quantizer.Quantize(noise);
    const Standing standing = Measure(attempt, set, options.threads);
    if (standing.ap > summary.after.ap) {
      summary.model = std::move(attempt);
      summary.after = standing;
    }
    summary.keeps_accuracy = 100 * (summary.before.ap - summary.after.ap) <= options.max_loss;
    if (summary.keeps_accuracy) break;
  }
  return summary;
}

}  // namespace pomona
