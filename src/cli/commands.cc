#include "cli/commands.h"

#include "core/error.h"
#include "interchange/load_model.h"
#include "model/architecture.h"
#include "model/shapes.h"
#include "train/module.h"

namespace pomona {

void AddJsonFlag(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print the result as JSON");
}

void AddThreadsOption(CLI::App& command, int& threads) {
  command.add_option("--threads", threads, "Threads to use; by default one a core")
      ->check(CLI::Range(0, 1024));
}

void DeviceChoice::AddTo(CLI::App& command) {
  command.add_option("--device", device, "cpu, cuda or cuda:N")
      ->check([](const std::string& name) {
        return IsDeviceName(name) ? "" : name + " is not cpu, cuda or cuda:N";
      })
      ->capture_default_str();
  command.add_option("--precision", precision, "Number format; fp16 needs a GPU")
      ->check(CLI::IsMember({"fp32", "fp16"}))
      ->capture_default_str();
}

std::shared_ptr<const Backend> DeviceChoice::Open(const Model& model) const {
  if (device != "cpu") return LoadTorchModule().make_backend(model, device, precision == "fp16");
  if (precision != "fp32") throw UsageError("--precision {} needs --device cuda", precision);
  return nullptr;
}

DetectOptions DetectorChoice::OptionsFor(const Model& loaded) const {
  DetectOptions complete = options;
  complete.backend = device.Open(loaded);
  return complete;
}

void DetectorChoice::AddTo(CLI::App& command) {
  // CLI::Range lets "nan" through.
  const CLI::Validator share(
      [](const std::string& text) {
        double value = 0;
        return CLI::detail::lexical_cast(text, value) && value >= 0 && value <= 1
                   ? ""
                   : text + " is not from 0 to 1";
      },
      "0 to 1");
  command.add_option("--model", model, "A Pomona model or a YOLOv5 .pt")->required();
  command
      .add_option("--conf", options.confidence, "Lowest score that counts; by default the model's")
      ->check(share);
  command
      .add_option("--iou", options.nms_iou,
                  "Overlap above which two boxes are one fruit; by default the model's")
      ->check(share);
  command
      .add_option("--imgsz", options.input_size,
                  "Long side that photos are resized to; by default the model's")
      ->check(CLI::Range(32, kMaxInputSide));
  device.AddTo(command);
}

void ModelChoice::AddTo(CLI::App& command, const std::string& option_name) {
  command.add_option(option_name, name, "A model file, or an architecture such as cfruit-s")
      ->required();
  command.add_option("--classes", class_count, "Classes for an architecture; by default 1")
      ->check(CLI::Range(1, kMaxClasses));
}

Model ModelChoice::Load() const {
  if (!IsArchitectureName(name) || fs::is_regular_file(name)) {
    if (class_count) throw UsageError("--classes is for architectures; {} has its own", name);
    return LoadModel(name);
  }
  std::vector<std::string> class_names(class_count.value_or(1));
  for (size_t id = 0; id < class_names.size(); ++id) class_names[id] = fmt::format("class{}", id);
  return BuildModel(ParseArchitecture(name), class_names);
}

void SizeChoice::AddTo(CLI::App& command, const std::string& help) {
  command.add_option("--imgsz", sides, help)->expected(1, 2)->check(CLI::Range(32, kMaxInputSide));
}

}  // namespace pomona
