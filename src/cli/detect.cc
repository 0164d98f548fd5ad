#include "cli/detect.h"

#include <fmt/ranges.h>
#include <malloc.h>

#include <map>

#include "cli/console.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/run_folder.h"
#include "core/text.h"
#include "detect/batch.h"
#include "detect/result_files.h"
#include "image/image_file.h"
#include "interchange/load_model.h"

namespace pomona {
namespace {

ResultFormats FormatsOf(const DetectArguments& arguments) {
  const auto asked = [&](std::string_view format) {
    return std::ranges::count(arguments.save, format) > 0;
  };
  return {.images = asked("images") || arguments.save.empty(),
          .jsonl = asked("jsonl") || arguments.save.empty(),
          .csv = asked("csv"),
          .labels = asked("labels") || arguments.save_scores,
          .label_scores = arguments.save_scores,
          .voc = asked("voc")};
}

// "row1/a.jpg: 3 unripe, 2 ripe"
std::string Tally(const PhotoResult& result, const std::vector<std::string>& class_names) {
  std::map<int, int> counts;
  for (const Fruit& fruit : result.fruits) ++counts[fruit.class_id];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [id, count] : counts)
    parts.push_back(fmt::format("{} {}", count, class_names[id]));
  if (parts.empty()) parts.emplace_back("no fruit");
  return fmt::format("{}: {}\n", result.photo.source.string(), fmt::join(parts, ", "));
}

// Training zooms out by half, so a model knows its fruit down to there.
bool WarnOfShrinking(const Model& model, const PhotoResult& result) {
  const double extra = ExtraShrinking(model, result.size);
  if (extra <= 2) return false;
  const bool is_known = model.photo_side > 0;
  PrintWarning(
      fmt::format("{} is shrunk {:.1f} times{}, so small fruit may be missed. `--tile --imgsz {}` "
                  "looks at {}, and `--imgsz {}` silences this",
                  result.photo.source.string(), extra,
                  is_known ? " more than the model's training photos were" : "",
                  std::min(RoundToInt(extra * model.input_size), kMaxInputSide),
                  is_known ? "their scale" : "it in full", model.input_size));
  return true;
}

}  // namespace

int RunDetect(const DetectArguments& arguments) {
  Model model = LoadModel(arguments.detector.model);
  const PhotoList list =
      ListPhotos(std::vector<fs::path>(arguments.sources.begin(), arguments.sources.end()));
  std::ranges::for_each(list.failures, PrintError);
  if (list.photos.empty()) return kFailure;

  const Detector detector(model, arguments.detector.OptionsFor(model));
  model.weights.clear();  // the detector has them in its own form
  malloc_trim(0);

  // With --json alone, the program is a filter and leaves nothing behind.
  fs::path folder;
  std::optional<ResultFiles> files;
  if (!arguments.json || !arguments.out.empty() || !arguments.save.empty() ||
      arguments.save_scores) {
    folder = CreateRunFolder(arguments.out, "detect");
    files.emplace(folder, FormatsOf(arguments), model.class_names);
  }

  const int count = static_cast<int>(list.photos.size());
  const bool draws = files && FormatsOf(arguments).images;
  bool scale_is_settled = arguments.detector.options.tile || arguments.detector.options.input_size;
  int done = 0;
  ProgressBar progress;
  RunBatch(detector, count, arguments.threads, [&](int index, Runner& runner) -> Report {
    Photo photo;
    Image canvas;
    try {
      const fs::path& source = list.photos[index].source;
      photo = ReadPhoto(source, detector.DecodeSide());
      // The fruit must not depend on what is saved, so a full picture is decoded apart.
      if (draws) canvas = photo.pixels.size() == photo.size ? photo.pixels : ReadImage(source);
    } catch (const Error& error) {
      return [error] { PrintError(error.what()); };
    }
    PhotoResult result{list.photos[index], photo.size, detector.Detect(photo, runner)};
    if (files) files->WritePhotoFiles(result, canvas);
    return [&, index, result = std::move(result)] {
      if (!scale_is_settled) scale_is_settled = WarnOfShrinking(model, result);
      if (files) files->AppendRecords(result);
      PrintResult(arguments.json ? JsonLine(result, model.class_names)
                                 : Tally(result, model.class_names));
      progress.Update((index + 1.0) / count, Counted(++done, "photo"));
    };
  });
  if (files)
    PrintNote(fmt::format("Results for {} are in {}", Counted(done, "photo"), folder.string()));
  return done == count && list.failures.empty() ? kSuccess : kFailure;
}

Action DefineDetect(CLI::App& command) {
  const auto arguments = std::make_shared<DetectArguments>();
  command.add_option("sources", arguments->sources, "Photos, and folders to search for them")
      ->required();
  arguments->detector.AddTo(command);
  AddOutOption(command, arguments->out, "the results");
  command
      .add_option("--save", arguments->save,
                  "What to write, with commas between; by default images,jsonl")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"images", "jsonl", "csv", "labels", "voc"}));
  command.add_flag("--save-conf", arguments->save_scores,
                   "Write labels with a sixth column, the score");
  AddThreadsOption(command, arguments->threads);
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunDetect(*arguments); };
}

}  // namespace pomona
