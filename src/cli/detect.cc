#include "cli/detect.h"

#include <fmt/ranges.h>
#include <malloc.h>

#include <map>

#include "cli/console.h"
#include "cli/stop_request.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/run_folder.h"
#include "core/text.h"
#include "detect/batch.h"
#include "detect/result_files.h"
#include "image/annotate.h"
#include "image/image_file.h"
#include "interchange/load_model.h"
#include "video/source_name.h"

namespace pomona {
namespace {

ResultFormats FormatsOf(const DetectArguments& arguments) {
  const auto asked = [&](std::string_view format) {
    return std::ranges::contains(arguments.save, format);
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
  const std::string frame =
      result.frame == nullptr ? "" : fmt::format(" frame {}", result.frame->index);
  return fmt::format("{}{}: {}\n", result.photo.source.string(), frame, fmt::join(parts, ", "));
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

class DetectRun {
 public:
  DetectRun(const DetectArguments& arguments, Model model)
      : arguments_(arguments),
        model_(std::move(model)),
        pipeline_(model_, arguments.detector.OptionsFor(model_)),
        scale_is_settled_(arguments.detector.options.tile ||
                          arguments.detector.options.input_size) {
    model_.weights.clear();  // the pipeline has them in its own form
    malloc_trim(0);
    // With --json alone, the program is a filter and leaves nothing behind.
    if (!arguments.json || !arguments.out.empty() || !arguments.save.empty() ||
        arguments.save_scores) {
      folder_ = CreateRunFolder(arguments.out, "detect");
      files_.emplace(folder_, FormatsOf(arguments), model_.class_names);
    }
  }

  void DetectInPhotos(const std::vector<ListedPhoto>& photos) {
    const int count = static_cast<int>(photos.size());
    ProgressBar progress;
    const StopRequest stop;
    RunBatch(pipeline_, count, arguments_.threads, [&](int index, Runner& runner) -> Report {
      if (StopRequest::HasCome()) throw Error("stopped before the last photo");
      Photo photo;
      Image canvas;
      try {
        const fs::path& source = photos[index].source;
        photo = ReadPhoto(source, pipeline_.DecodeSide());
        // The fruit must not depend on what is saved, so a full picture is decoded apart.
        if (Draws()) canvas = photo.pixels.size() == photo.size ? photo.pixels : ReadImage(source);
      } catch (const Error& error) {
        return [this, error] { Fail(error); };
      }
      PhotoResult result{photos[index], photo.size, pipeline_.Detect(photo, runner)};
      if (files_) files_->WritePhotoFiles(result, canvas);
      return [&, index, result = std::move(result)] {
        Publish(result);
        progress.Update((index + 1.0) / count, Counted(++photos_done_, "photo"));
      };
    });
  }

  // False if the user stopped it.
  bool DetectInVideo(const ListedPhoto& video) try {
    const std::unique_ptr<Runner> runner = pipeline_.MakeRunner(arguments_.threads);
    const ListedPhoto shown{WithoutSecrets(video.source.string()), video.name};
    const fs::path out = Draws() ? files_->VideoPath(video) : "";
    const Ending ending =
        arguments_.playback.Play(video.source, out, [&](Frame& frame, bool draws) {
          PhotoResult result{shown, frame.pixels.size(), {}, &frame};
          if (!frame.pixels.empty()) {
            result.fruits = pipeline_.Detect(frame.pixels, *runner);
            if (files_) files_->WritePhotoFiles(result, frame.pixels);
            if (draws) Annotate(frame.pixels, result.fruits, model_.class_names, text_);
            ++frames_done_;
          }
          Publish(result);
        });
    has_failed_ |= ending == Ending::kCutShort;
    return ending == Ending::kWhole;
  } catch (const Error& error) {
    Fail(error);
    return true;
  }

  // Whether all went well.
  bool Finish() const {
    std::vector<std::string> done;
    if (photos_done_ > 0 || frames_done_ == 0) done.push_back(Counted(photos_done_, "photo"));
    if (frames_done_ > 0) done.push_back(Counted(frames_done_, "frame"));
    if (files_)
      PrintNote(
          fmt::format("Results for {} are in {}", fmt::join(done, " and "), folder_.string()));
    return !has_failed_;
  }

 private:
  bool Draws() const { return files_ && files_->DrawsPictures(); }

  void Publish(const PhotoResult& result) {
    if (!scale_is_settled_) scale_is_settled_ = WarnOfShrinking(model_, result);
    if (files_) files_->AppendRecords(result);
    if (arguments_.json) {
      PrintResult(JsonLine(result, model_.class_names));
    } else if (!result.size.empty()) {
      PrintResult(Tally(result, model_.class_names));
    }
  }

  void Fail(const Error& error) {
    PrintError(error.what());
    has_failed_ = true;
  }

  const DetectArguments& arguments_;
  Model model_;
  Pipeline pipeline_;
  fs::path folder_;
  std::optional<ResultFiles> files_;
  TextRenderer text_;
  bool scale_is_settled_;
  bool has_failed_ = false;
  int photos_done_ = 0;
  int64_t frames_done_ = 0;
};

}  // namespace

int RunDetect(const DetectArguments& arguments) {
  Model model = LoadModel(arguments.detector.model);
  const PhotoList list =
      ListPhotos(std::vector<fs::path>(arguments.sources.begin(), arguments.sources.end()),
                 arguments.sequences);
  std::ranges::for_each(list.failures, PrintError);
  if (list.photos.empty()) return kFailure;
  std::vector<ListedPhoto> photos;
  std::vector<ListedPhoto> videos;
  for (const ListedPhoto& entry : list.photos)
    (IsVideoName(entry.source) || fs::is_directory(entry.source) ? videos : photos)
        .push_back(entry);
  if (videos.empty() && (arguments.playback.show || arguments.playback.max_frames > 0))
    throw UsageError("--show and --frames are for videos, cameras and --sequence");

  const auto is_device = [](const ListedPhoto& video) { return IsCameraName(video.source); };
  if (arguments.playback.max_frames == 0 && videos.size() > 1 &&
      std::any_of(videos.begin(), videos.end() - 1, is_device))
    throw UsageError(
        "a camera or stream never ends, so it must come last; run one command for each, or give "
        "--frames");

  DetectRun run(arguments, std::move(model));
  if (!photos.empty()) run.DetectInPhotos(photos);
  for (const ListedPhoto& video : videos) {
    if (!run.DetectInVideo(video)) break;
  }
  return run.Finish() && list.failures.empty() ? kSuccess : kFailure;
}

Action DefineDetect(CLI::App& command) {
  const auto arguments = std::make_shared<DetectArguments>();
  command
      .add_option("sources", arguments->sources,
                  "Photos, folders to search for them, videos, cameras such as 0, and URLs")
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
  command.add_flag("--sequence", arguments->sequences, "Take each folder as the frames of a video");
  arguments->playback.AddTo(command);
  AddThreadsOption(command, arguments->threads);
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunDetect(*arguments); };
}

}  // namespace pomona
