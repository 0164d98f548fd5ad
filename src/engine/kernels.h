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
  kMultiply,
  kMultiplyByFirst,  // by the first value of the other row
};

// What happens to sums before they are stored: activation(sum + bias) + residual.
struct Epilogue {
  const float* bias = nullptr;
  Activation activation = Activation::kNone;
  Rows residual;
};

// out = epilogue(left x weights), for one panel of a PackedMatrix.
//
// A row of the left matrix is either a row of `left`, or `run_count` separate runs of floats.
// The second form is a convolution: each run is one tap of the kernel, wherever it lies.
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
};

inline constexpr int kWinogradIn = 6;   // side of an input tile of F(4x4, 3x3)
inline constexpr int kWinogradOut = 4;  // side of an output tile

// One instruction set's build of the kernels in simd/. They read and write whole vectors, so a row
// must have room for its channels rounded up to `lanes`. What lies in that room means nothing.
struct Kernels {
  std::string_view name;
  int lanes;
  int panel_width;

  void (*multiply)(const Product& product);
  // out = activation(in * factor + shift). `factor` and `shift` may both be null.
  void (*affine)(Rows in, Rows out, int rows, int channels, const float* factor, const float* shift,
                 Activation activation);
  void (*combine)(Combine how, Rows a, Rows b, Rows out, int rows, int channels);
  // out[row][0] = the mean of the row, or its maximum.
  void (*reduce_channels)(bool maximum, Rows in, Rows out, int rows, int channels);
  void (*softmax)(Rows values, int rows, int length);
  // out = in / 255. Writes exactly `count` floats.
  void (*from_bytes)(const uint8_t* in, float* out, int count);
  // From the 36 pixels of a tile to 36 rows of `planes`.
  void (*winograd_input)(const float* const* pixels, int channels, Rows planes);
  // From 36 rows of `planes` to `height` x `width` pixels, whose lines lie `line` pixels apart.
  void (*winograd_output)(Rows planes, int channels, const Epilogue& epilogue, Rows out, int height,
                          int width, int line);
};

// Every build that this CPU can run, fastest first.
std::vector<Kernels> SupportedKernels();

// By name, or the fastest for "auto".
Kernels FindKernels(std::string_view name = "auto");

}  // namespace pomona
