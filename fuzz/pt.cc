// The input is a .pt file or, since few mutations of one get past its checksums, the pickle alone.

#include <zip.h>

#include "fuzzer.h"
#include "interchange/torch_archive.h"
#include "interchange/yolov5_import.h"

namespace pomona {
namespace {

// With one small storage, named 0.
std::string Zipped(std::string_view pickle) {
  static const std::string kStorage(1024, '\0');
  zip_source_t* bytes = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(bytes);
  zip_t* archive = zip_open_from_source(bytes, ZIP_TRUNCATE, nullptr);
  for (const auto& [name, content] :
       {std::pair("best/data.pkl", pickle), {"best/data/0", kStorage}}) {
    const zip_int64_t index = zip_file_add(
        archive, name, zip_source_buffer(archive, content.data(), content.size(), 0), 0);
    zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  }
  zip_close(archive);
  zip_stat_t status;
  zip_source_stat(bytes, &status);
  std::string file(status.size, '\0');
  zip_source_open(bytes);
  zip_source_read(bytes, file.data(), file.size());
  zip_source_free(bytes);
  return file;
}

}  // namespace

void Fuzz(std::string_view input) {
  const std::string file = input.starts_with("PK") ? std::string(input) : Zipped(input);
  const TorchArchive archive(file);
  // Importing takes long, so a pickle of one tensor tries the tensors' reader alone.
  if (archive.Root().ClassName().starts_with("_rebuild")) {
    archive.ReadTensor(archive.Root(), {2, 3, 4});
  } else {
    ImportYolov5(file);
  }
}

}  // namespace pomona
