// The matrix product behind every convolution.

// Highway's guard, which admits the file once for each instruction set.
#if defined(POMONA_SIMD_PRODUCT) == defined(HWY_TARGET_TOGGLE)
#ifdef POMONA_SIMD_PRODUCT
#undef POMONA_SIMD_PRODUCT
#else
#define POMONA_SIMD_PRODUCT
#endif

#include <algorithm>

#include "core/arithmetic.h"
#include "engine/simd/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pomona::HWY_NAMESPACE {

// A tile's sums, one row of weights and one broadcast must all stay in registers.
inline constexpr bool kHas32Registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;
inline constexpr int kPanelVectors = kHas32Registers ? 4 : 2;
inline constexpr int kSumRegisters = kHas32Registers ? 24 : 12;
// Each row also takes a general register for its pointer.
inline constexpr int kMaxTileRows = 10;
// Weights are read once for each tile, so work on no more at a time than the L2 cache keeps.
inline constexpr int kWeightBlockFloats = 40 * 1024;

struct TileRange {
  int row;
  int first_run;
  int end_run;
};

// Adds some runs' products to a tile of `out`, or to the bias if they are the first.
template <int kRows, int kVectors>
HWY_NOINLINE void MultiplyTile(const Product& product, TileRange range) {
  Vector sums[kRows][kVectors];
  const Rows out = product.out.From(range.row);
  const float* bias = product.epilogue.bias;
#pragma GCC unroll 16
  for (int row = 0; row < kRows; ++row) {
    const float* start = range.first_run > 0 ? out[row] : bias;
#pragma GCC unroll 4
    for (int vector = 0; vector < kVectors; ++vector) {
      sums[row][vector] = start == nullptr ? Splat(0) : Read(start + vector * kLanes);
    }
  }

  const ptrdiff_t length = product.run_length;
  const float* weights = product.weights + range.first_run * length * kVectors * kLanes;
  for (int run = range.first_run; run < range.end_run; ++run) {
    const float* left[kRows];
#pragma GCC unroll 16
    for (int row = 0; row < kRows; ++row) {
      left[row] = product.runs == nullptr
                      ? product.left[range.row + row]
                      : product.runs[(range.row + row) * product.run_count + run];
    }
    for (ptrdiff_t index = 0; index < length; ++index, weights += kVectors * kLanes) {
      Vector right[kVectors];
#pragma GCC unroll 4
      for (int vector = 0; vector < kVectors; ++vector)
        right[vector] = Read(weights + vector * kLanes);
#pragma GCC unroll 16
      for (int row = 0; row < kRows; ++row) {
        const Vector value = Splat(left[row][index]);
#pragma GCC unroll 4
        for (int vector = 0; vector < kVectors; ++vector) {
          sums[row][vector] = hn::MulAdd(value, right[vector], sums[row][vector]);
        }
      }
    }
  }

#pragma GCC unroll 16
  for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
    for (int vector = 0; vector < kVectors; ++vector) {
      Write(sums[row][vector], out[row] + vector * kLanes);
    }
  }
}

template <int kRows, int kVectors>
HWY_INLINE void MultiplyUpTo(int rows, const Product& product, TileRange range) {
  if (rows == kRows) {
    MultiplyTile<kRows, kVectors>(product, range);
  } else if constexpr (kRows > 1) {
    MultiplyUpTo<kRows - 1, kVectors>(rows, product, range);
  }
}

// The activation and the residual, on a tile that is still in the L1 cache.
template <int kVectors>
HWY_INLINE void FinishTile(const Epilogue& epilogue, Rows out, Rows residual, int rows) {
  if (epilogue.activation == Activation::kNone && residual.data == nullptr) return;
  WithActivation(epilogue.activation, [&]<Activation kActivation>() HWY_ATTR {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < kVectors * kLanes; column += kLanes) {
        Vector value = Activate<kActivation>(Read(out[row] + column));
        if (residual.data != nullptr) value = value + Read(residual[row] + column);
        Write(value, out[row] + column);
      }
    }
  });
}

template <int kVectors>
void MultiplyPanel(const Product& product) {
  if constexpr (kVectors > 1) {
    if (product.columns < kVectors * kLanes) return MultiplyPanel<kVectors - 1>(product);
  }
  constexpr int kRows = std::min(kSumRegisters / kVectors, kMaxTileRows);
  const int tiles = DivideUp(product.rows, kRows);
  const int block_runs = std::max(1, kWeightBlockFloats / (product.run_length * product.columns));
  for (int run = 0; run < product.run_count; run += block_runs) {
    const int end_run = std::min(run + block_runs, product.run_count);
    // Rows are shared out evenly, as a last tile of one or two would run at a fraction of the
    // speed.
    for (int tile = 0, row = 0; tile < tiles; ++tile) {
      const int rows = product.rows / tiles + (tile < product.rows % tiles ? 1 : 0);
      MultiplyUpTo<kRows, kVectors>(rows, product, {row, run, end_run});
      if (end_run == product.run_count) {
        FinishTile<kVectors>(product.epilogue, product.out.From(row),
                             product.epilogue.residual.From(row), rows);
      }
      row += rows;
    }
  }
}

inline void Multiply(const Product& product) { MultiplyPanel<kPanelVectors>(product); }

}  // namespace pomona::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
