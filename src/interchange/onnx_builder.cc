#include "interchange/onnx_builder.h"

#include <onnx/onnx_pb.h>

namespace pomona {
namespace {

void Describe(onnx::ValueInfoProto& value, const std::string& name,
              const std::vector<OnnxBuilder::Extent>& shape) {
  value.set_name(name);
  onnx::TypeProto::Tensor& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  for (const OnnxBuilder::Extent& extent : shape) {
    auto& dimension = *type.mutable_shape()->add_dim();
    if (const int* fixed = std::get_if<int>(&extent)) {
      dimension.set_dim_value(*fixed);
    } else {
      dimension.set_dim_param(std::get<std::string>(extent));
    }
  }
}

void Describe(onnx::AttributeProto& proto, const OnnxBuilder::Attribute& attribute) {
  const auto& [name, value] = attribute;
  proto.set_name(name);
  if (const auto* integer = std::get_if<int>(&value)) {
    proto.set_type(onnx::AttributeProto::INT);
    proto.set_i(*integer);
  } else if (const auto* real = std::get_if<float>(&value)) {
    proto.set_type(onnx::AttributeProto::FLOAT);
    proto.set_f(*real);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    proto.set_type(onnx::AttributeProto::STRING);
    proto.set_s(*text);
  } else {
    proto.set_type(onnx::AttributeProto::INTS);
    for (const int64_t element : std::get<Dimensions>(value)) proto.add_ints(element);
  }
}

template <typename Number>
std::string AddConstant(onnx::ModelProto& model, const std::string& name,
                        onnx::TensorProto::DataType type, const Dimensions& shape,
                        const std::vector<Number>& values) {
  onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(type);
  for (const int64_t extent : shape) tensor.add_dims(extent);
  tensor.set_raw_data(values.data(), values.size() * sizeof(Number));
  return name;
}

}  // namespace

OnnxBuilder::OnnxBuilder(int opset) : model_(std::make_unique<onnx::ModelProto>()) {
  model_->set_ir_version(onnx::IR_VERSION_2020_5_8);
  model_->set_producer_name("pomona");
  model_->add_opset_import()->set_version(opset);
  model_->mutable_graph()->set_name("pomona");
}

OnnxBuilder::~OnnxBuilder() = default;

std::string OnnxBuilder::Input(const std::string& name, const std::vector<Extent>& shape) {
  Describe(*model_->mutable_graph()->add_input(), name, shape);
  return name;
}

void OnnxBuilder::Output(const std::string& value, const std::string& name,
                         const std::vector<Extent>& shape) {
  for (onnx::NodeProto& node : *model_->mutable_graph()->mutable_node()) {
    std::ranges::replace(*node.mutable_input(), value, name);
    std::ranges::replace(*node.mutable_output(), value, name);
  }
  Describe(*model_->mutable_graph()->add_output(), name, shape);
}

void OnnxBuilder::Metadata(const std::string& key, const std::string& value) {
  onnx::StringStringEntryProto& entry = *model_->add_metadata_props();
  entry.set_key(key);
  entry.set_value(value);
}

std::string OnnxBuilder::Floats(const Tensor& tensor) {
  return AddConstant(*model_, NewName("floats"), onnx::TensorProto::FLOAT, tensor.shape,
                     tensor.values);
}

std::string OnnxBuilder::Integers(const Dimensions& values) {
  return AddConstant(*model_, NewName("integers"), onnx::TensorProto::INT64, {std::ssize(values)},
                     values);
}

std::string OnnxBuilder::Apply(const std::string& op, const std::vector<std::string>& inputs,
                               const std::vector<Attribute>& attributes) {
  onnx::NodeProto& node = *model_->mutable_graph()->add_node();
  node.set_op_type(op);
  node.set_name(NewName(op));
  for (const std::string& input : inputs) node.add_input(input);
  node.add_output(node.name() + "_out");
  for (const Attribute& attribute : attributes) Describe(*node.add_attribute(), attribute);
  return node.output(0);
}

std::string OnnxBuilder::Serialize() const { return model_->SerializeAsString(); }

}  // namespace pomona
