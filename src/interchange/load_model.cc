#include "interchange/load_model.h"

#include "core/error.h"
#include "interchange/yolov5_import.h"
#include "model/model_file.h"

namespace pomona {

Model LoadModel(const fs::path& path) {
  if (path == kStarter && !fs::is_regular_file(path))
    return LoadModel(InstalledFile("share/pomona/starter.safetensors"));
  const std::string bytes = ReadFile(path, kMaxModelBytes);
  return NamingFile(path, [&] {
    return bytes.starts_with("PK\3\4") ? ImportYolov5(bytes) : DecodeModelFile(bytes).model;
  });
}

}  // namespace pomona
