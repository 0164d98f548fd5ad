#include "pomona/locate.h"

#include "core/error.h"
#include "harvest/stereo.h"
#include "image/views.h"

namespace pomona {
namespace {

void RequireUnturned(const ImageView& picture, std::string_view name) {
  if (picture.turned_by_exif)
    throw Error("EXIF turns the {}, so it is unclear which way its depth and calibration lie",
                name);
}

}  // namespace

std::vector<Location> Locate(std::span<const Fruit> fruits, const ImageView& picture,
                             const Camera& camera, const DepthView& depth) {
  RequireUnturned(picture, "picture");
  return Locate(fruits, {picture.width, picture.height}, camera,
                DepthImage{depth.data == nullptr ? cv::Mat() : Wrap(depth), depth.unit});
}

std::vector<Location> LocateInStereo(std::span<const Fruit> fruits, const ImageView& left,
                                     const Camera& camera, const ImageView& right) {
  RequireUnturned(left, "left picture");
  RequireUnturned(right, "right picture");
  return Locate(fruits, {left.width, left.height}, camera,
                DepthFromStereo(ToRgb(left), ToRgb(right), fruits, camera));
}

}  // namespace pomona
