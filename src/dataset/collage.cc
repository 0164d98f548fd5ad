#include "dataset/collage.h"

#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "image/letterbox.h"

namespace pomona {
namespace {

// A photo that is not in memory is fetched whole, so windows share a few.
constexpr int kPhotos = 6;
constexpr int kMaxWindowsAcross = 8;
constexpr float kWindowInFruit = 3;
// The other windows are anywhere, or the model would never see bare sky or grass.
constexpr double kShareOnFruit = 0.9;
constexpr float kMaxStretch = 0.05F;

float Side(const Box& box) { return std::sqrt(box.Area()); }

const Box& AnyFruit(const LabelledImage& photo, Random& random) {
  return photo.labels[random.Between(0, static_cast<int>(photo.labels.size()) - 1)].box;
}

int WindowsAcross(const std::vector<LabelledImage>& photos, int side) {
  std::vector<float> sides;
  for (const LabelledImage& photo : photos) {
    for (const Label& label : photo.labels) sides.push_back(Side(label.box));
  }
  if (sides.empty()) return 2;
  return std::clamp(RoundToInt(static_cast<float>(side) / (kWindowInFruit * Median(sides))), 1,
                    kMaxWindowsAcross);
}

// Mild changes teach fastest, and a few strong ones keep the model robust.
Augmentation Eased(Augmentation settings, Random& random) {
  const float boldness = random.Uniform(0, 1);
  for (double* strength : {&settings.scale, &settings.saturation, &settings.value})
    *strength *= boldness;
  return settings;
}

// From 0 to `side`, unevenly, so that the seams have no fixed place.
std::vector<int> Cuts(int side, int parts, Random& random) {
  const int jitter = side / parts / 5;
  std::vector<int> cuts{0};
  for (int part = 1; part < parts; ++part)
    cuts.push_back(side * part / parts + random.Between(-jitter, jitter));
  cuts.push_back(side);
  return cuts;
}

// The part of the photo to show, with `fruit` somewhere inside if there is one.
cv::Rect ChooseView(cv::Size photo, cv::Size2f wanted, const Box* fruit, Random& random) {
  const cv::Size size(std::clamp(RoundToInt(wanted.width), 1, photo.width),
                      std::clamp(RoundToInt(wanted.height), 1, photo.height));
  // Views that would overhang are pushed back in, so that the photo's edges are seen as often.
  const auto start = [&](float point, int length, int limit) {
    return std::clamp(RoundToInt(point - random.Uniform(0.15F, 0.85F) * static_cast<float>(length)),
                      0, limit - length);
  };
  const cv::Size2f whole = photo;
  const cv::Point2f point = fruit != nullptr ? cv::Point2f{fruit->CentreX(), fruit->CentreY()}
                                             : cv::Point2f{random.Uniform(0, whole.width),
                                                           random.Uniform(0, whole.height)};
  return {
      cv::Point{start(point.x, size.width, photo.width), start(point.y, size.height, photo.height)},
      size};
}

// Fills `window` of the picture. Where the zoomed photo is too small for it, the rest stays grey.
void DrawWindow(const LabelledImage& photo, float zoom, const Box* fruit, cv::Rect window,
                const Augmentation& settings, Random& random, LabelledImage& picture) {
  const float stretch = 1 + random.Uniform(-kMaxStretch, kMaxStretch);
  const cv::Size2f zooms(zoom * stretch, zoom / stretch);
  const cv::Size2f room = window.size();
  const cv::Rect view = ChooseView(
      photo.image.size(), {room.width / zooms.width, room.height / zooms.height}, fruit, random);
  const cv::Rect2f from = view;
  if (view.width == photo.image.cols)
    window.width = std::clamp(RoundToInt(from.width * zooms.width), 1, window.width);
  if (view.height == photo.image.rows)
    window.height = std::clamp(RoundToInt(from.height * zooms.height), 1, window.height);

  LabelledImage drawn{picture.image(window), {}};
  cv::resize(photo.image(view), drawn.image, window.size(), 0, 0, cv::INTER_LINEAR);
  const cv::Rect2f to = window;
  for (const Label& label : photo.labels) {
    const Box whole =
        label.box.Shifted(-from.x, -from.y).Scaled(to.width / from.width, to.height / from.height);
    const Box visible = whole.ClippedTo({0, 0, to.width, to.height});
    if (IsLearnable(visible, whole)) drawn.labels.push_back({visible, label.class_id});
  }
  VaryLook(settings, random, drawn);
  for (const Label& label : drawn.labels)
    picture.labels.push_back({label.box.Shifted(to.x, to.y), label.class_id});
}

}  // namespace

std::vector<Label> DrawCollage(const PhotoStore& photos, int index, const Augmentation& settings,
                               Random& random, const Image& picture) {
  const int side = picture.cols;
  LabelledImage drawn{picture, {}};  // the same pixels
  std::fill_n(picture.data, picture.total() * picture.elemSize(), kPaddingGrey);
  std::vector<LabelledImage> sources{{photos.Photo(index), photos.Labels(index)}};

  if (!sources[0].labels.empty() && random.Chance(settings.close_ups)) {
    const Box& fruit = AnyFruit(sources[0], random);
    const float zoom = static_cast<float>(side) * random.Uniform(0.15F, 0.8F) / Side(fruit);
    DrawWindow(sources[0], zoom, &fruit, {0, 0, side, side}, settings, random, drawn);
    return std::move(drawn.labels);
  }

  const bool joins = random.Chance(settings.mosaic);
  while (joins && sources.size() < kPhotos) {
    const int other = random.Between(0, photos.Count() - 1);
    sources.push_back({photos.Photo(other), photos.Labels(other)});
  }
  const int across = joins ? WindowsAcross(sources, side) : 1;
  const std::vector<int> rows = Cuts(side, across, random);
  for (int row = 0; row < across; ++row) {
    const std::vector<int> columns = Cuts(side, across, random);
    for (int column = 0; column < across; ++column) {
      const LabelledImage& photo = sources[(row * across + column) % sources.size()];
      const bool on_fruit = !photo.labels.empty() && random.Chance(kShareOnFruit);
      const Box* fruit = on_fruit ? &AnyFruit(photo, random) : nullptr;
      const Augmentation eased = Eased(settings, random);
      const float zoom = 1 + static_cast<float>(eased.scale) * random.Uniform(-1, 1);
      const cv::Rect window(cv::Point(columns[column], rows[row]),
                            cv::Point(columns[column + 1], rows[row + 1]));
      DrawWindow(photo, zoom, fruit, window, eased, random, drawn);
    }
  }
  return std::move(drawn.labels);
}

}  // namespace pomona
