// The input is an EXIF block, which goes into a small JPEG, or else a whole JPEG or PNG.

#include "fuzzer.h"
#include "image/codecs.h"
#include "image/orientation.h"

namespace pomona {
namespace {

std::string JpegWith(std::string_view exif) {
  static const std::string kPlain = EncodeJpeg(Image(8, 16, cv::Vec3b::all(99)));
  const std::string segment = std::string(kExifHeader).append(exif.substr(0, 60000));
  const size_t length = segment.size() + 2;
  const std::string marker{'\xFF', '\xE1', static_cast<char>(length >> 8),
                           static_cast<char>(length)};
  return std::string(kPlain).insert(2, marker + segment);
}

}  // namespace

void Fuzz(std::string_view input) {
  const bool is_file = input.starts_with("\xFF\xD8") || input.starts_with("\x89PNG");
  const std::string bytes = is_file ? std::string(input) : JpegWith(input);
  const cv::Size size = DecodePhoto(bytes, kHeaderOnly).size;
  if (size.area() > 1 << 18) return;
  if (DecodeImage(bytes).size() != size) throw std::logic_error("the header gives another size");
}

}  // namespace pomona
