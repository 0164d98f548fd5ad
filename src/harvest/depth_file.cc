#include "harvest/depth_file.h"

#include <opencv2/core.hpp>
#include <regex>

#include "core/error.h"
#include "image/codecs.h"

namespace pomona {
namespace {

constexpr uintmax_t kMaxBytes = 1024 * kMebibyte;
constexpr size_t kMaxHeader = 1024;

// Version 1 of NumPy's format, which is what it writes for any plain array.
cv::Mat DecodeNpy(std::string& bytes) {
  constexpr size_t kHeaderStart = 10;
  if (bytes.size() < kHeaderStart || bytes[6] != 1) throw Error("not version 1 of NumPy's format");
  const size_t length =
      static_cast<uint8_t>(bytes[8]) + size_t{256} * static_cast<uint8_t>(bytes[9]);
  const std::string header = bytes.substr(kHeaderStart, std::min(length, kMaxHeader));
  const std::regex form(
      R"('descr': '<(u2|f4|f8)', 'fortran_order': (True|False), 'shape': \((\d{1,6}), (\d{1,6})(, 1)?\))");
  std::smatch found;
  if (!std::regex_search(header, found, form))
    throw Error("the array must be height x width, of uint16, float32 or float64");
  const int type = found[1] == "u2" ? CV_16U : (found[1] == "f4" ? CV_32F : CV_64F);
  const bool by_columns = found[2] == "True";
  const cv::Size stored(std::stoi(found[by_columns ? 3 : 4]), std::stoi(found[by_columns ? 4 : 3]));
  CheckPixelCount(stored.width, stored.height);
  if (bytes.size() !=
      kHeaderStart + length + static_cast<size_t>(stored.area()) * CV_ELEM_SIZE(type))
    throw Error("damaged: its length does not match its shape");
  cv::Mat values(stored, type);
  bytes.copy(values.ptr<char>(), std::string::npos, kHeaderStart + length);
  if (type == CV_64F) values.convertTo(values, CV_32F);
  return by_columns ? values.t() : values;
}

}  // namespace

cv::Mat ReadDepth(const fs::path& file) {
  std::string bytes = ReadFile(file, kMaxBytes);
  return NamingFile(file, [&]() -> cv::Mat {
    if (bytes.starts_with("\x93NUMPY")) return DecodeNpy(bytes);
    if (bytes.starts_with("\x89PNG")) return DecodeGrey16Png(bytes);
    throw Error("depth must be a 16-bit PNG or a NumPy .npy");
  });
}

}  // namespace pomona
