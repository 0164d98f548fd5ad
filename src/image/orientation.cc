#include "image/orientation.h"

#include <libexif/exif-data.h>

#include <memory>
#include <opencv2/core.hpp>

namespace pomona {
namespace {

int OrientationTag(std::string_view exif) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(exif.data()), exif.size()),
      exif_data_unref);
  if (!data) return 1;
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < 2) return 1;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  // The standard asks for a short, but some editors write a long.
  if (entry->format == EXIF_FORMAT_LONG) return static_cast<int>(exif_get_long(entry->data, order));
  return exif_get_short(entry->data, order);
}

}  // namespace

Image TurnUpright(const Image& stored, std::string_view exif) {
  const int tag = OrientationTag(exif);
  if (tag < 2 || tag > 8) return stored;
  // Tags 5 to 8 are tags 1 to 4 after a transposition.
  Image upright = stored;
  if (tag >= 5) upright = stored.t();
  const int mirroring = (tag - 1) % 4;  // none, left-right, both, top-bottom
  if (mirroring == 0) return upright;
  Image mirrored;
  cv::flip(upright, mirrored, mirroring == 1 ? 1 : (mirroring == 2 ? -1 : 0));
  return mirrored;
}

}  // namespace pomona
