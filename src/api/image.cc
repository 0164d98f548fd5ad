#include "pomona/image.h"

#include "harvest/depth_file.h"
#include "image/image_file.h"
#include "image/views.h"
#include "pomona/opencv.h"

namespace pomona {

ImageView LoadImage(const fs::path& file) {
  const Photo photo = ReadPhoto(file, kFullSize);
  ImageView view = Owning(photo.pixels);
  view.turned_by_exif = photo.orientation != 1;
  return view;
}

DepthView LoadDepth(const fs::path& file) {
  const auto values = std::make_shared<cv::Mat>(ReadDepth(file));
  DepthView view = ViewDepth(*values);
  view.owner = values;
  return view;
}

}  // namespace pomona
