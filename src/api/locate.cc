#include "pomona/locate.h"

#include "harvest/stereo.h"
#include "image/views.h"

namespace pomona {

std::vector<Location> Locate(std::span<const Fruit> fruits, const ImageView& picture,
                             const Camera& camera, const DepthView& depth) {
  return Locate(fruits, cv::Size(picture.width, picture.height), camera,
                DepthImage{depth.data == nullptr ? cv::Mat() : Wrap(depth), depth.unit});
}

std::vector<Location> LocateInStereo(std::span<const Fruit> fruits, const ImageView& left,
                                     const Camera& camera, const ImageView& right) {
  return Locate(fruits, cv::Size(left.width, left.height), camera,
                DepthFromStereo(ToRgb(left), ToRgb(right), fruits, camera));
}

}  // namespace pomona
