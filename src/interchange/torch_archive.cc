#include "interchange/torch_archive.h"

#include <fmt/ranges.h>
#include <zip.h>

#include <opencv2/core.hpp>

#include "core/error.h"
#include "core/files.h"

namespace pomona {
namespace {

constexpr uint64_t kMaxUnpackedBytes = 512 * kMebibyte;

std::shared_ptr<zip> OpenZip(std::string_view bytes) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  zip* archive = zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (archive == nullptr) {
    zip_source_free(source);
    throw Error("the file is cut short or damaged; copy it again from its source");
  }
  return {archive, zip_discard};
}

// Everything lies in one folder, named after the file as it was first saved.
std::string FolderOf(zip* archive) {
  const zip_int64_t index = zip_name_locate(archive, "data.pkl", ZIP_FL_NODIR);
  if (index < 0) throw Error("a zip file, but not a PyTorch checkpoint");
  const std::string name = zip_get_name(archive, index, 0);
  return name.substr(0, name.rfind('/') + 1);
}

// The call _rebuild_tensor_v2(storage, offset, shape, strides, …).
const PickleValue& Unwrap(const PickleValue& value) {
  const PickleValue& tensor = value.ClassName() == "_rebuild_parameter" ? value.At(0) : value;
  if (tensor.ClassName() != "_rebuild_tensor_v2") throw Error("it is missing");
  return tensor;
}

Dimensions Integers(const PickleValue& tuple) {
  Dimensions integers;
  for (const PickleValue* item : tuple.items) integers.push_back(item->integer);
  return integers;
}

int OpenCvDepthOf(std::string_view storage_type) {
  if (storage_type == "HalfStorage") return CV_16F;
  if (storage_type == "FloatStorage") return CV_32F;
  if (storage_type == "DoubleStorage") return CV_64F;
  throw Error("its type {} is not supported", storage_type);
}

}  // namespace

TorchArchive::TorchArchive(std::string_view bytes)
    : zip_(OpenZip(bytes)),
      folder_(FolderOf(zip_.get())),
      pickle_bytes_(ReadEntry("data.pkl", 16 * kMebibyte)),
      pickle_(pickle_bytes_) {}

Dimensions TorchArchive::ShapeOf(const PickleValue& tensor) {
  return Integers(Unwrap(tensor).At(2));
}

Tensor TorchArchive::ReadTensor(const PickleValue& value, const Dimensions& shape) const {
  const PickleValue& tensor = Unwrap(value);
  const Dimensions strides = Integers(tensor.At(3));
  if (ShapeOf(tensor) != shape || strides.size() != shape.size()) {
    throw Error("its shape is {}, not {}", ShapeOf(tensor), shape);
  }
  const PickleValue& storage = tensor.At(0);  // ("storage", type, key, device, count)
  const int depth = OpenCvDepthOf(storage.At(1).ClassName());
  std::string bytes = ReadEntry("data/" + std::string(storage.At(2).text), 256 * kMebibyte);
  const auto count = static_cast<int>(bytes.size() / CV_ELEM_SIZE(depth));
  cv::Mat1f stored;
  cv::Mat(1, count, depth, bytes.data()).convertTo(stored, CV_32F);

  // The tensor may be any view of its storage: a model trained channels-last saves such weights.
  Tensor result = Tensor::Filled(shape, 0);
  Dimensions position(shape.size());
  int64_t source = tensor.At(1).integer;
  for (float& element : result.values) {
    if (source < 0 || source >= count) throw Error("it reaches outside its storage");
    element = stored(0, static_cast<int>(source));
    for (size_t axis = shape.size(); axis-- > 0;) {
      source += strides[axis];
      if (++position[axis] < shape[axis]) break;
      source -= strides[axis] * std::exchange(position[axis], 0);
    }
  }
  return result;
}

std::string TorchArchive::ReadEntry(const std::string& name, uint64_t max_bytes) const {
  const std::string path = folder_ + name;
  zip_stat_t status;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(
      zip_fopen(zip_.get(), path.c_str(), 0), zip_fclose);
  if (!entry || zip_stat(zip_.get(), path.c_str(), 0, &status) != 0 || status.size > max_bytes) {
    throw Error("the entry {} is missing or too large", name);
  }
  // Each tensor may name the same entry, which a few bytes of zip can make large.
  if ((unpacked_bytes_ += status.size) > kMaxUnpackedBytes)
    throw Error("it unpacks to more than the limit of {} MiB", kMaxUnpackedBytes / kMebibyte);
  // Reading on to the end is what makes libzip verify the checksum.
  std::string content(status.size, '\0');
  char beyond = 0;
  if (zip_fread(entry.get(), content.data(), status.size) != std::ssize(content) ||
      zip_fread(entry.get(), &beyond, 1) != 0) {
    throw Error("the entry {} is damaged ({})", name, zip_file_strerror(entry.get()));
  }
  return content;
}

}  // namespace pomona
