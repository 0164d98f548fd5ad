// Writes the starter model's dataset: starter_data OUT MODEL FRUITLESS_PHOTOS DATA…
// The real photos are few and mostly of small green fruit, so it adds other colours and sizes, and
// pictures with no fruit, chosen to be those that fool MODEL.

#include <fmt/format.h>

#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "core/thread_pool.h"
#include "dataset/label_formats.h"
#include "dataset/orchard.h"
#include "dataset/orchard_row.h"
#include "decoys.h"
#include "image/image_file.h"
#include "image/letterbox.h"
#include "image/views.h"
#include "pomona/detector.h"
#include "variations.h"

namespace pomona {
namespace {

constexpr int kSide = 640;
constexpr int kValidationStep = 3;
constexpr float kLeastArea = 45;  // in pixels, of most fruit on a sheet

using Photos = std::vector<LabelledImage>;

struct Sources {
  std::vector<Photos> crops;
  Photos fruitless;
};

template <typename Value>
const Value& AnyOf(const std::vector<Value>& values, Random& random) {
  return values[random.Between(0, static_cast<int>(values.size()) - 1)];
}

// The benchmarks have lower ones.
int AnySeed(Random& random) { return random.Between(1000, 1 << 30); }

LabelledImage Resized(LabelledImage picture, cv::Size size) {
  const cv::Size2f from = picture.image.size();
  const cv::Size2f to = size;
  cv::resize(picture.image, picture.image, size, 0, 0,
             to.width < from.width ? cv::INTER_AREA : cv::INTER_CUBIC);
  for (Label& label : picture.labels)
    label.box = label.box.Scaled(to.width / from.width, to.height / from.height);
  return picture;
}

LabelledImage AnyView(const Photos& photos, float least, int side, Random& random) {
  return Resized(RandomCrop(AnyOf(photos, random), least, random), {side, side});
}

LabelledImage Varied(const Sources& sources, Random& random) {
  const float least = random.Chance(0.3) ? 0.25F : 0.8F;
  LabelledImage picture = AnyView(AnyOf(sources.crops, random), least, kSide, random);
  if (random.Chance(0.5)) Ripen(picture, random);
  if (random.Chance(0.4))
    Graft(picture, AnyOf(sources.crops, random), AnyScale(10, 90, random), random);
  // So that being red or blue does not make a fruit.
  if (random.Chance(0.15)) picture.image = Tinted(picture.image, random.Between(0, 179), 1.3F);
  return picture;
}

// Several photos in one, so that their fruit are as small as in a view of a whole tree.
LabelledImage FromAfar(const Sources& sources, Random& random) {
  const Photos& photos = AnyOf(sources.crops, random);
  const int across = random.Between(2, 4);
  const int side = kSide / across;
  LabelledImage sheet{Image(side * across, side * across), {}};
  for (int cell = 0; cell < across * across; ++cell) {
    LabelledImage view = AnyView(photos, 0.8F, 2 * side, random);
    if (random.Chance(0.5)) Ripen(view, random);
    view = Resized(view, {side, side});
    const cv::Rect2f area =
        cv::Rect(cv::Point(cell % across, cell / across) * side, view.image.size());
    view.image.copyTo(sheet.image(area));
    for (const Label& label : view.labels)
      sheet.labels.push_back({label.box.Shifted(area.x, area.y)});
  }
  const auto is_speck = [](const Label& label) { return label.box.Area() < kLeastArea; };
  if (4 * std::ranges::count_if(sheet.labels, is_speck) > std::ssize(sheet.labels))
    return FromAfar(sources, random);
  if (random.Chance(0.6))
    Graft(sheet, AnyOf(sources.crops, random), AnyScale(8, 20, random), random);
  return sheet;
}

LabelledImage Rendered(const Sources& /*sources*/, Random& random) {
  const float zoom = AnyScale(0.35F, 4.5F, random);
  const int most = random.Chance(0.12) ? 0 : std::max(1, RoundToInt(8 / zoom));
  return RenderOrchard({kSide, kSide}, AnySeed(random),
                       {zoom, most / 2, most, /*any_colour=*/true});
}

// Fruit at many distances, and more hidden than in the other renderings.
LabelledImage InARow(const Sources& /*sources*/, Random& random) {
  const OrchardRow row({.length = 3, .far = random.Uniform(1.2F, 2.5F), .seed = AnySeed(random)});
  const RowPicture picture = row.Render({{1.5F, 0, 0}});
  LabelledImage labelled{picture.image, {}};
  for (const SeenFruit& fruit : picture.fruits) {
    if (fruit.visible >= 0.25F) labelled.labels.push_back(fruit.label);
  }
  return labelled;
}

// Half are recoloured, since it is vivid things that pass for fruit.
LabelledImage Everyday(const Sources& sources, Random& random) {
  const int across = random.Between(1, 3);
  const int side = kSide / across;
  Image sheet(side * across, side * across);
  for (int cell = 0; cell < across * across; ++cell) {
    Image view = AnyView(sources.fruitless, 0.25F, side, random).image;
    if (random.Chance(0.5)) view = Tinted(view, random.Between(0, 179), random.Uniform(1, 3));
    view.copyTo(sheet(cv::Rect(cv::Point(cell % across, cell / across) * side, view.size())));
  }
  return {sheet, {}};
}

// Or it would learn that there is no fruit without leaves.
LabelledImage OffTheTree(const Sources& sources, Random& random) {
  LabelledImage picture = AnyView(sources.fruitless, 0.25F, kSide, random);
  Graft(picture, AnyOf(sources.crops, random), AnyScale(50, 250, random), random);
  return picture;
}

LabelledImage Spotted(const Sources& sources, Random& random) {
  Image picture = Everyday(sources, random).image;
  if (random.Chance(0.7)) cv::blur(picture, picture, cv::Size(1, 1) * random.Between(10, 200));
  if (random.Chance(0.5)) picture.convertTo(picture, -1, 0.15, random.Chance(0.5) ? 0 : 220);
  for (int kinds = random.Between(1, 3); kinds > 0; --kinds) AddSpots(picture, random);
  return {picture, {}};
}

LabelledImage Cluttered(const Sources& /*sources*/, Random& random) {
  return {Clutter(kSide, random), {}};
}

LabelledImage Decoys(const Sources& sources, Random& random) {
  // Some are among leaves, or foliage alone would make a fruit of anything round.
  Image picture = random.Chance(0.25)
                      ? RenderOrchard({kSide, kSide}, AnySeed(random), {0.6F, 0, 0}).image
                      : Everyday(sources, random).image;
  if (random.Chance(0.5)) cv::blur(picture, picture, cv::Size(1, 1) * random.Between(3, 60));
  AddDecoys(picture, random);
  return {picture, {}};
}

struct Recipe {
  std::string_view name;
  int count;
  LabelledImage (*draw)(const Sources&, Random&);
  int tries = 1;  // of which the one that looks most like fruit is kept
};

constexpr auto kRecipes = std::to_array<Recipe>({{"varied", 3000, Varied},
                                                 {"afar", 1200, FromAfar},
                                                 {"rendered", 300, Rendered},
                                                 {"row", 200, InARow},
                                                 {"everyday", 1600, Everyday, 5},
                                                 {"picked", 250, OffTheTree},
                                                 {"clutter", 150, Cluttered, 2},
                                                 {"decoys", 400, Decoys},
                                                 {"spots", 400, Spotted, 3}});

// Most pictures without fruit fool no model, and would cost training time for nothing.
LabelledImage Draw(const Recipe& recipe, const Sources& sources, const Detector& detector,
                   Random& random) {
  LabelledImage hardest;
  float highest = -1;
  for (int attempt = 0; attempt < recipe.tries; ++attempt) {
    LabelledImage picture = recipe.draw(sources, random);
    if (random.Chance(0.7)) Rephotograph(picture.image, random);
    if (recipe.tries == 1) return picture;
    float score = 0;
    for (const Fruit& fruit : detector.Detect(Owning(picture.image)))
      score += fruit.score * fruit.score;
    if (score > highest) std::tie(hardest, highest) = std::tie(picture, score);
  }
  return hardest;
}

void Write(const fs::path& out, const std::string& name, LabelledImage picture) {
  for (Label& label : picture.labels) label.class_id = 0;
  WriteJpeg(out / "images" / (name + ".jpg"), ResizeLongSide(picture.image, kSide));
  WriteFile(out / "labels" / (name + ".txt"),
            FormatYolo({{}, picture.image.size(), picture.labels}));
}

LabelledImage Read(const Sample& sample) {
  const Image photo = ReadImage(sample.image);
  return {photo, LabelsInPixels(sample.labels, photo.size())};
}

void WriteStarterData(const fs::path& out, const fs::path& model, const fs::path& fruitless,
                      std::span<char*> sets) {
  const Detector detector(model, {.confidence = 0.1F, .threads = 1});
  WriteFile(out / "data.yaml", "train: images/train\nval: images/val\nnames: [fruit]\n");
  ThreadPool pool(0);
  Sources sources;
  for (const fs::path& file : ListFolder(fruitless)) {
    if (file.extension() == ".jpg") sources.fruitless.push_back({ReadImage(file), {}});
  }
  if (sources.fruitless.empty()) throw std::invalid_argument("FRUITLESS_PHOTOS has no .jpg file");
  for (const char* data : sets) {
    const std::vector<Sample> train = LoadSplit(data, "train").samples;
    Photos& photos = sources.crops.emplace_back(train.size());
    pool.ParallelFor(static_cast<int>(train.size()), [&](int index, int /*thread*/) {
      photos[index] = Read(train[index]);
      Write(out, fmt::format("train/crop{}-{}", sources.crops.size(), index), photos[index]);
    });
    const std::vector<Sample> val = LoadSplit(data, "val").samples;
    for (size_t index = 0; index < val.size(); index += kValidationStep)
      Write(out, fmt::format("val/crop{}-{}", sources.crops.size(), index), Read(val[index]));
  }
  for (const Recipe& recipe : kRecipes) {
    pool.ParallelFor(recipe.count, [&](int index, int /*thread*/) {
      Random random{&recipe - kRecipes.data(), index};
      Write(out, fmt::format("train/{}-{}", recipe.name, index),
            Draw(recipe, sources, detector, random));
    });
  }
}

}  // namespace
}  // namespace pomona

int main(int argc, char** argv) try {
  if (argc < 5) throw std::invalid_argument("usage: starter_data OUT MODEL FRUITLESS_PHOTOS DATA…");
  if (std::filesystem::exists(argv[1])) throw std::invalid_argument("OUT must be a new folder");
  pomona::WriteStarterData(argv[1], argv[2], argv[3], {argv + 4, argv + argc});
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
