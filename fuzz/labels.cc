// The input is a file's extension, a line break, and its content.

#include <unistd.h>

#include <cmath>

#include "dataset/data_yaml.h"
#include "dataset/label_formats.h"
#include "fuzzer.h"
#include "harvest/depth_file.h"
#include "harvest/mot_file.h"
#include "image/image_file.h"
#include "pomona/pick.h"

namespace pomona {
namespace {

const std::vector<std::string> kNames{"unripe", "ripe"};

void Resolve(Annotation annotation, const fs::path& photo) {
  for (const Label& label : ResolveLabels(annotation, photo, kNames, LabelFrame::kChecked)) {
    if (!(label.box.Area() > 0) || label.box != label.box.ClippedTo({0, 0, 1, 1}) ||
        label.class_id < 0 || label.class_id > 1)
      throw std::logic_error("an unsound label got through");
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  static const fs::path kPhoto = [] {
    const fs::path photo = fs::path("scratch") / std::to_string(getpid()) / "photo.jpg";
    WriteJpeg(photo, Image(48, 64, cv::Vec3b::all(99)));
    return photo;
  }();
  const std::string_view kind = input.substr(0, input.find('\n'));
  const auto file = [&] {
    const fs::path path = fs::path(kPhoto).replace_extension(kind);
    WriteFile(path, input.substr(std::min(kind.size() + 1, input.size())));
    return path;
  };
  if (kind == "txt" || kind == "xml" || kind == "json") Resolve(ReadAnnotation(file()), kPhoto);
  if (kind == "coco") {
    for (const CocoFile::Entry& entry : ReadCoco(file()).photos) Resolve(entry.annotation, kPhoto);
  }
  if (kind == "yaml") ReadDataYaml(file(), "");
  if (kind == "mot") ReadMotDetections(file());
  if (kind == "npy") ReadDepth(file());
  if (kind == "camera") ReadCamera(file(), input.size() % 2 == 0);
  if (kind == "robot") ReadRobot(file(), kNames);
}

}  // namespace pomona
