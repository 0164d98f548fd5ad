#include "interchange/onnx_equalize.h"

#include <numeric>

#include "image/equalize.h"
#include "image/letterbox.h"

namespace pomona {
namespace {

using Name = std::string;

constexpr int kFloat = 1;  // of ONNX's TensorProto.DataType
constexpr int kInt32 = 6;

class Equalization {
 public:
  explicit Equalization(OnnxBuilder& onnx) : onnx_(onnx) {}

  Name Add(const Name& images) {
    const Name levels = Rounded(With("Mul", images, 255));
    const Name is_photo = PhotoMask(levels);
    Tensor weights{{1, 3, 1, 1}, {}};
    for (const int weight : kLumaWeights)
      weights.values.push_back(static_cast<float>(weight) / 256);
    const Name luma = Rounded(Sum(Both("Mul", levels, onnx_.Floats(weights)), 1));

    const Name counts =
        Histogram(onnx_.Reshape(luma, {0, 1, -1}), onnx_.Reshape(is_photo, {0, 1, -1}));
    const Name up_to = Both("CumSum", counts, onnx_.Reshape(onnx_.Integers({1}), {}));
    const Name middle_ranks = Both("Sub", up_to, With("Mul", counts, 0.5F));
    const Name table =
        Rounded(With("Mul", Both("Div", middle_ranks, With("Max", Sum(counts, 1), 1)), 255));
    const Name indices = onnx_.Apply("Cast", {onnx_.Reshape(luma, {0, -1})}, {{"to", kInt32}});
    const Name wanted =
        Both("Reshape", onnx_.Apply("GatherElements", {table, indices}, {{"axis", 1}}),
             onnx_.Apply("Shape", {luma}));

    const Name moved = Both("Add", levels, Both("Mul", Both("Sub", wanted, luma), is_photo));
    return With("Div", With("Min", With("Max", moved, 0), 255), 255);
  }

 private:
  Name Both(const std::string& op, const Name& a, const Name& b) { return onnx_.Apply(op, {a, b}); }
  Name With(const std::string& op, const Name& x, float value) {
    return Both(op, x, onnx_.Scalar(value));
  }
  Name Sum(const Name& x, int axis) { return Both("ReduceSum", x, onnx_.Integers({axis})); }
  Name Floor(const Name& x) { return onnx_.Apply("Floor", {x}); }
  // ONNX's Round takes halves to the even side.
  Name Rounded(const Name& x) { return Floor(With("Add", x, 0.5F)); }

  // [batch, 1, height, width]: 1 in the photo, 0 in the padding.
  Name PhotoMask(const Name& levels) {
    const Name unlike_padding =
        With("Min", onnx_.Apply("Abs", {With("Sub", levels, kPaddingGrey)}), 1);
    const auto any_along = [&](int axis) {
      return onnx_.Apply("ReduceMax", {unlike_padding}, {{"axes", Dimensions{1, axis}}});
    };
    return Both("Mul", any_along(2), any_along(3));
  }

  // [batch, 256]. Opset 13 cannot scatter and add, so the counts are a matrix product: of each
  // level's upper four bits and its lower four, both one-hot.
  Name Histogram(const Name& luma, const Name& is_photo) {
    Tensor digits{{1, 16, 1}, std::vector<float>(16)};
    std::iota(digits.values.begin(), digits.values.end(), 0.F);
    const auto one_hot = [&](const Name& digit) {
      return onnx_.Apply("Cast", {Both("Equal", digit, onnx_.Floats(digits))}, {{"to", kFloat}});
    };
    const Name upper = Floor(With("Div", luma, 16));
    const Name lower = Both("Sub", luma, With("Mul", upper, 16));
    const Name counted = onnx_.Transpose(Both("Mul", one_hot(lower), is_photo), {0, 2, 1});
    return onnx_.Reshape(Both("MatMul", one_hot(upper), counted), {0, 256});
  }

  OnnxBuilder& onnx_;
};

}  // namespace

std::string AddEqualization(OnnxBuilder& onnx, const std::string& images) {
  return Equalization(onnx).Add(images);
}

}  // namespace pomona
