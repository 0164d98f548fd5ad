#include "cli/commands.h"
#include "cli/console.h"
#include "cli/detect.h"
#include "cli/eval.h"
#include "cli/train.h"
#include "core/run_folder.h"
#include "dataset/orchard.h"
#include "train/train.h"

namespace pomona {
namespace {

struct DemoArguments {
  std::string out;
  int epochs = 24;
};

int RunDemo(const DemoArguments& arguments) {
  const fs::path folder = CreateRunFolder(arguments.out, "demo");
  const OrchardOptions orchard;
  PrintNote("1. Rendering a labelled orchard");
  const std::string data = WriteOrchardDataset(folder / "orchard", orchard);

  PrintNote("\n2. Training pomona-n on it, from random weights");
  int status = RunTrain({.settings = {{"data", data},
                                      {"weights", "none"},
                                      {"batch", "4"},
                                      {"imgsz", std::to_string(orchard.size.width)},
                                      {"epochs", std::to_string(arguments.epochs)}},
                         .out = folder / "train"});
  const std::string model = folder / "train" / kBestModelName;

  PrintNote("\n3. Finding fruit in pictures that it was not trained on");
  status |= RunDetect({.sources = {folder / "orchard" / "images" / "val"},
                       .detector = {model},
                       .out = folder / "detect"});

  PrintNote("\n4. Scoring the model on those pictures");
  status |= RunEval({.models = {model}, .data = data, .out = folder / "eval"});
  PrintNote("\nOpen the annotated pictures in " + (folder / "detect").string());
  return status;
}

}  // namespace

Action DefineDemo(CLI::App& command) {
  const auto arguments = std::make_shared<DemoArguments>();
  AddOutOption(command, arguments->out, "everything");
  command.add_option("--epochs", arguments->epochs, "Passes over the training pictures")
      ->capture_default_str();
  return [arguments] { return RunDemo(*arguments); };
}

}  // namespace pomona
