#pragma once

#include <cstdint>
#include <vector>

#include "model/graph.h"

namespace pomona {

inline constexpr int kMaxInputSide = 8192;

struct Shape {
  int channels = 0;
  int height = 0;
  int width = 0;

  int Pixels() const { return height * width; }
  bool operator==(const Shape&) const = default;
};

// Each node's output for an input of this size. Throws if the size or any node is not valid, so
// executors can trust a graph that has passed.
std::vector<Shape> InferShapes(const Graph& graph, int height, int width);

// Twice the multiply-adds of convolutions and matrix products.
double CountGigaflops(const Graph& graph, int height, int width);
// Of one node.
double CountGigaflops(const Graph& graph, const std::vector<Shape>& shapes, int index);

}  // namespace pomona
