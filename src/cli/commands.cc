#include "cli/commands.h"

#include <set>

#include "cli/console.h"
#include "core/error.h"
#include "core/run_folder.h"
#include "core/thread_pool.h"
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
      ->check(CLI::Range(0, kMaxThreads));
}

void AddDataOption(CLI::App& command, std::string& data) {
  command.add_option("--data", data, "The dataset: its data.yaml, its folder or a COCO file")
      ->required();
}

void AddOutOption(CLI::App& command, std::string& out, std::string_view content) {
  command.add_option(
      "--out", out,
      fmt::format("A new folder for {}; by default under runs/{}", content, command.get_name()));
}

void WriteReportUnlessFiltering(fs::path folder, bool json, std::string_view command,
                                const std::function<fs::path(const fs::path&)>& write) {
  if (folder.empty()) {
    if (json) return;
    try {
      folder = CreateRunFolder({}, command);
    } catch (const Error& error) {  // the result itself has been printed
      PrintWarning(fmt::format("no report: {}", error.what()));
      return;
    }
  }
  AnnounceReport(write(folder));
}

void AnnounceReport(const fs::path& page) { PrintNote("Open the report: " + page.string()); }

std::vector<std::string> ShortNames(const std::vector<std::string>& files) {
  const std::set<fs::path> untelling{"best", "weights", "detections", "predictions", "labels"};
  std::vector<fs::path> paths;
  for (const std::string& file : files) {
    fs::path path = fs::is_directory(file) ? FolderPath(file) : FullPath(file).replace_extension();
    while (untelling.contains(path.filename())) path = path.parent_path();
    paths.push_back(path);
  }
  std::vector<std::string> names;
  for (const fs::path& path : paths) {
    fs::path base = path.parent_path();
    for (const fs::path& other : paths) {
      if (other.filename() == path.filename()) base = CommonFolder(base, other);
    }
    const std::string name = path.lexically_relative(base);
    names.push_back(std::ranges::count(paths, path) > 1
                        ? fmt::format("{} {}", path.filename().string(), names.size() + 1)
                        : name);
  }
  return names;
}

void OutputFile::AddTo(CLI::App& command, const std::string& help) {
  command.add_option("--out", path, help)->required();
  command.add_flag("--overwrite", overwrite, "Replace the file if it exists");
}

void OutputFile::Check(std::string_view extension) const {
  if (LowerCaseExtension(path) != extension) throw UsageError("--out must end in {}", extension);
  if (fs::exists(path) && !overwrite)
    throw Error("{}: already exists; choose another name, or add --overwrite", path);
}

void DeviceChoice::AddTo(CLI::App& command) {
  command.add_option("--device", device, "cpu, cuda or cuda:N")
      ->check([](const std::string& name) {
        return IsDeviceName(name) ? "" : name + " is not cpu, cuda or cuda:N";
      })
      ->capture_default_str();
  command
      .add_option("--precision", precision,
                  "Number format, by default the model's; fp16 needs a GPU")
      ->check(CLI::IsMember({"fp32", "fp16", "int8"}));
}

std::shared_ptr<const Backend> DeviceChoice::Open(const Model& model) const {
  if (precision == "int8" && !model.graph.IsQuantized())
    throw UsageError("--precision int8 needs a model from `pomona quantize`");
  if (precision.starts_with("fp")) RequireFloats(model, "use --precision " + precision + " for");
  if (precision == "fp16" && device == "cpu")
    throw UsageError("--precision fp16 needs --device cuda");
  return OpenGpuBackend(model, device, precision == "fp16");
}

DetectOptions DetectorChoice::OptionsFor(const Model& loaded) const {
  DetectOptions complete = options;
  complete.backend = device.Open(loaded);
  return complete;
}

void AddDetectOptions(CLI::App& command, DetectOptions& options) {
  // CLI::Range lets "nan" through.
  const CLI::Validator share(
      [](const std::string& text) {
        double value = 0;
        return CLI::detail::lexical_cast(text, value) && value >= 0 && value <= 1
                   ? ""
                   : text + " is not from 0 to 1";
      },
      "0 to 1");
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
}

void AddTileOption(CLI::App& command, DetectOptions& options) {
  command.add_flag("--tile", options.tile,
                   "Look at large photos in overlapping tiles, at full resolution or at --imgsz");
}

void DetectorChoice::AddTo(CLI::App& command) {
  command.add_option("--model", model, "A Pomona model, a YOLOv5 .pt, or starter")
      ->default_val(kStarter);
  AddDetectOptions(command, options);
  AddTileOption(command, options);
  device.AddTo(command);
}

void ModelChoice::AddTo(CLI::App& command, const std::string& option_name) {
  command.add_option(option_name, name, "A model file, or an architecture such as pomona-n")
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
