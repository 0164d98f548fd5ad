#include "detect/tiles.h"

#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "core/random.h"
#include "detect/pipeline.h"
#include "testing/testing.h"

namespace pomona {
namespace {

constexpr int kSide = 320;
constexpr int kStride = 8;

// Finds bright squares of some size in each colour, and like a real network also the parts that its
// edges cut off.
class SquareFinder : public Backend, public Runner {
 public:
  std::unique_ptr<Runner> MakeRunner(int /*threads*/) const override {
    return std::make_unique<SquareFinder>();
  }

  std::span<const FeatureMap> Run(const Image& input) override {
    EXPECT_LE(std::max(input.rows, input.cols), kSide);
    const Shape shape{kFieldClasses + 1, input.rows / kStride, input.cols / kStride};
    values_.assign(static_cast<size_t>(shape.Pixels()) * shape.channels, -20);
    map_ = {shape, {values_.data(), shape.channels}};
    std::array<cv::Mat, 3> colours;
    cv::split(input, colours.data());
    for (const cv::Mat& colour : colours) {
      cv::Mat labels;
      cv::Mat1i boxes;
      cv::Mat centres;
      for (int found = cv::connectedComponentsWithStats(colour > 128, labels, boxes, centres) - 1;
           found > 0; --found) {
        const cv::Rect2f box =
            cv::Rect(boxes(found, 0), boxes(found, 1), boxes(found, 2), boxes(found, 3));
        if (box.area() >= 36) Encode(box);
      }
    }
    return {&map_, 1};
  }

 private:
  void Encode(const cv::Rect2f& box) const {
    const auto logit = [](float share) { return std::log(share / (1 - share)); };
    const cv::Point2f cell = (box.tl() + box.br()) / 2 / kStride;
    float* fields = map_.At(static_cast<int>(cell.y), static_cast<int>(cell.x));
    fields[kFieldX] = logit((cell.x - std::floor(cell.x) + 0.5F) / 2);
    fields[kFieldY] = logit((cell.y - std::floor(cell.y) + 0.5F) / 2);
    fields[kFieldWidth] = logit(std::sqrt(box.width / kSide) / 2);
    fields[kFieldHeight] = logit(std::sqrt(box.height / kSide) / 2);
    fields[kFieldObjectness] = fields[kFieldClasses] = 5;
  }

  std::vector<float> values_;
  FeatureMap map_;
};

std::vector<Fruit> DetectSquares(const Image& photo) {
  const Model model{.graph = {.head = {{0, kStride, {{kSide, kSide}}}}}, .input_size = kSide};
  const Pipeline pipeline(model, {.backend = std::make_shared<SquareFinder>(), .tile = true});
  return pipeline.Detect(photo, *pipeline.MakeRunner(1));
}

TEST(Tiles, CountsAreRightWhereFourTilesMeet) {
  const auto count = [](const cv::Rect& red, const cv::Rect& green) {
    Image photo(576, 576, cv::Vec3b::all(0));  // two tiles each way, which meet at 288
    photo(red) += cv::Scalar(255, 0, 0);
    photo(green) += cv::Scalar(0, 255, 0);
    return DetectSquares(photo).size();
  };
  const cv::Rect on_the_corner(268, 268, 40, 40);
  EXPECT_EQ(count(on_the_corner, on_the_corner), 1);
  EXPECT_EQ(count({248, 268, 40, 40}, {288, 268, 40, 40}), 2);    // touching
  EXPECT_EQ(count({200, 200, 200, 200}, {270, 270, 24, 24}), 2);  // a small one before a large one
}

TEST(Tiles, EachFruitIsFoundOnceAndWholeAtAnySize) {
  for (int seed = 0; seed < 12; ++seed) {
    Random random{seed};
    Image photo(random.Between(700, 1500), random.Between(900, 2100), cv::Vec3b::all(0));
    std::vector<cv::Rect> squares;
    for (int attempt = 0; attempt < 400; ++attempt) {
      const int side = random.Between(8, attempt == 0 ? 600 : (attempt < 20 ? 150 : 70));
      const cv::Rect square(random.Between(0, photo.cols - side),
                            random.Between(0, photo.rows - side), side, side);
      const cv::Rect surroundings = square - cv::Point(24, 24) + cv::Size(48, 48);
      if (std::ranges::any_of(
              squares, [&](const cv::Rect& other) { return !(other & surroundings).empty(); }))
        continue;
      photo(squares.emplace_back(square)).setTo(cv::Scalar::all(255));
    }
    const std::vector<Fruit> fruits = DetectSquares(photo);
    EXPECT_EQ(fruits.size(), squares.size()) << seed;
    for (const cv::Rect2f square : squares) {
      const Box truth{square.x, square.y, square.br().x, square.br().y};
      EXPECT_TRUE(std::ranges::any_of(
          fruits, [&](const Fruit& fruit) { return Iou(fruit.box, truth) > 0.8; }))
          << seed << " " << square;
    }
  }
}

TEST(Tiles, APictureThatFitsIsOneTile) {
  EXPECT_EQ(LayTiles({320, 96}, kSide).size(), 1);
  EXPECT_EQ(LayTiles({4032, 3040}, 640).size(), 48);
}

}  // namespace
}  // namespace pomona
