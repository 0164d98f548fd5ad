#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>

#pragma GCC visibility push(default)
namespace pomona {

// One byte for each channel, in this order. Alpha is ignored.
enum class PixelFormat : uint8_t { kRgb, kBgr, kRgba, kBgra, kGrey };

constexpr int ChannelsOf(PixelFormat format) {
  if (format == PixelFormat::kGrey) return 1;
  return format == PixelFormat::kRgb || format == PixelFormat::kBgr ? 3 : 4;
}

// Upright pixels, which are read where they lie and never written.
struct ImageView {
  const uint8_t* data = nullptr;
  int width = 0;
  int height = 0;
  PixelFormat format = PixelFormat::kRgb;
  ptrdiff_t stride = 0;                 // bytes from one row to the next; 0 if there is no padding
  std::shared_ptr<const void> owner{};  // set if the view itself keeps the pixels alive
  bool turned_by_exif = false;          // by LoadImage; Locate refuses such a picture
};

enum class DepthFormat : uint8_t { kUint16, kFloat32 };

// Distances along the camera's z axis, aligned with the colour picture and of its shape, but
// perhaps of another size. Zero, or anything not finite, is a hole.
struct DepthView {
  const void* data = nullptr;
  int width = 0;
  int height = 0;
  DepthFormat format = DepthFormat::kUint16;
  ptrdiff_t stride = 0;
  double unit = 0;  // in metres; 0 takes millimetres for 16 bits, and metres for floats
  std::shared_ptr<const void> owner{};
};

// JPEG, PNG or HEIF, turned upright.
ImageView LoadImage(const std::filesystem::path& file);
// A 16-bit grey PNG, or a NumPy .npy.
DepthView LoadDepth(const std::filesystem::path& file);

}  // namespace pomona
#pragma GCC visibility pop
