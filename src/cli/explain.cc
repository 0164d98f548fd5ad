#include "study/explain.h"

#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/error.h"
#include "core/run_folder.h"
#include "core/text.h"
#include "image/annotate.h"
#include "image/image_file.h"
#include "image/side_by_side.h"
#include "interchange/load_model.h"

namespace pomona {
namespace {

constexpr int kPictureSide = 1280;

struct ExplainArguments {
  std::string photo;
  std::vector<std::string> models;
  ExplainOptions options;
  std::optional<int> detection;
  std::string method = "gradcam";
  bool boxes = true;
  std::string out;
  bool json = false;
};

struct ExplainedModel {
  std::string name;
  std::vector<std::string> class_names;
  Explanation explanation;
};

Box PlaceOfDetection(const Model& model, const Photo& photo, const ExplainArguments& arguments) {
  const Pipeline pipeline(model, arguments.options.detect);
  const std::vector<Fruit> fruits = pipeline.Detect(photo, *pipeline.MakeRunner(1));
  if (*arguments.detection > std::ssize(fruits)) {
    throw Error("--detection {}: the model finds {} here", *arguments.detection,
                Counted(std::ssize(fruits), "fruit", "fruit"));
  }
  return fruits[*arguments.detection - 1].box;
}

std::vector<ExplainedModel> ExplainAll(const ExplainArguments& arguments) {
  ExplainOptions options = arguments.options;
  options.by_pixel = arguments.method == "layercam";
  const std::vector<std::string> names = ShortNames(arguments.models);
  std::vector<ExplainedModel> explained;
  for (const std::string& file : arguments.models) {
    const Model model = LoadModel(file);
    const Photo photo =
        ReadPhoto(arguments.photo, Framer(model, options.detect.input_size).DecodeSide());
    if (arguments.detection && !options.place)
      options.place = PlaceOfDetection(model, photo, arguments);
    explained.push_back(
        {names[explained.size()], model.class_names, Explain(model, photo, options)});
    const Explanation& explanation = explained.back().explanation;
    if (explanation.is_below_confidence) {
      PrintWarning(
          fmt::format("{} reports no such fruit; its best candidate, at {:.3f}, is explained", file,
                      explanation.fruits[0].score));
    }
  }
  return explained;
}

int RunExplain(const ExplainArguments& arguments) {
  const Image photo = ReadImage(arguments.photo);
  std::vector<ExplainedModel> models = ExplainAll(arguments);
  const fs::path folder = CreateRunFolder(arguments.out, "explain");
  const Image picture = Thumbnail(photo, kPictureSide);
  const float scale = static_cast<float>(picture.cols) / static_cast<float>(photo.cols);
  TextRenderer text;
  Json json{{"source", arguments.photo}, {"method", arguments.method}};
  std::string lines;
  std::map<std::string, std::vector<Panel>> panels_of_layer;
  for (size_t index = 0; index < models.size(); ++index) {
    auto& [name, class_names, explanation] = models[index];
    for (Fruit& fruit : explanation.fruits) fruit.box = fruit.box.Scaled(scale, scale);
    for (const auto& [layer, heat] : explanation.maps) {
      Image overlay = Overlay(picture, heat);
      if (arguments.boxes) Annotate(overlay, explanation.fruits, class_names, text);
      // A layer's name comes from a file, and must not lead out of the folder.
      const std::string file = fs::path(layer + ".jpg").filename();
      const fs::path path =
          folder / (models.size() > 1 ? fmt::format("model{}", index + 1) : "") / file;
      WriteJpeg(path, overlay);
      cv::Point peak;
      double height = 0;
      cv::minMaxLoc(heat, nullptr, &height, nullptr, &peak);
      if (height == 0)
        PrintWarning(
            fmt::format("{} is blank: nothing in this layer raises the score", path.string()));
      json["heat_maps"].push_back({{"path", path},
                                   {"model", arguments.models[index]},
                                   {"layer", layer},
                                   {"fruits", explanation.fruits.size()},
                                   {"peak", height > 0 ? Json{peak.x * photo.cols / heat.cols,
                                                              peak.y * photo.rows / heat.rows}
                                                       : Json()}});
      lines += path.string() + '\n';
      panels_of_layer.try_emplace(file, 1, Panel{picture, "photo"})
          .first->second.push_back({overlay, name});
    }
  }
  json["side_by_side"] = Json::array();
  for (const auto& [file, panels] : panels_of_layer) {
    if (panels.size() < 3) continue;
    WriteJpeg(folder / file, SideBySide(panels, text));
    json["side_by_side"].push_back(folder / file);
    lines += (folder / file).string() + '\n';
  }
  if (arguments.json) {
    PrintJson(json);
  } else {
    PrintResult(lines);
  }
  return kSuccess;
}

}  // namespace

Action DefineExplain(CLI::App& command) {
  const auto arguments = std::make_shared<ExplainArguments>();
  command.add_option("photo", arguments->photo, "The photo to look at")->required();
  command
      .add_option("--model", arguments->models,
                  "A Pomona model or a YOLOv5 .pt; repeat it to set models side by side")
      ->required()
      ->allow_extra_args(false);
  command
      .add_option("--layer", arguments->options.layers,
                  "Names or numbers as `info` lists them, with commas between, or all; by default "
                  "heads, the layers that feed the heads")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--class", arguments->options.class_name,
                     "Explain this class's score, not the objectness of all fruit");
  command
      .add_option("--detection", arguments->detection,
                  "Explain only this fruit, counted from 1 in the order of `detect`")
      ->check(CLI::PositiveNumber);
  command
      .add_option("--method", arguments->method,
                  "layercam weights each pixel by its own gradient, and so isolates one fruit")
      ->check(CLI::IsMember({"gradcam", "layercam"}))
      ->capture_default_str();
  command.add_option("--boxes", arguments->boxes, "Draw the fruit that are explained")
      ->default_str("true");
  AddDetectOptions(command, arguments->options.detect);
  AddOutOption(command, arguments->out, "the heat maps");
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunExplain(*arguments); };
}

}  // namespace pomona
