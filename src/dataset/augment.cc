#include "dataset/augment.h"

#include <array>
#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"
#include "image/letterbox.h"

namespace pomona {
namespace {

// Photos are laid out on an imaginary canvas of twice the picture's side, with its origin at the
// centre. Each is warped from there straight into the picture, so the canvas is never drawn.
struct View {
  float zoom = 1;
  cv::Point2f origin;  // where the canvas's centre lands in the picture

  Box PictureFromCanvas(const Box& box) const {
    return box.Scaled(zoom, zoom).Shifted(origin.x, origin.y);
  }
};

float Around(float centre, double spread, Random& random) {
  return centre + static_cast<float>(spread) * random.Uniform(-1, 1);
}

// At most `side` pixels of a photo each way, with all its labels in the crop's own frame.
LabelledImage Crop(const PhotoStore& photos, int index, int side, Random& random) {
  const Image photo = photos.Photo(index);
  const cv::Size size(std::min(photo.cols, side), std::min(photo.rows, side));
  // Windows that would overhang are pushed back in, so that the photo's edges are seen as often.
  const auto start = [&](int spare) {
    return std::clamp(random.Between(-side / 2, spare + side / 2), 0, spare);
  };
  const cv::Point corner{start(photo.cols - size.width), start(photo.rows - size.height)};
  LabelledImage crop{photo(cv::Rect(corner, size)), photos.Labels(index)};
  const cv::Point2f shift = -corner;
  for (Label& label : crop.labels) label.box = label.box.Shifted(shift.x, shift.y);
  return crop;
}

void Paste(const LabelledImage& crop, cv::Point2f corner, const View& view,
           LabelledImage& picture) {
  const auto side = static_cast<float>(picture.image.cols);
  const cv::Size2f size = crop.image.size();
  const Box placed =
      view.PictureFromCanvas({corner.x, corner.y, corner.x + size.width, corner.y + size.height});
  const Box shown = placed.ClippedTo(view.PictureFromCanvas({-side, -side, side, side}))
                        .ClippedTo({0, 0, side, side});
  const cv::Rect area(cv::Point(RoundToInt(shown.x1), RoundToInt(shown.y1)),
                      cv::Point(RoundToInt(shown.x2), RoundToInt(shown.y2)));
  if (area.empty()) return;

  // OpenCV maps pixel centres, and boxes measure from pixel edges: hence the halves.
  const double step = 1.0 / view.zoom;
  const cv::Matx23d photo_from_area(step, 0, (area.x + 0.5 - placed.x1) * step - 0.5,  //
                                    0, step, (area.y + 0.5 - placed.y1) * step - 0.5);
  cv::warpAffine(crop.image, picture.image(area), photo_from_area, area.size(),
                 cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
  for (const Label& label : crop.labels) {
    const Box whole = view.PictureFromCanvas(label.box.Shifted(corner.x, corner.y));
    const Box visible = whole.ClippedTo(shown);
    if (IsLearnable(visible, whole)) picture.labels.push_back({visible, label.class_id});
  }
}

void PasteMosaic(const PhotoStore& photos, int index, const View& view, Random& random,
                 LabelledImage& picture) {
  std::array<int, 4> chosen{};
  for (int& other : chosen) other = random.Between(0, photos.Count() - 1);
  chosen[random.Between(0, 3)] = index;
  const int reach = picture.image.cols / 2;
  const cv::Point meeting{random.Between(-reach, reach), random.Between(-reach, reach)};
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    const LabelledImage crop = Crop(photos, chosen[quadrant], picture.image.cols, random);
    const cv::Point corner(meeting.x - (quadrant % 2 == 0 ? crop.image.cols : 0),
                           meeting.y - (quadrant < 2 ? crop.image.rows : 0));
    Paste(crop, corner, view, picture);
  }
}

void JitterColour(const Augmentation& settings, Random& random, Image& image) {
  if (settings.hue == 0 && settings.saturation == 0 && settings.value == 0) return;
  const float hue = Around(1, settings.hue, random);
  const float saturation = Around(1, settings.saturation, random);
  const float value = Around(1, settings.value, random);
  cv::Mat3b table(1, 256);
  for (int level = 0; level < 256; ++level) {
    const auto old_level = static_cast<float>(level);
    table(level) = cv::Vec3f(static_cast<float>(RoundToInt(old_level * hue) % 180),
                             old_level * saturation, old_level * value);
  }
  cv::cvtColor(image, image, cv::COLOR_RGB2HSV);
  cv::LUT(image, table, image);
  cv::cvtColor(image, image, cv::COLOR_HSV2RGB);
}

void Flip(bool left_to_right, LabelledImage& picture) {
  cv::flip(picture.image, picture.image, left_to_right ? 1 : 0);
  const auto side = static_cast<float>(left_to_right ? picture.image.cols : picture.image.rows);
  for (Label& label : picture.labels) {
    const Box old = label.box;
    label.box = left_to_right ? Box{side - old.x2, old.y1, side - old.x1, old.y2}
                              : Box{old.x1, side - old.y2, old.x2, side - old.y1};
  }
}

}  // namespace

bool IsLearnable(const Box& visible, const Box& whole) {
  const float short_side = std::min(visible.Width(), visible.Height());
  const float long_side = std::max(visible.Width(), visible.Height());
  return short_side > 2 && long_side < 100 * short_side && visible.Area() > 0.1F * whole.Area();
}

void VaryLook(const Augmentation& settings, Random& random, LabelledImage& picture) {
  JitterColour(settings, random, picture.image);
  if (random.Chance(settings.flip)) Flip(/*left_to_right=*/true, picture);
  if (random.Chance(settings.flip_vertical)) Flip(/*left_to_right=*/false, picture);
}

std::vector<Label> Augment(const PhotoStore& photos, int index, const Augmentation& settings,
                           Random& random, const Image& picture) {
  const int side = picture.cols;
  LabelledImage drawn{picture, {}};  // the same pixels
  std::fill_n(picture.data, picture.total() * picture.elemSize(), kPaddingGrey);
  const View view{Around(1, settings.scale, random),
                  cv::Point2f{Around(0.5F, settings.translate, random),
                              Around(0.5F, settings.translate, random)} *
                      side};
  if (random.Chance(settings.mosaic)) {
    PasteMosaic(photos, index, view, random, drawn);
  } else {
    const LabelledImage crop = Crop(photos, index, side, random);
    Paste(crop, cv::Point(-crop.image.cols / 2, -crop.image.rows / 2), view, drawn);
  }
  VaryLook(settings, random, drawn);
  return std::move(drawn.labels);
}

}  // namespace pomona
