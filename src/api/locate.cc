#include "pomona/locate.h"

#include "core/error.h"
#include "harvest/stereo.h"
#include "image/views.h"

namespace pomona {
namespace {

cv::Size SizeOfUnturned(const ImageView& picture) {
  if (picture.turned_by_exif)
    throw Error("EXIF turns the picture, so it is unclear which way its depth and calibration lie");
  return {picture.width, picture.height};
}

}  // namespace

std::vector<Location> Locate(std::span<const Fruit> fruits, const ImageView& picture,
                             const Camera& camera, const DepthView& depth) {
  return Locate(fruits, SizeOfUnturned(picture), camera,
                DepthImage{depth.data == nullptr ? cv::Mat() : Wrap(depth), depth.unit});
}

std::vector<Location> LocateInStereo(std::span<const Fruit> fruits, const ImageView& left,
                                     const Camera& camera, const ImageView& right) {
  const cv::Size size = SizeOfUnturned(left);
  return Locate(fruits, size, camera, DepthFromStereo(ToRgb(left), ToRgb(right), fruits, camera));
}

}  // namespace pomona
