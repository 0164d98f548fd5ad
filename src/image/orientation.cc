#include "image/orientation.h"

#include <libexif/exif-data.h>

#include <memory>
#include <opencv2/core.hpp>

namespace pomona {
namespace {

int RawOrientationTag(std::string_view exif) {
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

bool MirrorsLeftToRight(int tag) { return tag % 4 == 2 || tag % 4 == 3; }
bool MirrorsTopToBottom(int tag) { return tag % 4 == 3 || tag % 4 == 0; }

}  // namespace

int OrientationTag(std::string_view exif) {
  const int tag = RawOrientationTag(exif);
  return tag >= 1 && tag <= 8 ? tag : 1;
}

Image TurnUpright(const Image& stored, int tag) {
  const Image upright = SwapsSides(tag) ? Image(stored.t()) : stored;
  if (!MirrorsLeftToRight(tag) && !MirrorsTopToBottom(tag)) return upright;
  Image mirrored;
  cv::flip(upright, mirrored, MirrorsTopToBottom(tag) ? (MirrorsLeftToRight(tag) ? -1 : 0) : 1);
  return mirrored;
}

Box TurnUpright(const Box& stored, int tag) {
  Box box = SwapsSides(tag) ? Box{stored.y1, stored.x1, stored.y2, stored.x2} : stored;
  if (MirrorsLeftToRight(tag)) box = {1 - box.x2, box.y1, 1 - box.x1, box.y2};
  if (MirrorsTopToBottom(tag)) box = {box.x1, 1 - box.y2, box.x2, 1 - box.y1};
  return box;
}

}  // namespace pomona
