#include "quantize/calibration.h"

#include "core/error.h"
#include "core/random.h"
#include "detect/decode.h"
#include "engine/engine.h"

namespace pomona {
namespace {

constexpr int kPatches = 6144;  // for each convolution, over all pictures
constexpr Eigen::Index kMaxBlock = 1152;

class RangeWatcher {
 public:
  explicit RangeWatcher(int channels) : low_(Eigen::ArrayXf::Zero(channels)), high_(low_) {}

  void Watch(const FeatureMap& map) {
    for (int pixel = 0; pixel < map.Pixels(); ++pixel) {
      const Eigen::Map<const Eigen::ArrayXf> values(map.pixels[pixel], map.channels);
      low_ = low_.min(values);
      high_ = high_.max(values);
    }
  }

  // A channel that these pictures hardly excited may be excited by others, so narrow ranges are
  // widened towards the map's usual one.
  ByteRange Range() const {
    const Eigen::ArrayXf seen = high_ - low_;
    if (!seen.allFinite()) throw Error("the model's feature maps are not finite");
    const float usual = std::max(Quantile(std::vector(seen.begin(), seen.end()), 0.75), 1e-6F);
    const float lowest = low_.minCoeff();
    ByteRange range;
    for (Eigen::Index channel = 0; channel < seen.size(); ++channel) {
      const float own = std::max(seen[channel], usual / 64);
      const float span = std::max(own, std::sqrt(own * usual));
      const float low = std::max(low_[channel] - (span - seen[channel]) / 2, lowest);
      range.step.push_back(span / 255);
      range.zero.push_back(std::min(std::round(-low / range.step.back()), 255.F));
    }
    return range;
  }

 private:
  Eigen::ArrayXf low_;
  Eigen::ArrayXf high_;
};

class PatchWatcher {
 public:
  PatchWatcher(Node conv, int channels)
      : conv_(std::move(conv)), depth_(Eigen::Index{conv_.kernel} * conv_.kernel * channels) {
    const Eigen::Index block = DivideUp(depth_, DivideUp(depth_, kMaxBlock));
    for (Eigen::Index first = 0; first < depth_; first += block) {
      const Eigen::Index size = std::min(block, depth_ - first);
      squares_.emplace_back(Eigen::MatrixXf::Zero(size, size));
    }
  }

  // `places` are in shares of the picture's sides.
  void Watch(const FeatureMap& in, std::span<const cv::Point2f> places) {
    Eigen::MatrixXf patches = Eigen::MatrixXf::Zero(depth_, std::ssize(places));
    const auto corner = [&](float share, int side) {
      const int outputs = (side + 2 * conv_.padding - conv_.kernel) / conv_.stride + 1;
      return std::clamp(static_cast<int>(share * static_cast<float>(outputs)), 0, outputs - 1) *
                 conv_.stride -
             conv_.padding;
    };
    for (Eigen::Index patch = 0; patch < patches.cols(); ++patch) {
      for (int tap = 0; tap < conv_.kernel * conv_.kernel; ++tap) {
        const int y = corner(places[patch].y, in.height) + tap / conv_.kernel;
        const int x = corner(places[patch].x, in.width) + tap % conv_.kernel;
        if (in.Contains(y, x))
          std::copy_n(in.At(y, x), in.channels, &patches(Eigen::Index{tap} * in.channels, patch));
      }
    }
    // Sums of squares about a rough mean keep their precision in floats.
    if (count_ == 0) {
      origin_ = patches.rowwise().mean();
      sum_.setZero(depth_);
    }
    patches.colwise() -= origin_;
    sum_ += patches.rowwise().sum();
    count_ += static_cast<float>(patches.cols());
    Eigen::Index first = 0;
    for (Eigen::MatrixXf& squares : squares_) {
      squares.selfadjointView<Eigen::Lower>().rankUpdate(patches.middleRows(first, squares.rows()));
      first += squares.rows();
    }
  }

  PatchMoments TakeMoments() {
    const Eigen::VectorXf drift = sum_ / count_;
    Eigen::Index first = 0;
    for (Eigen::MatrixXf& squares : squares_) {
      const auto part = drift.segment(first, squares.rows());
      squares = Eigen::MatrixXf(squares.selfadjointView<Eigen::Lower>()) / count_ -
                part * part.transpose();
      first += squares.rows();
    }
    return {origin_ + drift, std::move(squares_)};
  }

 private:
  Node conv_;
  Eigen::Index depth_;
  float count_ = 0;
  Eigen::VectorXf origin_;
  Eigen::VectorXf sum_;
  std::vector<Eigen::MatrixXf> squares_;
};

// Half lie on and around what the model takes for fruit, since errors count most there.
std::vector<cv::Point2f> ChoosePlaces(const std::vector<Fruit>& fruits, cv::Size2f picture,
                                      int count, Random& random) {
  std::vector<cv::Point2f> places(count);
  for (int index = 0; index < count; ++index) {
    if (index % 2 == 0 || fruits.empty()) {
      places[index] = {random.Uniform(0, 1), random.Uniform(0, 1)};
    } else {
      const Box& box = fruits[random.Between(0, static_cast<int>(fruits.size()) - 1)].box;
      places[index] = {
          (box.CentreX() + random.Uniform(-0.7F, 0.7F) * box.Width()) / picture.width,
          (box.CentreY() + random.Uniform(-0.7F, 0.7F) * box.Height()) / picture.height};
    }
  }
  return places;
}

}  // namespace

Calibration Calibrate(const Model& folded, std::span<const Image> pictures,
                      const std::vector<int>& maps, const std::vector<int>& convs, int threads) {
  const std::vector<Node>& nodes = folded.graph.nodes;
  std::vector<int> outputs = maps;
  std::vector<RangeWatcher> ranges;
  std::vector<PatchWatcher> patches;
  ranges.reserve(maps.size());
  for (const int map : maps) ranges.emplace_back(nodes[map].channels);
  for (const int conv : convs) {
    outputs.push_back(nodes[conv].inputs[0]);
    patches.emplace_back(nodes[conv], nodes[outputs.back()].channels);
  }
  const auto watched = static_cast<int>(outputs.size());
  std::ranges::copy(folded.graph.HeadOutputs(), std::back_inserter(outputs));

  const Engine engine(folded, outputs, FindKernels());
  const std::unique_ptr<Runner> runner = engine.MakeRunner(threads);
  ThreadPool pool(threads);
  Random random{0};
  for (const Image& picture : pictures) {
    const std::span<const FeatureMap> seen = runner->Run(picture);
    const std::vector<cv::Point2f> places =
        ChoosePlaces(DecodeHeads(seen.subspan(watched), folded.graph.head, folded.confidence / 2),
                     picture.size(), DivideUp(kPatches, static_cast<int>(pictures.size())), random);
    pool.ParallelFor(watched, [&](int index, int /*thread*/) {
      if (index < std::ssize(maps)) {
        ranges[index].Watch(seen[index]);
      } else {
        patches[index - maps.size()].Watch(seen[index], places);
      }
    });
  }

  Calibration calibration;
  for (size_t index = 0; index < maps.size(); ++index)
    calibration.ranges[maps[index]] = ranges[index].Range();
  for (size_t index = 0; index < convs.size(); ++index)
    calibration.moments[convs[index]] = patches[index].TakeMoments();
  return calibration;
}

}  // namespace pomona
