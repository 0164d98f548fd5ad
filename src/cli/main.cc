#include <array>
#include <map>
#include <opencv2/core/utility.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/error.h"
#include "core/text.h"

namespace pomona {
namespace {

struct Command {
  const char* name;
  const char* purpose;
  const char* example;
  Action (*define)(CLI::App&);
};

constexpr auto kCommands = std::to_array<Command>({
    {"demo", "Render a small orchard, train on it, and look at the result", "demo", DefineDemo},
    {"check", "List a dataset's faults, duplicates and leaks, and preview its labels",
     "check --data pears/", DefineCheck},
    {"convert", "Write a dataset with its labels in another format",
     "convert --data pears-voc/ --to yolo --out pears", DefineConvert},
    {"split", "Divide photos into train, val and test, keeping related ones together",
     "split --data photos/ --ratio 80/10/10 --out pears", DefineSplit},
    {"augment", "Enlarge the training split as the papers do",
     "augment --data pears/data.yaml --recipe cfruit --out more-pears", DefineAugment},
    {"train", "Train a detector on labelled photos",
     "train --data pears/data.yaml --minutes 10 --out pear-run", DefineTrain},
    {"detect", "Find fruit in photos, videos and cameras",
     "detect photos/ --model pear-run/best.safetensors --save images,csv", DefineDetect},
    {"count", "Count each fruit once in a video from a moving camera",
     "count row.mp4 --model pear-run/best.safetensors --video", DefineCount},
    {"locate", "Give each fruit's place and size in metres, from depth or a stereo pair",
     "locate colour.png --depth depth.png --camera camera.yaml", DefineLocate},
    {"pick", "List the fruit to pick, in order and in the robot's frame",
     "pick colour.png --depth depth.png --camera camera.yaml --robot robot.yaml", DefinePick},
    {"eval", "Score and compare detectors on labelled photos",
     "eval --model pear-run/best.safetensors --data pears/data.yaml", DefineEval},
    {"quantize", "Make a model faster on CPUs with 8-bit numbers, and check its accuracy",
     "quantize --model pears.pt --data pears/data.yaml --out pears-int8.safetensors",
     DefineQuantize},
    {"explain", "Show by Grad-CAM what a model looks at",
     "explain photo.jpg --model pear-run/best.safetensors --out heat", DefineExplain},
    {"ablate", "Repeat a paper's ablation study on your photos",
     "ablate --data pears/data.yaml --study cfruit --weights yolov5n.pt --epochs 30 --out study",
     DefineAblate},
    {"info", "Describe a model or an architecture", "info persimmon-s --classes 2", DefineInfo},
    {"bench", "Time a model or an architecture",
     "bench --model cfruit-s --imgsz 384 640 --threads 2", DefineBench},
    {"export", "Write a model as ONNX", "export --model pear-run/best.safetensors --out pears.onnx",
     DefineExport},
    {"completion", "Print a script that lets a shell complete commands and options",
     "completion bash > ~/.local/share/bash-completion/completions/pomona", DefineCompletion},
});

int Run(int argc, char** argv) {
  CLI::App app("Pomona: fruit detection for picking robots", "pomona");
  app.set_version_flag("--version", POMONA_VERSION);
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App* command, const CLI::Error& error) {
    return WithoutSecrets(CLI::FailureMessage::simple(command, error));
  });
  std::map<const CLI::App*, Action> actions;
  for (const Command& command : kCommands) {
    CLI::App* parser = app.add_subcommand(command.name, command.purpose);
    parser->footer(fmt::format("Example:\n  pomona {}", command.example));
    actions[parser] = command.define(*parser);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kWrongUsage;
  }
  if (app.get_subcommands().empty()) {
    PrintNote(app.help());
    return kWrongUsage;
  }
  cv::setNumThreads(0);  // --threads governs all the work
  return actions.at(app.get_subcommands().front())();
}

}  // namespace
}  // namespace pomona

int main(int argc, char** argv) try {
  return pomona::Run(argc, argv);
} catch (const pomona::UsageError& error) {
  pomona::PrintError(error.what());
  return pomona::kWrongUsage;
} catch (const std::bad_alloc&) {
  pomona::PrintError("out of memory; try a smaller --imgsz or --batch, or fewer --threads");
  return pomona::kFailure;
} catch (const std::exception& error) {
  pomona::PrintError(error.what());
  return pomona::kFailure;
}
