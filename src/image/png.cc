#include <spng.h>

#include <memory>

#include "image/codecs.h"
#include "image/orientation.h"

namespace pomona {
namespace {

void Check(int status) {
  if (status != SPNG_OK) throw Error("damaged PNG ({})", spng_strerror(status));
}

struct Decoder {
  explicit Decoder(std::string_view bytes) {
    // For text and colour profiles, which are compressed.
    Check(spng_set_chunk_limits(context.get(), 64 * kMebibyte, 128 * kMebibyte));
    Check(spng_set_png_buffer(context.get(), bytes.data(), bytes.size()));
    Check(spng_get_ihdr(context.get(), &header));
    CheckPixelCount(header.width, header.height);
  }

  cv::Size Size() const {
    return {static_cast<int>(header.width), static_cast<int>(header.height)};
  }
  void Fill(cv::Mat& pixels, spng_format format) const {
    Check(spng_decode_image(context.get(), pixels.data, pixels.total() * pixels.elemSize(), format,
                            0));
  }

  std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context{spng_ctx_new(0), spng_ctx_free};
  spng_ihdr header{};
};

}  // namespace

cv::Mat1w DecodeGrey16Png(std::string_view bytes) {
  const Decoder decoder(bytes);
  if (decoder.header.bit_depth != 16 || decoder.header.color_type != SPNG_COLOR_TYPE_GRAYSCALE)
    throw Error("not a 16-bit grey PNG; is it a picture of the depth, and not the depth itself?");
  cv::Mat1w values(decoder.Size());
  decoder.Fill(values, SPNG_FMT_PNG);
  return values;
}

// Transparency is dropped and gamma left alone, as in the tools that made the labels.
Photo DecodePng(std::string_view bytes, int long_side) {
  const Decoder decoder(bytes);
  const cv::Size stored = decoder.Size();
  Image image;
  // EXIF may follow the pixels, and is then reached only through them.
  if (long_side != kHeaderOnly || bytes.contains("eXIf")) {
    image.create(stored);
    decoder.Fill(image, SPNG_FMT_RGB8);
  }
  spng_exif exif{};
  if (spng_get_exif(decoder.context.get(), &exif) != SPNG_OK) return {image, stored};
  const int orientation = OrientationTag(std::string(kExifHeader).append(exif.data, exif.length));
  return {TurnUpright(image, orientation), UprightSize(stored, orientation), orientation};
}

}  // namespace pomona
