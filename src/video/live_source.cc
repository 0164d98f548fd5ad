#include "video/live_source.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "core/stopwatch.h"

namespace pomona {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatience = 2s;
constexpr auto kRetryPause = 500ms;

class LiveSource : public FrameSource {
 public:
  LiveSource(Connector connect, std::unique_ptr<FrameSource> first, std::stop_source stop)
      : connect_(std::move(connect)),
        connection_(std::move(first)),
        stop_(std::move(stop)),
        reader_([this] { Read(); }) {}
  ~LiveSource() override { stop_.request_stop(); }

  std::optional<Frame> Next() override {
    std::unique_lock lock(mutex_);
    // What came just before the camera was lost may be old by now.
    if (newest_ && since_start_.Seconds() - newest_->seconds > kPatience.count()) newest_.reset();
    if (!changed_.wait_for(lock, kPatience, [&] { return newest_.has_value(); }))
      return Frame{{.index = received_, .seconds = since_start_.Seconds(), .trouble = trouble_}};
    newest_->dropped = newest_->index - std::exchange(last_given_, newest_->index) - 1;
    return std::exchange(newest_, {});
  }

  bool IsLive() const override { return true; }

 private:
  void Read() {
    const std::stop_token stop = stop_.get_token();
    while (!stop.stop_requested()) {
      std::string trouble = "the stream has ended";
      try {
        if (!connection_) connection_ = connect_(stop);
        for (std::optional<Frame> frame; !stop.stop_requested() && (frame = connection_->Next());)
          Offer(std::move(*frame));
      } catch (const std::exception& error) {
        trouble = error.what();
      }
      connection_.reset();
      std::unique_lock lock(mutex_);
      trouble_ = trouble;
      changed_.wait_for(lock, stop, kRetryPause, [] { return false; });
    }
  }

  void Offer(Frame frame) {
    const std::scoped_lock lock(mutex_);
    if (received_ == 0) since_start_ = {};
    frame.index = received_++;
    frame.seconds = since_start_.Seconds();
    newest_ = std::move(frame);
    trouble_ = kSilent;
    changed_.notify_all();
  }

  static constexpr const char* kSilent = "no frame has come";

  Connector connect_;
  std::unique_ptr<FrameSource> connection_;
  std::stop_source stop_;
  std::mutex mutex_;  // guards the next six
  std::condition_variable_any changed_;
  std::optional<Frame> newest_;
  std::string trouble_ = kSilent;
  int64_t received_ = 0;
  int64_t last_given_ = -1;
  Stopwatch since_start_;
  std::jthread reader_;  // last, so that it ends first
};

}  // namespace

std::unique_ptr<FrameSource> KeepLive(Connector connect) {
  std::stop_source stop;
  std::unique_ptr<FrameSource> first = connect(stop.get_token());
  if (!first->IsLive()) return first;
  return std::make_unique<LiveSource>(std::move(connect), std::move(first), std::move(stop));
}

}  // namespace pomona
