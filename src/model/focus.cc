#include "model/focus.h"

namespace pomona {
namespace {

// Where element `index` of the convolution's weight lies in the Focus layer's. Focus stacks its
// phases (dy, dx) in the order (0,0), (1,0), (0,1), (1,1).
int64_t FocusIndex(int64_t index, const Dimensions& conv_shape) {
  const int64_t channels = conv_shape[1];
  const int64_t side = conv_shape[2];
  const int64_t x = index % side;
  const int64_t y = index / side % side;
  const int64_t channel = index / (side * side) % channels;
  const int64_t out = index / (side * side * channels);
  const int64_t phase = y % 2 + 2 * (x % 2);
  return (((out * 4 + phase) * channels + channel) * (side / 2) + y / 2) * (side / 2) + x / 2;
}

}  // namespace

Tensor ConvWeightFromFocus(const Tensor& focus) {
  const Dimensions& shape = focus.shape;
  Tensor conv = Tensor::Filled({shape[0], shape[1] / 4, shape[2] * 2, shape[3] * 2}, 0);
  for (int64_t index = 0; index < std::ssize(conv.values); ++index) {
    conv.values[index] = focus.values[FocusIndex(index, conv.shape)];
  }
  return conv;
}

Tensor FocusWeightFromConv(const Tensor& conv) {
  const Dimensions& shape = conv.shape;
  Tensor focus = Tensor::Filled({shape[0], shape[1] * 4, shape[2] / 2, shape[3] / 2}, 0);
  for (int64_t index = 0; index < std::ssize(conv.values); ++index) {
    focus.values[FocusIndex(index, shape)] = conv.values[index];
  }
  return focus;
}

}  // namespace pomona
