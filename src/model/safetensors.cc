#include "model/safetensors.h"

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "core/arithmetic.h"
#include "core/error.h"
#include "model/checked_json.h"

namespace pomona {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

using nlohmann::json;

constexpr size_t kLengthBytes = sizeof(uint64_t);
constexpr uint64_t kMaxHeaderBytes = 16 << 20;
constexpr const char* kMetadataKey = "__metadata__";

void CheckHeaderSize(uint64_t bytes) {
  if (bytes > kMaxHeaderBytes)
    throw Error("its header is above the limit of {} MiB", kMaxHeaderBytes >> 20);
}

Tensor DecodeTensor(const std::string& name, const json& entry, std::string_view data,
                    size_t& unclaimed_bytes) {
  const bool whole = entry.at("dtype") == "I8";
  if (!whole && entry.at("dtype") != "F32") throw Error("{} is not F32 or I8", name);
  Tensor tensor{entry.at("shape").get<Dimensions>(), {}};
  const auto [begin, end] = entry.at("data_offsets").get<std::pair<int64_t, int64_t>>();
  if (begin < 0 || begin > end || end > std::ssize(data))
    throw Error("the file is cut short, inside {}", name);
  double bytes = whole ? 1 : sizeof(float);  // a double cannot overflow
  for (const int64_t extent : tensor.shape)
    bytes *= static_cast<double>(std::max<int64_t>(extent, 0));
  if (bytes != static_cast<double>(end - begin) || bytes == 0 ||
      std::cmp_greater(end - begin, unclaimed_bytes)) {
    throw Error("damaged: the size of {} does not fit its shape", name);
  }
  unclaimed_bytes -= end - begin;
  if (whole) {
    const auto* numbers = reinterpret_cast<const int8_t*>(data.data());
    tensor.values.assign(numbers + begin, numbers + end);
  } else {
    tensor.values.resize((end - begin) / sizeof(float));
    std::memcpy(tensor.values.data(), data.data() + begin, end - begin);
  }
  return tensor;
}

}  // namespace

std::string EncodeSafetensors(const TensorFile& file, const std::set<std::string>& whole) {
  json entries{{kMetadataKey, file.metadata}};
  size_t data_bytes = 0;
  for (const auto& [name, tensor] : file.tensors) {
    const bool is_whole = whole.contains(name);
    const size_t end = data_bytes + tensor.values.size() * (is_whole ? 1 : sizeof(float));
    entries[name] = {{"dtype", is_whole ? "I8" : "F32"},
                     {"shape", tensor.shape},
                     {"data_offsets", {data_bytes, end}}};
    data_bytes = end;
  }
  std::string header = entries.dump();
  header.resize(RoundUp(header.size(), kLengthBytes), ' ');
  const uint64_t header_bytes = header.size();
  CheckHeaderSize(header_bytes);

  std::string bytes(reinterpret_cast<const char*>(&header_bytes), kLengthBytes);
  bytes.reserve(kLengthBytes + header_bytes + data_bytes);
  bytes += header;
  for (const auto& [name, tensor] : file.tensors) {
    if (whole.contains(name)) {
      for (const float value : tensor.values) bytes += static_cast<char>(static_cast<int>(value));
    } else {
      bytes.append(reinterpret_cast<const char*>(tensor.values.data()),
                   tensor.values.size() * sizeof(float));
    }
  }
  return bytes;
}

TensorFile DecodeSafetensors(std::string_view bytes,
                             const std::function<void(const Metadata&)>& check) try {
  if (bytes.size() <= kLengthBytes || bytes[kLengthBytes] != '{') {
    throw Error("not a model: expected a Pomona .safetensors or a YOLOv5 .pt file");
  }
  uint64_t header_bytes = 0;
  std::memcpy(&header_bytes, bytes.data(), kLengthBytes);
  bytes.remove_prefix(kLengthBytes);
  if (header_bytes > bytes.size())
    throw Error("the file is cut short or damaged, inside its header");
  CheckHeaderSize(header_bytes);
  const json entries = ParseChecked(bytes.substr(0, header_bytes));
  const std::string_view data = bytes.substr(header_bytes);

  TensorFile file{.metadata = entries.value(kMetadataKey, Metadata{})};
  check(file.metadata);
  size_t unclaimed_bytes = data.size();  // overlapping tensors could otherwise fill the memory
  for (const auto& [name, entry] : entries.items()) {
    if (name != kMetadataKey) file.tensors[name] = DecodeTensor(name, entry, data, unclaimed_bytes);
  }
  return file;
} catch (const json::exception& error) {
  throw Error("damaged header ({})", error.what());
}

}  // namespace pomona
