// The commands `locate` and `pick`, of which the second only goes one step further.

#include "pomona/locate.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "image/views.h"
#include "interchange/load_model.h"
#include "pomona/pick.h"

namespace pomona {
namespace {

struct LocateArguments {
  std::string photo;
  std::string camera;
  std::string depth;
  double depth_unit = 0;
  std::string right;
  std::optional<double> baseline;
  bool rectified = false;
  std::string robot;
  DetectorChoice detector;
  int threads = 0;
  bool json = false;
};

struct Scene {
  std::vector<std::string> class_names;
  std::vector<Fruit> fruits;
  std::vector<Location> locations;
};

Scene Survey(const LocateArguments& arguments) {
  if (arguments.depth.empty() && arguments.right.empty())
    throw UsageError("give --depth or --right");
  const Model model = LoadModel(arguments.detector.model);
  Camera camera = ReadCamera(arguments.camera, arguments.rectified || !arguments.right.empty());
  camera.baseline = arguments.baseline.value_or(camera.baseline);
  const ImageView photo = LoadImage(arguments.photo);
  const Pipeline pipeline(model, arguments.detector.OptionsFor(model));
  const std::vector<Fruit> fruits =
      pipeline.Detect(ToRgb(photo), *pipeline.MakeRunner(arguments.threads));
  if (!arguments.right.empty())
    return {model.class_names, fruits,
            LocateInStereo(fruits, photo, camera, LoadImage(arguments.right))};
  DepthView depth = LoadDepth(arguments.depth);
  depth.unit = arguments.depth_unit;
  return {model.class_names, fruits, Locate(fruits, photo, camera, depth)};
}

double Metres(float length) { return std::round(1e4 * length) / 1e4; }
Json ToJson(const Point3& point) { return {Metres(point[0]), Metres(point[1]), Metres(point[2])}; }

Json ToJson(const Scene& scene, int index) {
  const auto& [box, score, class_id] = scene.fruits[index];
  Json json{{"box",
             {ToThousandths(box.x1), ToThousandths(box.y1), ToThousandths(box.x2),
              ToThousandths(box.y2)}},
            {"score", Brief(score)},
            {"class", scene.class_names[class_id]}};
  const Location& location = scene.locations[index];
  if (!location.ball) {
    json.update({{"centre", nullptr}, {"unknown", location.why_unknown}});
    return json;
  }
  const Ball& ball = *location.ball;
  json.update({{"centre", ToJson(ball.centre)},
               {"diameter", Metres(ball.diameter)},
               {"visible", ToThousandths(ball.visible)},
               {"quality", ToThousandths(ball.quality)}});
  return json;
}

// From a fruit's JSON, with its place as `key` has it.
std::string Line(const Json& fruit, const char* key) {
  const Json& box = fruit["box"];
  const std::string start =
      fmt::format("{} at pixel {:.0f}, {:.0f}: ", fruit["class"].get<std::string>(),
                  (box[0].get<double>() + box[2].get<double>()) / 2,
                  (box[1].get<double>() + box[3].get<double>()) / 2);
  if (fruit.contains("reason")) return start + "left, " + fruit["reason"].get<std::string>() + "\n";
  if (fruit.contains("unknown"))
    return start + "unknown, " + fruit["unknown"].get<std::string>() + "\n";
  const std::vector<double> place = fruit[key];
  return start +
         fmt::format(
             "x {:.3f}  y {:.3f}  z {:.3f} m, {:.0f} mm wide, {:.0f}% visible, quality {:.2f}\n",
             place[0], place[1], place[2], 1000 * fruit["diameter"].get<double>(),
             100 * fruit["visible"].get<double>(), fruit["quality"].get<double>());
}

int RunLocate(const LocateArguments& arguments) {
  const Scene scene = Survey(arguments);
  Json fruits = Json::array();
  std::string text = scene.fruits.empty() ? "no fruit\n" : "";
  for (int index = 0; index < std::ssize(scene.fruits); ++index) {
    fruits.push_back(ToJson(scene, index));
    text += Line(fruits.back(), "centre");
  }
  arguments.json ? PrintJson({{"source", arguments.photo}, {"fruits", fruits}}) : PrintResult(text);
  return kSuccess;
}

int RunPick(const LocateArguments& arguments) {
  const Scene scene = Survey(arguments);
  const PickList list =
      OrderPicks(scene.fruits, scene.locations, ReadRobot(arguments.robot, scene.class_names));
  Json picks = Json::array();
  Json left = Json::array();
  std::string text = list.picks.empty() ? "nothing to pick\n" : "";
  for (const auto& [fruit, position] : list.picks) {
    picks.push_back(ToJson(scene, fruit));
    picks.back()["position"] = ToJson(position);
    text += fmt::format("{}. {}", picks.size(), Line(picks.back(), "position"));
  }
  for (const auto& [fruit, reason] : list.left) {
    left.push_back(ToJson(scene, fruit));
    left.back()["reason"] = NameOf(reason);
    text += Line(left.back(), "centre");
  }
  arguments.json ? PrintJson({{"source", arguments.photo}, {"picks", picks}, {"left", left}})
                 : PrintResult(text);
  return kSuccess;
}

std::shared_ptr<LocateArguments> AddLocateOptions(CLI::App& command) {
  auto arguments = std::make_shared<LocateArguments>();
  command.add_option("photo", arguments->photo, "The colour picture; of a stereo pair, the left")
      ->required();
  command.add_option("--camera", arguments->camera, "Its calibration, in OpenCV's or ROS's YAML")
      ->required();
  CLI::Option* depth = command.add_option("--depth", arguments->depth,
                                          "Depth aligned with it: a 16-bit PNG, or a NumPy .npy");
  command
      .add_option("--depth-unit", arguments->depth_unit,
                  "In metres; by default 0.001 for 16 bits, and 1 for floats")
      ->check(CLI::PositiveNumber)
      ->needs(depth);
  CLI::Option* right =
      command.add_option("--right", arguments->right, "The right picture of a rectified pair")
          ->excludes(depth);
  command
      .add_option("--baseline", arguments->baseline,
                  "Of that pair, in metres; by default the calibration's")
      ->needs(right);
  command.add_flag("--rectified", arguments->rectified,
                   "The picture has been undistorted: use the projection matrix");
  arguments->detector.AddTo(command);
  AddThreadsOption(command, arguments->threads);
  AddJsonFlag(command, arguments->json);
  return arguments;
}

}  // namespace

Action DefineLocate(CLI::App& command) {
  return [arguments = AddLocateOptions(command)] { return RunLocate(*arguments); };
}

Action DefinePick(CLI::App& command) {
  const auto arguments = AddLocateOptions(command);
  command
      .add_option("--robot", arguments->robot,
                  "YAML with the hand-eye transform, the workspace and the classes to pick")
      ->required();
  return [arguments] { return RunPick(*arguments); };
}

}  // namespace pomona
