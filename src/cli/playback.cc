#include "cli/playback.h"

#include <future>

#include "cli/console.h"
#include "cli/stop_request.h"
#include "core/error.h"
#include "core/text.h"
#include "video/video.h"

namespace pomona {

void Playback::AddTo(CLI::App& command) {
  command.add_flag("--show", show, "Show video in a window; Q closes it");
  command.add_option("--frames", max_frames, "Stop a video or camera after this many frames")
      ->check(CLI::PositiveNumber);
}

Ending Playback::Play(const std::string& source, const fs::path& video,
                      const std::function<void(Frame&, bool)>& visit) const {
  const auto frames = OpenFrames(source);
  const auto window = show ? LoadVideoModule().open_window(WithoutSecrets(source)) : nullptr;
  const auto file = video.empty() ? nullptr : LoadVideoModule().create_video_file(video);
  // A recording is read ahead. A camera is not, or its frame would age while it waited.
  const auto fetch = [&] {
    return std::async(frames->IsLive() ? std::launch::deferred : std::launch::async,
                      &FrameSource::Next, frames.get());
  };
  const StopRequest stop;
  ProgressBar progress;
  bool goes_on = true;
  int64_t count = 0;
  std::exception_ptr damage;
  for (auto next = fetch(); goes_on && (max_frames == 0 || count < max_frames);) {
    std::optional<Frame> frame;
    try {
      frame = next.get();
    } catch (const Error&) {
      damage = std::current_exception();  // what came before it is still saved
    }
    if (!frame) break;
    next = fetch();
    visit(*frame, window || file);
    if (frame->pixels.empty()) {
      PrintWarning("no camera: " + frame->trouble);
    } else {
      ++count;
      if (file) file->Put(frame->pixels, frame->seconds);
    }
    goes_on = (!window || window->Put(frame->pixels, frame->seconds)) && !StopRequest::HasCome();
    if (frames->Length() >= count && count > 0)
      progress.Update(static_cast<double>(count) / static_cast<double>(frames->Length()),
                      Counted(count, "frame"));
  }
  if (file) file->Finish();
  if (damage) std::rethrow_exception(damage);
  if (!goes_on && !frames->IsLive())
    PrintError(WithoutSecrets(source) + ": stopped before its end");
  return goes_on ? Ending::kWhole : (frames->IsLive() ? Ending::kCameraStopped : Ending::kCutShort);
}

}  // namespace pomona
