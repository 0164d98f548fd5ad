#include <spng.h>

#include <memory>

#include "image/codecs.h"
#include "image/orientation.h"

namespace pomona {
namespace {

void Check(int status) {
  if (status != SPNG_OK) throw Error("damaged PNG ({})", spng_strerror(status));
}

}  // namespace

// Transparency is dropped and gamma left alone, as in the tools that made the labels.
Photo DecodePng(std::string_view bytes, int long_side) {
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> decoder(spng_ctx_new(0), spng_ctx_free);
  Check(spng_set_png_buffer(decoder.get(), bytes.data(), bytes.size()));
  spng_ihdr header{};
  Check(spng_get_ihdr(decoder.get(), &header));
  CheckPixelCount(header.width, header.height);

  const cv::Size stored(static_cast<int>(header.width), static_cast<int>(header.height));
  Image image;
  // EXIF may follow the pixels, and is then reached only through them.
  if (long_side != kHeaderOnly || bytes.find("eXIf") != std::string_view::npos) {
    image.create(stored);
    Check(spng_decode_image(decoder.get(), image.data, image.total() * 3, SPNG_FMT_RGB8, 0));
  }
  spng_exif exif{};
  if (spng_get_exif(decoder.get(), &exif) != SPNG_OK) return {image, stored};
  const int orientation = OrientationTag(std::string(kExifHeader).append(exif.data, exif.length));
  return {TurnUpright(image, orientation), UprightSize(stored, orientation), orientation};
}

}  // namespace pomona
