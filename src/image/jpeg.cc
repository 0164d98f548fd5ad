#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <opencv2/core.hpp>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "image/codecs.h"
#include "image/orientation.h"

namespace pomona {
namespace {

constexpr int kQuality = 92;
constexpr int kMaxThumbnailSide = 160;

[[noreturn]] void Fail(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  codec->err->format_message(codec, message.data());
  throw Error("damaged JPEG ({})", message.data());
}

// libjpeg only warns of lost picture data, and fills it with grey. Its other warnings are about
// harmless habits of cameras.
void OnDecoderWarning(j_common_ptr codec, int /*level*/) {
  const auto* decoder = reinterpret_cast<j_decompress_ptr>(codec);
  switch (codec->err->msg_code) {
    case JWRN_JPEG_EOF:
      // A baseline file that lacks more than its end marker goes on to one of the cases below.
      if (decoder->progressive_mode == 0 && decoder->input_scan_number > 0) return;
      [[fallthrough]];
    case JWRN_HIT_MARKER:
    case JWRN_MUST_RESYNC:
      throw Error("the JPEG is cut short or damaged; copy it again from its source");
    case JWRN_HUFF_BAD_CODE:
    case JWRN_ARITH_BAD_CODE:
      Fail(codec);
    default:
      return;
  }
}

// Each scan of a progressive file passes over the whole picture, and may take only a few bytes.
void CheckScanCount(j_common_ptr codec) {
  constexpr int kMaxScans = 100;
  if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > kMaxScans)
    throw Error("the JPEG has more than the limit of {} scans", kMaxScans);
}

template <typename Struct>
struct Codec : Struct {
  jpeg_error_mgr errors{};

  Codec() : Struct{} {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = Fail;
  }
  ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(this)); }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
};

// Adobe's convention, which every common writer follows, stores each ink inverted.
Image FromCmyk(const cv::Mat& inks) {
  std::array<cv::Mat, 4> planes;
  cv::split(inks, planes.data());
  for (int plane = 0; plane < 3; ++plane) planes[plane] = planes[plane].mul(planes[3], 1.0 / 255);
  Image image;
  cv::merge(planes.data(), 3, image);
  return image;
}

std::string FindExif(const jpeg_decompress_struct& decoder) {
  for (const auto* marker = decoder.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kExifHeader)) return std::string(data);
  }
  return {};
}

}  // namespace

Photo DecodeJpeg(std::string_view bytes, int long_side) {
  Codec<jpeg_decompress_struct> decoder;
  decoder.errors.emit_message = OnDecoderWarning;
  jpeg_create_decompress(&decoder);
  jpeg_progress_mgr progress{.progress_monitor = CheckScanCount};
  decoder.progress = &progress;
  jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&decoder, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&decoder, TRUE);
  CheckPixelCount(decoder.image_width, decoder.image_height);
  const cv::Size stored(static_cast<int>(decoder.image_width),
                        static_cast<int>(decoder.image_height));
  const int orientation = OrientationTag(FindExif(decoder));
  Photo photo{.size = UprightSize(stored, orientation), .orientation = orientation};
  if (long_side == kHeaderOnly) return photo;

  // Halves, quarters and eighths have quick transforms of their own.
  int divisor = 8;
  while (divisor > 1 && std::max(stored.width, stored.height) / divisor < long_side) divisor /= 2;
  // A last, partial pixel would stretch the picture, which only a thumbnail can afford.
  while (long_side > kMaxThumbnailSide &&
         (stored.width % divisor != 0 || stored.height % divisor != 0))
    divisor /= 2;
  decoder.scale_denom = divisor;
  const bool cmyk = decoder.num_components == 4;
  decoder.out_color_space = cmyk ? JCS_CMYK : JCS_RGB;
  jpeg_start_decompress(&decoder);
  cv::Mat pixels(static_cast<int>(decoder.output_height), static_cast<int>(decoder.output_width),
                 CV_8UC(decoder.output_components));
  while (decoder.output_scanline < decoder.output_height) {
    JSAMPROW row = pixels.ptr(static_cast<int>(decoder.output_scanline));
    jpeg_read_scanlines(&decoder, &row, 1);
  }
  photo.pixels = TurnUpright(cmyk ? FromCmyk(pixels) : Image(pixels), orientation);
  return photo;
}

std::string EncodeJpeg(const Image& image) {
  Codec<jpeg_compress_struct> encoder;
  jpeg_create_compress(&encoder);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&encoder, &bytes, &size);
  encoder.image_width = image.cols;
  encoder.image_height = image.rows;
  encoder.input_components = 3;
  encoder.in_color_space = JCS_RGB;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, kQuality, TRUE);
  jpeg_start_compress(&encoder, TRUE);
  for (int y = 0; y < image.rows; ++y) {
    auto* row = const_cast<JSAMPROW>(image.ptr(y));
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(bytes, std::free);
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace pomona
