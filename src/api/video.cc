#include "pomona/video.h"

#include "image/views.h"
#include "video/video.h"

namespace pomona {

struct Video::State {
  std::unique_ptr<FrameSource> frames;
};

Video::Video(const std::string& source) : state_(new State{OpenFrames(source)}) {}
Video::~Video() = default;
Video::Video(Video&&) noexcept = default;
Video& Video::operator=(Video&&) noexcept = default;

std::optional<VideoFrame> Video::Next() {
  const std::optional<Frame> frame = state_->frames->Next();
  if (!frame) return {};
  return VideoFrame{FrameInfo(*frame), Owning(frame->pixels)};
}

}  // namespace pomona
