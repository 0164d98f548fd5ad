#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/feature_map.h"

namespace pomona {

enum class Activation : uint8_t { kNone, kSilu, kRelu, kSigmoid, kGelu };

enum class Combine : uint8_t {
  kAdd,
  kMax,
  kMaxOfBytes,
  kMultiply,
  kMultiplyByFirst,  // by the first value of the other row
};

// How a map of bytes stands for numbers, for each channel: to = from * factor + shift, on the way
// in or out. Null for a map of floats.
struct Coding {
  const float* factor = nullptr;
  const float* shift = nullptr;
};

// What happens to sums before they are stored: activation(sum * scale + bias) + residual.
struct Epilogue {
  const float* bias = nullptr;
  Activation activation = Activation::kNone;
  Rows residual;
  // The rest is for sums of whole numbers, and null for sums of floats.
  const float* scale = nullptr;
  Coding from_residual;
  Coding to_output;
};

// out = epilogue(left x weights), for one panel of a PackedMatrix.
//
// A row of the left matrix is either a row of `left`, or `run_count` separate runs of words.
// The second form is a convolution: each run is one tap or one row of the kernel, wherever it lies.
struct Product {
  Rows left;
  const float* const* runs = nullptr;  // [rows][run_count]
  int rows = 0;
  int run_count = 1;
  int run_length = 0;
  const float* weights = nullptr;  // [run_count * run_length][columns]
  int columns = 0;                 // a multiple of Kernels::lanes, up to Kernels::panel_width
  Epilogue epilogue;
  Rows out;
  int chain = 1;  // of bytes: this many words of a run may be summed in 16 bits; see chains.h
  bool prefetch = false;  // the weights after these come next, and are not in the cache
};

// Winograd's method makes 4x4 outputs of a 3x3 kernel from a tile of 6x6 inputs, or 9x9 at
// stride 2.
inline constexpr int kWinogradOut = 4;
constexpr int WinogradIn(int stride) { return (kWinogradOut - 1) * stride + 3; }

// Some pixels of a map: `height` lines of `width`, which start `line` pixels apart.
struct Patch {
  int height = 1;
  int width = 0;
  int line = 0;
};

// One instruction set's build of the kernels in simd/. They read and write whole vectors, so a row
// must have room for its channels rounded up to `lanes`. What lies in that room means nothing.
struct Kernels {
  std::string_view name;
  int lanes;
  int panel_width;
  int byte_offset;  // multiply_bytes takes this from each byte on the left

  void (*multiply)(const Product& product);
  void (*multiply_bytes)(const Product& product);  // unsigned on the left, signed on the right
  // These two have no epilogue, and write to a pitch of `panel_width`. Shorts are two to a word.
  void (*sum_floats)(const Product& product);
  void (*sum_shorts)(const Product& product);
  // out = activation(in * factor + shift). `factor` and `shift` may both be null.
  void (*affine)(Rows in, Rows out, int rows, int channels, const float* factor, const float* shift,
                 Activation activation);
  void (*combine)(Combine how, Rows a, Rows b, Rows out, int rows, int channels);
  // out[row][0] = the mean of the row, or its maximum.
  void (*reduce_channels)(bool maximum, Rows in, Rows out, int rows, int channels);
  void (*softmax)(Rows values, int rows, int length);
  // out = in / 255. Writes exactly `count` floats.
  void (*from_bytes)(const uint8_t* in, float* out, int count);
  void (*quantize)(Rows in, Rows out, int rows, int channels, Coding coding);
  void (*dequantize)(Rows in, Rows out, int rows, int channels, Coding coding);
  // From the pixels of a tile to as many rows of `planes`.
  void (*winograd_input)(int stride, const float* const* pixels, int channels, Rows planes);
  // The same from bytes to shorts, at stride 1. `channels` is a multiple of twice the lanes.
  void (*winograd_input_bytes)(const float* const* pixels, int channels, Rows planes);
  // From those rows, for up to a panel of channels, to a patch of up to 4x4 pixels.
  void (*winograd_output)(int stride, Rows planes, int channels, const Epilogue& epilogue, Rows out,
                          Patch patch);
};

// Every build that this CPU can run, fastest first. The last is the portable one.
std::vector<Kernels> SupportedKernels();

bool AgreesWithPortable(const Kernels& kernels);

// By name, or the fastest for "auto". A build is used only if it agrees with the portable one on
// this CPU.
Kernels FindKernels(std::string_view name = "auto");

}  // namespace pomona
