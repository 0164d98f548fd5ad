#include "engine/picture_input.h"

#include <cstring>

namespace pomona {
namespace {

void GatherBlocks(const uint8_t* top, const uint8_t* bottom, int count, uint8_t* out) {
  constexpr ptrdiff_t kPair = 6;  // bytes in two pixels
  // Eight bytes are one move. The next block overwrites the excess, and the last must have none.
  for (; count > 1; --count, top += kPair, bottom += kPair, out += 2 * kPair) {
    std::memcpy(out, top, 8);
    std::memcpy(out + kPair, bottom, 8);
  }
  std::memcpy(out, top, kPair);
  std::memcpy(out + kPair, bottom, kPair);
}

}  // namespace

void ReadPicture(const Image& picture, const FeatureMap& out, Workspace& work) {
  const int line_bytes = out.width * out.channels;
  work.ForBlocks(out.height, 8, [&](int first, int count, int thread) {
    for (int y = first; y < first + count; ++y) {
      const uint8_t* line = picture.ptr(y);
      if (out.height < picture.rows) {
        auto* blocks = reinterpret_cast<uint8_t*>(
            out.bytes ? out.At(y, 0) : work.scratch[thread].floats.AtLeast(line_bytes / 4));
        GatherBlocks(picture.ptr(2 * y), picture.ptr(2 * y + 1), out.width, blocks);
        line = blocks;
      }
      if (!out.bytes) work.kernels.from_bytes(line, out.At(y, 0), line_bytes);
    }
  });
}

}  // namespace pomona
