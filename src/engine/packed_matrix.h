#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "core/arithmetic.h"
#include "engine/aligned_floats.h"
#include "engine/kernels.h"

namespace pomona {

// The right-hand side of a product, cut into panels of columns that Kernels::multiply reads from
// start to end. It may hold several matrices of one size, whose panels then take turns. Its
// depth is in words.
class PackedMatrix {
 public:
  PackedMatrix(const Kernels& kernels, int depth, int columns, int matrices = 1)
      : depth_(depth),
        padded_columns_(RoundUp(columns, kernels.lanes)),
        panel_width_(kernels.panel_width),
        matrices_(matrices),
        values_(Size()) {}

  size_t Size() const { return static_cast<size_t>(matrices_) * padded_columns_ * depth_; }

  int PaddedColumns() const { return padded_columns_; }
  int PanelCount() const { return DivideUp(padded_columns_, panel_width_); }
  int FirstColumn(int panel) const { return panel * panel_width_; }
  int Width(int panel) const {
    return std::min(panel_width_, padded_columns_ - FirstColumn(panel));
  }

  // For filling: *Column(c)[k] is the element in row k and column c.
  Rows Column(int column, int matrix = 0) {
    const int panel = column / panel_width_;
    return {values_.Data() + Offset(panel, matrix) + column % panel_width_, Width(panel)};
  }

  // Fills a column with floats, or with whole numbers packed into words as `Number`s.
  template <typename Number>
  void SetColumn(int column, std::span<const Number> numbers, int matrix = 0) {
    const Rows words = Column(column, matrix);
    const std::span<const std::byte> bytes = std::as_bytes(numbers);
    for (int k = 0; k < depth_; ++k)
      std::memcpy(words[k], &bytes[k * sizeof(float)], sizeof(float));
  }

  // The product of `rows` rows of `left` with one panel. Callers add the epilogue and the output.
  Product Times(Rows left, int rows, int panel, int matrix = 0) const {
    return {.left = left,
            .rows = rows,
            .run_length = depth_,
            .weights = values_.Data() + Offset(panel, matrix),
            .columns = Width(panel),
            .prefetch = Size() > kCachedWords};
  }

  // out = left x the whole matrix.
  void Multiply(const Kernels& kernels, Rows left, int rows, Rows out, int matrix = 0) const {
    for (int panel = 0; panel < PanelCount(); ++panel) {
      Product product = Times(left, rows, panel, matrix);
      product.out = out.From(0, FirstColumn(panel));
      kernels.multiply(product);
    }
  }

 private:
  static constexpr size_t kCachedWords = 64 * 1024;

  ptrdiff_t Offset(int panel, int matrix) const {
    return (ptrdiff_t{FirstColumn(panel)} * matrices_ + ptrdiff_t{matrix} * Width(panel)) * depth_;
  }

  int depth_;
  int padded_columns_;
  int panel_width_;
  int matrices_;
  AlignedFloats values_;
};

}  // namespace pomona
