// The matrix product behind every convolution, of floats, bytes or shorts.

// Highway's guard, which admits the file once for each instruction set.
#if defined(POMONA_SIMD_PRODUCT) == defined(HWY_TARGET_TOGGLE)
#ifdef POMONA_SIMD_PRODUCT
#undef POMONA_SIMD_PRODUCT
#else
#define POMONA_SIMD_PRODUCT
#endif

#include <algorithm>

#include "core/arithmetic.h"
#include "engine/simd/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pomona::HWY_NAMESPACE {

// Each row also takes a general register for its pointer.
template <int kVectors>
inline constexpr int kTileRows = std::min(kSumRegisters / kVectors, 10);
inline constexpr int kLineWords = 16;
inline constexpr int kBlockRows = 60;  // whose sums stay in the L1 cache
// A sweep reads its weights once for each tile, so they should stay in that cache too.
inline constexpr int kMaxSweepWords = 256;

// One pass down a block's rows, over the same words of each. For a narrow dot it is one chain.
struct Sweep {
  const float* const* runs;  // of the first row
  ptrdiff_t row_step;        // in `runs`
  int run_count;
  ptrdiff_t begin;  // words in each run
  ptrdiff_t end;
  const float* weights;
  ptrdiff_t columns;
  bool first;        // the others add to the sums so far
  bool last;         // it leaves floats
  Rows destination;  // where the epilogue will write, to be fetched meanwhile; or null
};

// The sums of a tile, in registers.
template <typename Dot, int kRows, int kVectors>
class ChainTile {
 public:
  HWY_INLINE ChainTile() {}  // GCC would build an implicit one for another instruction set

  template <bool kFresh>
  HWY_INLINE void Sum(const Sweep& sweep, const float* const* runs, const float*& weights) {
    const float* left[kRows];
#pragma GCC unroll 16
    for (int row = 0; row < kRows; ++row) left[row] = runs[row * sweep.row_step];
    ptrdiff_t index = sweep.begin;
    if (kFresh) Step<true>(left, index++, weights, sweep.columns);
#pragma GCC unroll 1
    for (; index < sweep.end; ++index) Step<false>(left, index, weights, sweep.columns);
  }

  template <bool kFirst, bool kLast>
  HWY_INLINE void Store(float* out) const {
#pragma GCC unroll 16
    for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
      for (int vector = 0; vector < kVectors; ++vector) {
        float* const place = out + row * kPanelWidth + vector * kLanes;
        Words sums = Dot::Widen(chains_[row][vector]);
        if (!kFirst) sums = Dot::Plus(sums, Bits(Read(place)));
        Write(kLast ? Dot::ToFloats(sums) : hn::BitCast(Floats(), sums), place);
      }
    }
  }

 private:
  template <bool kFresh>
  HWY_INLINE void Step(const float* const (&left)[kRows], ptrdiff_t index, const float*& weights,
                       ptrdiff_t columns) {
    Words right[kVectors];
#pragma GCC unroll 4
    for (int vector = 0; vector < kVectors; ++vector)
      right[vector] = Bits(Read(weights + vector * kLanes));
    weights += columns;
#pragma GCC unroll 16
    for (int row = 0; row < kRows; ++row) {
      const Words word = Dot::Left(Bits(Splat(left[row][index])));
#pragma GCC unroll 4
      for (int vector = 0; vector < kVectors; ++vector) {
        typename Dot::Chain& chain = chains_[row][vector];
        chain = kFresh ? Dot::Start(word, right[vector]) : Dot::Add(chain, word, right[vector]);
      }
    }
  }

  typename Dot::Chain chains_[kRows][kVectors];
};

// In tiles of `kRows`, and then in smaller ones.
template <typename Dot, int kRows, int kVectors>
HWY_NOINLINE void SweepRows(const Sweep& shared, const float* const* runs, int rows, float* out) {
  Sweep sweep = shared;  // so that stores cannot change it
  // One or two rows would run at a fraction of the speed, so tiles share the rows out evenly.
  for (int full = rows - DivideUp(rows, kRows) * (kRows - 1); full > 0;
       --full, rows -= kRows, runs += kRows * sweep.row_step, out += kRows * kPanelWidth) {
    ChainTile<Dot, kRows, kVectors> tile;
    if (sweep.destination.data != nullptr) {
#pragma GCC unroll 16
      for (int row = 0; row < kRows; ++row) {
        for (int word = 0; word < kVectors * kLanes; word += kLineWords)
          __builtin_prefetch(sweep.destination[row] + word, 1);
      }
      sweep.destination = sweep.destination.From(kRows);
    }
    const float* weights = sweep.weights;
    tile.template Sum<true>(sweep, runs, weights);
    for (int run = 1; !Dot::kNarrow && run < sweep.run_count; ++run)
      tile.template Sum<false>(sweep, runs + run, weights);
    if (sweep.first) {
      sweep.last ? tile.template Store<true, true>(out) : tile.template Store<true, false>(out);
    } else {
      sweep.last ? tile.template Store<false, true>(out) : tile.template Store<false, false>(out);
    }
  }
  if constexpr (kRows > 1) {
    if (rows > 0) SweepRows<Dot, kRows - 1, kVectors>(sweep, runs, rows, out);
  }
}

template <typename Dot, int kVectors = Dot::kVectors>
HWY_INLINE void SweepColumns(Sweep& sweep, int rows, float* out, ptrdiff_t columns) {
  for (; columns >= kVectors * kLanes; columns -= kVectors * kLanes, out += kVectors * kLanes) {
    SweepRows<Dot, kTileRows<kVectors*(kPanelVectors / Dot::kVectors)>, kVectors>(sweep, sweep.runs,
                                                                                  rows, out);
    sweep.weights += kVectors * kLanes;
  }
  if constexpr (kVectors > 1) SweepColumns<Dot, kVectors - 1>(sweep, rows, out, columns);
}

// The weights that follow a panel's are the next to be used. This fetches `count` of their rows
// from `first` on, so that the next panel's first tile need not wait for memory.
HWY_INLINE void PrefetchNextPanel(const Product& product, int first, int count) {
  constexpr int kMaxWords = 40 * 1024;  // that the L2 cache keeps beside the panel in use
  const ptrdiff_t depth = ptrdiff_t{product.run_count} * product.run_length;
  if (!product.prefetch || depth * product.columns > kMaxWords) return;
  const float* next = product.weights + (depth + first) * product.columns;
#pragma GCC unroll 1
  for (int word = 0; word < count * product.columns; word += kLineWords)
    __builtin_prefetch(next + word, 0, 2);
}

// Writes the sums of up to kBlockRows rows to `out`, whose pitch is kPanelWidth.
template <typename Dot>
HWY_INLINE void SumBlock(const Product& product, int first_row, int rows, float* out,
                         Rows destination) {
  const float* own_runs[kBlockRows];
  const float* const* runs = own_runs;
  if (product.runs != nullptr) {
    runs = product.runs + ptrdiff_t{first_row} * product.run_count;
  } else {
    for (int row = 0; row < rows; ++row) own_runs[row] = product.left[first_row + row];
  }
  const int length = product.run_length;
  const int chain = Dot::kNarrow ? product.chain : kMaxSweepWords;
  const int most_runs =
      Dot::kNarrow || product.run_count == 1 ? 1 : std::max(1, kMaxSweepWords / length);
  for (int run = 0; run < product.run_count; run += most_runs) {
    const int runs_at_once = std::min(most_runs, product.run_count - run);
    for (int begin = 0; begin < length; begin += chain) {
      const int end = std::min(begin + chain, length);
      const int word = run * length + begin;
      if (first_row == 0) PrefetchNextPanel(product, word, runs_at_once * (end - begin));
      Sweep sweep{runs + run,
                  product.run_count,
                  runs_at_once,
                  begin,
                  end,
                  product.weights + ptrdiff_t{word} * product.columns,
                  product.columns,
                  word == 0,
                  run + runs_at_once == product.run_count && end == length};
      if (sweep.last) sweep.destination = destination;
      SweepColumns<Dot>(sweep, rows, out, product.columns);
    }
  }
}

template <typename Dot>
void SumProducts(const Product& product) {
  for (int first = 0; first < product.rows; first += kBlockRows) {
    SumBlock<Dot>(product, first, std::min(kBlockRows, product.rows - first), product.out[first],
                  {});
  }
}

template <typename Dot>
void Multiply(const Product& product) {
  HWY_ALIGN float sums[kBlockRows * kPanelWidth];
  Epilogue epilogue = product.epilogue;
  for (int first = 0; first < product.rows; first += kBlockRows) {
    const int rows = std::min(kBlockRows, product.rows - first);
    SumBlock<Dot>(product, first, rows, sums,
                  epilogue.to_output.factor == nullptr ? product.out.From(first) : Rows{});
    epilogue.residual = product.epilogue.residual.From(first);
    FinishSums(epilogue, sums, product.columns, product.out.From(first), {.width = rows});
  }
}

}  // namespace pomona::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
