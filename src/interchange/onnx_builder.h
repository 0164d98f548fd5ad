#pragma once

#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "model/tensor.h"

namespace onnx {
class ModelProto;
}

namespace pomona {

// Writes ONNX nodes one at a time. Values are known by their names.
class OnnxBuilder {
 public:
  using Attribute = std::pair<std::string, std::variant<int, float, std::string, Dimensions>>;
  using Extent = std::variant<int, std::string>;  // fixed, or named and free

  explicit OnnxBuilder(int opset);
  ~OnnxBuilder();

  std::string Input(const std::string& name, const std::vector<Extent>& shape);
  void Output(const std::string& value, const std::string& name, const std::vector<Extent>& shape);
  void Metadata(const std::string& key, const std::string& value);

  std::string Floats(const Tensor& tensor);
  std::string Scalar(float value) { return Floats({{}, {value}}); }
  std::string Integers(const Dimensions& values);

  std::string Apply(const std::string& op, const std::vector<std::string>& inputs,
                    const std::vector<Attribute>& attributes = {});
  std::string Reshape(const std::string& x, const Dimensions& shape) {
    return Apply("Reshape", {x, Integers(shape)});
  }
  std::string Transpose(const std::string& x, const Dimensions& order) {
    return Apply("Transpose", {x}, {{"perm", order}});
  }
  std::string Slice(const std::string& x, int axis, int begin, int end) {
    return Apply("Slice", {x, Integers({begin}), Integers({end}), Integers({axis})});
  }

  std::string Serialize() const;

 private:
  std::string NewName(const std::string& kind) { return kind + "_" + std::to_string(count_++); }

  std::unique_ptr<onnx::ModelProto> model_;
  int count_ = 0;
};

}  // namespace pomona
