// Writes the starter model's dataset: starter_data OUT DATA…
// The real photos are few and mostly of small green fruit, so it adds other colours and sizes, and
// pictures with no fruit.

#include <fmt/format.h>

#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "dataset/label_formats.h"
#include "dataset/orchard.h"
#include "dataset/orchard_row.h"
#include "decoys.h"
#include "image/image_file.h"
#include "image/letterbox.h"

namespace pomona {
namespace {

constexpr int kSide = 640;
constexpr size_t kLeastFromEachSet = 300;  // a smaller set is cropped again and again
constexpr int kValidationStep = 3;
constexpr int kOrchards = 160;
constexpr int kClutters = 160;
constexpr int kRows = 100;
constexpr int kFirstRowSeed = 1000;  // the benchmarks have lower ones
constexpr int kDecoys = 400;
constexpr int kSheetsOfEachSet = 80;
constexpr float kLeastArea = 50;  // in pixels, of most fruit on a sheet

class Writer {
 public:
  explicit Writer(fs::path folder) : folder_(std::move(folder)) {
    const std::string rest = "\nval: images/val\nnames: [fruit]\n";
    WriteFile(folder_ / "plain.yaml", "train: images/train" + rest);
    WriteFile(folder_ / "data.yaml", "train: [images/train, images/hard]" + rest);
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

// Several photos in one, so that their fruit are as small as in a view of a whole tree.
LabelledImage FromAfar(const std::vector<Sample>& samples, Random& random) {
  LabelledImage sheet{Image(kSide, kSide), {}};
  const int across = random.Between(2, 4);
  for (int cell = 0; cell < across * across; ++cell) {
    LabelledImage photo = Read(samples[random.Between(0, static_cast<int>(samples.size()) - 1)]);
    if (random.Chance(0.5)) Ripen(photo, random);
    const cv::Point place(cell % across, cell / across);
    const cv::Rect area(place * kSide / across, (place + cv::Point(1, 1)) * kSide / across);
    cv::resize(photo.image, sheet.image(area), area.size(), 0, 0, cv::INTER_AREA);
    const cv::Rect2f to = area;
    const cv::Size2f from = photo.image.size();
    for (const Label& label : photo.labels) {
      sheet.labels.push_back(
          {label.box.Scaled(to.width / from.width, to.height / from.height).Shifted(to.x, to.y)});
    }
  }
  return sheet;
}

// Fruit at many distances, and more hidden than in the other renderings.
LabelledImage InARow(int seed, Random& random) {
  const OrchardRow row({.length = 3, .far = random.Uniform(1.2F, 2.5F), .seed = seed});
  const RowPicture picture = row.Render({{1.5F, 0, 0}});
  LabelledImage labelled{picture.image, {}};
  for (const SeenFruit& fruit : picture.fruits) {
    if (fruit.visible >= 0.25F) labelled.labels.push_back(fruit.label);
  }
  return labelled;
}

void AddHardPictures(std::span<char*> sets, Writer& writer, Random& random) {
  for (const char* data : sets) {
    const std::vector<Sample> train = LoadSplit(data, "train").samples;
    for (int count = 0; count < kSheetsOfEachSet; ++count) {
      const LabelledImage sheet = FromAfar(train, random);
      const auto is_speck = [](const Label& label) { return label.box.Area() < kLeastArea; };
      if (4 * std::ranges::count_if(sheet.labels, is_speck) <= std::ssize(sheet.labels))
        writer.Add("hard", sheet);
    }
  }
  for (int count = 0; count < kRows; ++count)
    writer.Add("hard", InARow(kFirstRowSeed + count, random));
  for (int count = 0; count < kDecoys; ++count) {
    // Some are among leaves, or foliage alone would make a fruit of anything round.
    Image picture = random.Chance(0.25)
                        ? RenderOrchard({kSide, kSide}, kOrchards + count, {0.6F, 0, 0}).image
                        : Clutter(kSide, random);
    if (random.Chance(0.5)) cv::blur(picture, picture, cv::Size(1, 1) * random.Between(3, 60));
    AddDecoys(picture, random);
    writer.Add("hard", {picture, {}});
  }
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
  for (int count = 0; count < kClutters; ++count) writer.Add("train", {Clutter(kSide, random), {}});
  AddHardPictures(sets, writer, random);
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
