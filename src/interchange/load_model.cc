#include "interchange/load_model.h"

#include "core/error.h"
#include "interchange/yolov5_import.h"
#include "model/model_file.h"

namespace pomona {

fs::path ModelFileOf(const fs::path& name) {
  return name == kStarter && !fs::is_regular_file(name)
             ? InstalledFile("share/pomona/starter.safetensors")
             : name;
}

Model LoadModel(const fs::path& name) {
  const fs::path path = ModelFileOf(name);
  const std::string bytes = ReadFile(path, kMaxModelBytes);
  return NamingFile(path, [&] {
    return bytes.starts_with("PK\3\4") ? ImportYolov5(bytes) : DecodeModelFile(bytes).model;
  });
}

}  // namespace pomona
