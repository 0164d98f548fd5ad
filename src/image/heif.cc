#include <libheif/heif_cxx.h>

#include "image/codecs.h"

namespace pomona {

// libheif applies the container's own rotation, which by the standard overrides any EXIF tag.
Photo DecodeHeif(std::string_view bytes, int long_side) try {
  heif::Context file;
  file.read_from_memory_without_copy(bytes.data(), bytes.size());
  heif::ImageHandle handle = file.get_primary_image_handle();
  CheckPixelCount(handle.get_width(), handle.get_height());
  if (long_side == kHeaderOnly) return {.size = {handle.get_width(), handle.get_height()}};

  // Only the C interface can ask for 8 bits from a 10-bit photo.
  const std::unique_ptr<heif_decoding_options, decltype(&heif_decoding_options_free)> options(
      heif_decoding_options_alloc(), heif_decoding_options_free);
  options->convert_hdr_to_8bit = 1;
  heif_image* raw = nullptr;
  const heif::Error status(heif_decode_image(handle.get_raw_image_handle(), &raw,
                                             heif_colorspace_RGB, heif_chroma_interleaved_RGB,
                                             options.get()));
  heif::Image decoded(raw);
  if (status) throw Error("damaged or unsupported HEIF ({})", status.get_message());

  int row_bytes = 0;
  uint8_t* pixels = decoded.get_plane(heif_channel_interleaved, &row_bytes);
  const cv::Size size(decoded.get_width(heif_channel_interleaved),
                      decoded.get_height(heif_channel_interleaved));
  return {cv::Mat(size, CV_8UC3, pixels, row_bytes).clone(), size};
} catch (const heif::Error& error) {
  throw Error("damaged or unsupported HEIF ({})", error.get_message());
}

}  // namespace pomona
