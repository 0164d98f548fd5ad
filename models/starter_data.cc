// Writes the starter model's dataset: starter_data OUT DATA…
// The real photos are few and mostly of small green fruit, so it adds other colours and sizes, and
// pictures with no fruit.

#include <fmt/format.h>

#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "dataset/label_formats.h"
#include "dataset/orchard.h"
#include "image/image_file.h"
#include "image/letterbox.h"

namespace pomona {
namespace {

constexpr int kSide = 640;
constexpr size_t kLeastFromEachSet = 300;  // a smaller set is cropped again and again
constexpr int kValidationStep = 3;
constexpr int kOrchards = 160;
constexpr int kClutters = 160;

class Writer {
 public:
  explicit Writer(fs::path folder) : folder_(std::move(folder)) {
    WriteFile(folder_ / "data.yaml", "train: images/train\nval: images/val\nnames: [fruit]\n");
  }

  void Add(std::string_view split, LabelledImage picture) {
    for (Label& label : picture.labels) label.class_id = 0;
    const std::string name = fmt::format("{}/{:05}", split, count_++);
    WriteJpeg(folder_ / "images" / (name + ".jpg"), ResizeLongSide(picture.image, kSide));
    WriteFile(folder_ / "labels" / (name + ".txt"),
              FormatYolo({{}, picture.image.size(), picture.labels}));
  }

 private:
  fs::path folder_;
  int count_ = 0;
};

LabelledImage Read(const Sample& sample) {
  const Image photo = ReadImage(sample.image);
  return {photo, LabelsInPixels(sample.labels, photo.size())};
}

cv::Rect PixelsOf(const Box& box, const Image& image) {
  return cv::Rect(cv::Rect2f(box.x1, box.y1, box.Width(), box.Height())) &
         cv::Rect({}, image.size());
}

LabelledImage RandomCrop(const LabelledImage& photo, Random& random) {
  const int most = std::min(photo.image.cols, photo.image.rows);
  const int side = random.Between(most / 3, most);
  const cv::Rect2f area = cv::Rect(cv::Point{random.Between(0, photo.image.cols - side),
                                             random.Between(0, photo.image.rows - side)},
                                   cv::Size(side, side));
  LabelledImage crop{photo.image(area).clone(), {}};
  for (const Label& label : photo.labels) {
    const Box whole = label.box.Shifted(-area.x, -area.y);
    const Box visible = whole.ClippedTo({0, 0, area.width, area.height});
    if (IsLearnable(visible, whole)) crop.labels.push_back({visible});
  }
  return crop;
}

// `turn` is in OpenCV's half degrees.
Image Tinted(const Image& image, int turn, float saturation) {
  Image tinted;
  cv::cvtColor(image, tinted, cv::COLOR_RGB2HSV);
  for (cv::Vec3b& pixel : tinted) {
    pixel[0] = static_cast<uint8_t>((pixel[0] + turn + 180) % 180);
    pixel[1] = cv::saturate_cast<uint8_t>(static_cast<float>(pixel[1]) * saturation);
  }
  cv::cvtColor(tinted, tinted, cv::COLOR_HSV2RGB);
  return tinted;
}

// Turns the fruit towards yellow, red or purple, and keeps their shading.
void Ripen(LabelledImage& photo, Random& random) {
  const int turn = -random.Between(8, 55);
  const float saturation = random.Uniform(1, 1.8F);
  const Image original = photo.image.clone();
  for (const Label& label : photo.labels) {
    const cv::Rect area = PixelsOf(label.box, original);
    if (area.empty()) continue;
    const cv::Size2f size = area.size();
    cv::Mat1f share = cv::Mat1f::zeros(area.size());
    cv::ellipse(share, {cv::Point2f(size) / 2, size * 0.92F, 0}, 1, cv::FILLED);
    cv::GaussianBlur(share, share, {}, 0.03 * size.width + 0.3);
    cv::blendLinear(Tinted(original(area), turn + random.Between(-4, 4), saturation),
                    photo.image(area).clone(), share, 1 - share, photo.image(area));
  }
}

void AddRealSet(const fs::path& data, Writer& writer, Random& random) {
  const std::vector<Sample> train = LoadSplit(data, "train").samples;
  for (size_t index = 0; index < std::max(train.size(), kLeastFromEachSet); ++index) {
    LabelledImage photo = Read(train[index % train.size()]);
    if (index >= train.size()) photo = RandomCrop(photo, random);
    writer.Add("train", photo);
    if (random.Chance(0.25)) {
      Ripen(photo, random);
      writer.Add("train", photo);
    } else if (random.Chance(0.1)) {  // so that being red or blue does not make a fruit
      writer.Add("train", {Tinted(photo.image, random.Between(0, 179), 1.3F), photo.labels});
    }
  }
  const std::vector<Sample> val = LoadSplit(data, "val").samples;
  for (size_t index = 0; index < val.size(); index += kValidationStep)
    writer.Add("val", Read(val[index]));
}

// Shapes, strokes and letters at all sizes, in the place of everything that is not an orchard.
Image Clutter(Random& random) {
  const auto colour = [&, vividness = random.Uniform(0.15F, 1)] {
    const cv::Vec3f any{random.Uniform(0, 255), random.Uniform(0, 255), random.Uniform(0, 255)};
    return cv::Scalar(any * vividness + cv::Vec3f::all(random.Uniform(0, 255) * (1 - vividness)));
  };
  const auto point = [&](int reach) {
    return cv::Point{random.Between(-reach, reach), random.Between(-reach, reach)};
  };
  const auto smooth_noise = [&](int cells, int low, int high) {
    Image coarse(cells, cells);
    for (cv::Vec3b& cell : coarse) cell = cv::Vec3b::all(random.Between(low, high));
    cv::resize(coarse, coarse, {kSide, kSide}, 0, 0, cv::INTER_CUBIC);
    return coarse;
  };
  Image picture(kSide, kSide);
  picture.setTo(colour());
  for (int count = random.Between(20, 400); count > 0; --count) {
    const cv::Point at = point(kSide / 2) + cv::Point(kSide / 2, kSide / 2);
    const int reach = RoundToInt(6 * std::exp(random.Uniform(0, 3.2F)));
    const int kind = random.Between(0, 9);
    if (kind < 4) {
      std::vector<cv::Point> corners(random.Between(3, 9));
      for (cv::Point& corner : corners) corner = at + point(reach);
      if (kind < 3) cv::convexHull(std::vector(corners), corners);
      cv::fillPoly(picture, corners, colour(), cv::LINE_AA);
    } else if (kind < 6) {
      cv::rectangle(picture, at, at + point(reach), colour(), cv::FILLED);
    } else if (kind == 6) {
      cv::circle(picture, at, reach / 2, colour(), random.Chance(0.5) ? cv::FILLED : 1 + reach / 12,
                 cv::LINE_AA);
    } else if (kind < 9) {
      cv::line(picture, at, at + point(3 * reach), colour(), 1 + reach / 6, cv::LINE_AA);
    } else {
      cv::putText(picture, std::to_string(random.Between(0, 9999)), at, random.Between(0, 7),
                  reach / 30.0, colour(), 1 + reach / 20, cv::LINE_AA);
    }
  }
  cv::multiply(picture, smooth_noise(random.Between(3, 24), 90, 255), picture, 1.0 / 190);
  cv::multiply(picture, smooth_noise(random.Between(80, 400), random.Between(170, 250), 255),
               picture, 1.0 / 230);
  cv::GaussianBlur(picture, picture, {}, random.Uniform(0.4F, 2));
  return picture;
}

void WriteStarterData(const fs::path& out, std::span<char*> sets) {
  Writer writer(out);
  Random random{0};
  for (const char* data : sets) AddRealSet(data, writer, random);
  for (int seed = 0; seed < kOrchards; ++seed) {
    const float zoom = std::exp(random.Uniform(-1, 1.5F));
    const int most = seed % 8 == 0 ? 0 : std::max(1, RoundToInt(8 / zoom));
    writer.Add("train",
               RenderOrchard({kSide, kSide}, seed, {zoom, most / 2, most, /*any_colour=*/true}));
  }
  for (int count = 0; count < kClutters; ++count) writer.Add("train", {Clutter(random), {}});
}

}  // namespace
}  // namespace pomona

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: starter_data OUT DATA…");
  if (std::filesystem::exists(argv[1])) throw std::invalid_argument("OUT must be a new folder");
  pomona::WriteStarterData(argv[1], {argv + 2, argv + argc});
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
