// What must hold for any input, tried on seeded random ones. nms_test.cc, augment_test.cc and
// collage_test.cc do the same for their parts.

#include <opencv2/imgproc.hpp>

#include "core/random.h"
#include "dataset/label_formats.h"
#include "detect/nms.h"
#include "evaluate/evaluator.h"
#include "image/image_file.h"
#include "image/letterbox.h"
#include "image/orientation.h"
#include "testing/testing.h"

namespace pomona {
namespace {

class ForAnySeed : public testing::TestWithParam<int> {
 protected:
  // In whole pixels, inside a picture of `size_`.
  Box AnyBox() {
    const cv::Point corner{random_.Between(0, size_.width - 2),
                           random_.Between(0, size_.height - 2)};
    const cv::Rect2f area =
        cv::Rect(corner, cv::Size{random_.Between(2, 60), random_.Between(2, 60)}) &
        cv::Rect({}, size_);
    return {area.x, area.y, area.br().x, area.br().y};
  }

  // Most labels are found, roughly, among some false fruit.
  Scene AnyScene() {
    Scene scene;
    for (int count = random_.Between(1, 30); count > 0; --count) {
      const Label& label = scene.labels.emplace_back(Label{AnyBox(), random_.Between(0, 1)});
      const Box found =
          random_.Chance(0.8) ? label.box.Shifted(random_.Normal(2), random_.Normal(2)) : AnyBox();
      scene.fruits.push_back({found, random_.Uniform(0.1F, 0.9F), label.class_id});
    }
    std::ranges::sort(scene.fruits, std::greater(), &Fruit::score);
    return scene;
  }

  Random random_{GetParam()};
  cv::Size size_{random_.Between(8, 700), random_.Between(8, 700)};
};

float Distance(const Box& a, const Box& b) {
  return std::max(
      {std::abs(a.x1 - b.x1), std::abs(a.y1 - b.y1), std::abs(a.x2 - b.x2), std::abs(a.y2 - b.y2)});
}

double ApOf(const std::vector<Scene>& scenes) {
  return Evaluator(scenes, 2).Summarize(0).overall.ap;
}

TEST_P(ForAnySeed, IouIsTheShareOfPixelsAndIgnoresOrderAndScale) {
  size_ = {70, 70};
  const Box a = AnyBox();
  const Box b = AnyBox();
  cv::Mat1b cover = cv::Mat1b::zeros(size_);
  for (const Box& box : {a, b}) cover(cv::Rect2f(box.x1, box.y1, box.Width(), box.Height())) += 1;
  EXPECT_NEAR(Iou(a, b), Share(cv::countNonZero(cover == 2), cv::countNonZero(cover)), 1e-6);
  EXPECT_NEAR(Iou(b.Scaled(3, 0.5F).Shifted(-9, 4), a.Scaled(3, 0.5F).Shifted(-9, 4)), Iou(a, b),
              1e-6);
}

TEST_P(ForAnySeed, ABoxComesBackFromTheLetterbox) {
  const Letterbox letterbox = MakeLetterbox(Image::zeros(size_), random_.Between(32, 900), 32);
  const Box box = AnyBox();
  EXPECT_LT(Distance(letterbox.PhotoFromInput(letterbox.InputFromPhoto(box)), box), 0.01);
  EXPECT_EQ(letterbox.input.cols % 32 + letterbox.input.rows % 32, 0);
}

TEST_P(ForAnySeed, ABoxTurnsWithItsPixels) {
  const Box box = AnyBox();
  Image stored = Image::zeros(size_);
  stored(cv::Rect2f(box.x1, box.y1, box.Width(), box.Height())) = cv::Vec3b::all(255);
  const int tag = 1 + GetParam() % 8;
  cv::Mat1b upright;
  cv::extractChannel(TurnUpright(stored, tag), upright, 0);
  const cv::Rect2f seen = cv::boundingRect(upright);
  const cv::Size2f from = size_;
  const cv::Size2f to = upright.size();
  EXPECT_LT(
      Distance(
          TurnUpright(box.Scaled(1 / from.width, 1 / from.height), tag).Scaled(to.width, to.height),
          {seen.x, seen.y, seen.br().x, seen.br().y}),
      0.01);
}

TEST_P(ForAnySeed, NmsIgnoresOrderAndChangesNothingTheSecondTime) {
  size_ = {90, 90};
  std::vector<Fruit> fruits = AnyScene().fruits;
  const float max_iou = random_.Uniform(0, 1);
  const std::vector<Fruit> kept = SuppressOverlaps(fruits, max_iou);
  random_.Shuffle(fruits);
  EXPECT_EQ(SuppressOverlaps(fruits, max_iou), kept);
  EXPECT_EQ(SuppressOverlaps(kept, max_iou), kept);
}

TEST_P(ForAnySeed, ApFollowsOnlyTheRankingAndFallsWithAFalseFruitOnTop) {
  std::vector<Scene> scenes{AnyScene(), AnyScene(), AnyScene()};
  const double ap = ApOf(scenes);
  std::ranges::reverse(scenes);
  for (Scene& scene : scenes) {
    for (Fruit& fruit : scene.fruits) fruit.score /= 2;
  }
  EXPECT_DOUBLE_EQ(ApOf(scenes), ap);
  const Box astray{-9, -9, -1, -1};
  scenes[0].fruits.push_back({astray, 0.01F, 0});
  EXPECT_DOUBLE_EQ(ApOf(scenes), ap);
  scenes[0].fruits.insert(scenes[0].fruits.begin(), {{astray, 1, 0}, {astray, 1, 1}});
  EXPECT_TRUE(ap == 0 || ApOf(scenes) < ap);
  for (Scene& scene : scenes) {
    scene.fruits.clear();
    for (const Label& label : scene.labels)
      scene.fruits.push_back({label.box, 0.5F, label.class_id});
  }
  EXPECT_NEAR(ApOf(scenes), 1, 1e-9);
}

TEST_P(ForAnySeed, LabelsComeBackFromEveryFormat) {
  const TempFolder folder;
  const std::vector<std::string> names{"成熟 <&\"'>", "=1, \\n"};
  LabelledPhoto photo{folder / "a.jpg", size_, AnyScene().labels};
  std::ranges::sort(photo.labels);
  photo.labels.erase(std::ranges::unique(photo.labels).begin(), photo.labels.end());
  WriteJpeg(photo.image, Image::zeros(size_));
  WriteFile(folder / "a.txt", FormatYolo(photo));
  WriteFile(folder / "a.xml", FormatVoc(photo, names));
  WriteFile(folder / "a.json", FormatLabelMe(photo, names));
  WriteFile(folder / "coco.json", FormatCoco({&photo, 1}, names));
  for (Annotation annotation : {ReadAnnotation(folder / "a.txt"), ReadAnnotation(folder / "a.xml"),
                                ReadAnnotation(folder / "a.json"),
                                ReadCoco(folder / "coco.json").photos.at(0).annotation}) {
    const std::vector<Label> labels =
        ResolveLabels(annotation, photo.image, names, LabelFrame::kChecked);
    ASSERT_EQ(labels.size(), photo.labels.size()) << annotation.file;
    EXPECT_TRUE(annotation.problems.empty()) << annotation.file;
    const cv::Size2f size = size_;
    for (size_t index = 0; index < labels.size(); ++index) {
      EXPECT_EQ(labels[index].class_id, photo.labels[index].class_id);
      EXPECT_LT(
          Distance(labels[index].box.Scaled(size.width, size.height), photo.labels[index].box),
          0.01);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Properties, ForAnySeed, testing::Range(0, 200));

}  // namespace
}  // namespace pomona
