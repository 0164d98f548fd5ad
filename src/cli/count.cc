#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/playback.h"
#include "core/error.h"
#include "core/run_folder.h"
#include "core/text.h"
#include "harvest/mot_file.h"
#include "image/annotate.h"
#include "interchange/load_model.h"
#include "pomona/opencv.h"

namespace pomona {
namespace {

struct CountArguments {
  std::string source;
  DetectorChoice detector;
  std::string detections;
  std::string out;
  bool video = false;
  Playback playback;
  int threads = 0;
  bool json = false;
};

struct FruitSupply {
  std::vector<std::string> class_names;
  float confidence;
  std::function<std::vector<Fruit>(const Frame&)> fruits_in;
};

FruitSupply FromModel(const CountArguments& arguments) {
  const Model model = LoadModel(arguments.detector.model);
  DetectOptions options = arguments.detector.OptionsFor(model);
  const float confidence = options.confidence.value_or(model.confidence);
  options.confidence = Tracker::WeakestScore(confidence);
  const auto pipeline = std::make_shared<Pipeline>(model, options);
  const std::shared_ptr<Runner> runner = pipeline->MakeRunner(arguments.threads);
  return {model.class_names, confidence, [pipeline, runner](const Frame& frame) {
            return pipeline->Detect(frame.pixels, *runner);
          }};
}

FruitSupply FromFile(const fs::path& file, float confidence) {
  auto frames = ReadMotDetections(file);
  std::vector<std::string> names{"1"};
  for (const auto& [frame, fruits] : frames) {
    for (const Fruit& fruit : fruits) {
      if (fruit.class_id >= kMaxClasses)
        throw Error("{}: a class is above {}", file.string(), kMaxClasses);
      while (std::ssize(names) <= fruit.class_id) names.push_back(std::to_string(names.size() + 1));
    }
  }
  return {names, confidence, [frames = std::move(frames)](const Frame& frame) mutable {
            return std::move(frames[frame.index]);
          }};
}

void PrintCounts(const std::map<int, int64_t>& counts, const std::vector<std::string>& names,
                 int64_t frames, int64_t dropped, bool json) {
  Json by_class = Json::object();
  std::string lines;
  int64_t total = 0;
  for (int id = 0; id < std::ssize(names); ++id) {
    const int64_t count = counts.contains(id) ? counts.at(id) : 0;
    by_class[names[id]] = by_class.value(names[id], int64_t{0}) + count;
    if (names.size() > 1 && count > 0) lines += fmt::format("  {} {}\n", count, names[id]);
    total += count;
  }
  json ? PrintJson(
             {{"total", total}, {"by_class", by_class}, {"frames", frames}, {"dropped", dropped}})
       : PrintResult(fmt::format("{} fruit in {}\n{}", total, Counted(frames, "frame"), lines));
}

int RunCount(const CountArguments& arguments) {
  const FruitSupply supply =
      arguments.detections.empty()
          ? FromModel(arguments)
          : FromFile(arguments.detections, arguments.detector.options.confidence.value_or(0));
  fs::path folder;
  std::optional<MotWriter> tracks;
  if (!arguments.json || !arguments.out.empty() || arguments.video) {
    folder = CreateRunFolder(arguments.out, "count");
    tracks.emplace(folder / "tracks.txt");
  }
  Tracker tracker(supply.confidence);
  TextRenderer text;
  int64_t frames = 0;
  int64_t dropped = 0;
  int status = kSuccess;
  const auto track = [&](Frame& frame, bool draws) {
    if (frame.pixels.empty()) return;
    const TrackedFrame tracked =
        tracker.Update(supply.fruits_in(frame), View(frame.pixels, PixelFormat::kRgb));
    ++frames;
    dropped += frame.dropped;
    if (tracks) tracks->Add(frame.index, tracked.settled);
    for (const auto& [update, id, fruit] : tracked.fruits) {
      if (draws && id > 0)
        DrawBox(frame.pixels, {fruit.box, fruit.class_id}, std::to_string(id), supply.class_names,
                text);
    }
  };
  try {
    const fs::path video = arguments.video ? folder / "tracks.mp4" : "";
    if (arguments.playback.Play(arguments.source, video, track) == Ending::kCutShort)
      status = kFailure;
  } catch (const Error& error) {
    if (frames == 0) throw;
    PrintError(error.what());
    status = kFailure;
  }
  const std::vector<Sighting> last = tracker.Finish();
  PrintCounts(tracker.Counts(), supply.class_names, frames, dropped, arguments.json);
  if (tracks) {
    tracks->Finish(last);
    PrintNote("The tracks are in " + folder.string());
  }
  return status;
}

}  // namespace

Action DefineCount(CLI::App& command) {
  const auto arguments = std::make_shared<CountArguments>();
  command
      .add_option("source", arguments->source,
                  "A video, a folder of its frames, a camera such as 0, or a URL")
      ->required();
  arguments->detector.AddTo(command);
  command
      .add_option("--detections", arguments->detections, "Boxes in MOT format, in place of a model")
      ->excludes("--model");
  AddOutOption(command, arguments->out, "the tracks");
  command.add_flag("--video", arguments->video, "Also write a video with each fruit's number");
  arguments->playback.AddTo(command);
  AddThreadsOption(command, arguments->threads);
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunCount(*arguments); };
}

}  // namespace pomona
