#include <cmath>
#include <thread>

#include "core/stopwatch.h"
#include "core/text.h"
#include "image/codecs.h"
#include "video/ffmpeg/converter.h"
#include "video/live_source.h"
#include "video/source_name.h"
#include "video/video.h"

namespace pomona {
namespace {

using Clock = std::chrono::system_clock;

constexpr double kConnectSeconds = 15;
constexpr double kSilenceSeconds = 5;  // after which a stream counts as lost
constexpr double kMaxLagSeconds =
    2;  // behind a camera; a new connection starts at its newest frame

std::chrono::microseconds Microseconds(double seconds) {
  return std::chrono::microseconds(std::llround(seconds * 1e6));
}

// One file, or one connection to a camera.
class Reader : public FrameSource {
 public:
  Reader(const std::string& name, std::stop_token stop)
      : shown_(WithoutSecrets(name)),
        is_url_(IsUrl(name)),
        is_device_(!is_url_ && IsCameraName(name)),
        stop_(std::move(stop)) {
    OpenInput(name);
    const AVCodec* codec = nullptr;
    const int index = av_find_best_stream(input_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0);
    Check(index, "it has no video that can be decoded");
    stream_ = input_->streams[index];
    CheckPixelCount(stream_->codecpar->width, stream_->codecpar->height);
    decoder_ = Own(avcodec_alloc_context3(codec));
    Check(avcodec_parameters_to_context(decoder_.get(), stream_->codecpar), "cannot decode");
    decoder_->pkt_timebase = stream_->time_base;
    decoder_->thread_count = 0;
    if (is_live_) decoder_->thread_type = FF_THREAD_SLICE;  // the other kind holds frames back
    Check(avcodec_open2(decoder_.get(), codec, nullptr), "cannot decode");
  }

  std::optional<Frame> Next() override {
    while (true) {
      const int status = avcodec_receive_frame(decoder_.get(), decoded_.get());
      if (status == 0) {
        const bool is_smeared =
            decoded_->decode_error_flags != 0 || (decoded_->flags & AV_FRAME_FLAG_CORRUPT) != 0;
        if (is_smeared) damage_ = "frames have errors";
        if (is_smeared && is_live_) continue;
        return MakeFrame();
      }
      if (status == AVERROR_EOF) break;
      if (status != AVERROR(EAGAIN)) damage_ = FfmpegMessage(status);
      Feed();
    }
    if (EndedEarly()) damage_ = "it ends early";
    if (!damage_.empty())
      throw Error("{}: damaged ({}); {} could be read", shown_, damage_, Counted(count_, "frame"));
    if (count_ == 0) throw Error("{}: it has no frames", shown_);
    return {};
  }

  bool IsLive() const override { return is_live_; }
  int64_t Length() const override { return stream_->nb_frames; }

 private:
  struct Closer {
    void operator()(AVFormatContext* input) const { avformat_close_input(&input); }
  };

  void Check(int status, std::string_view what) const {
    if (status >= 0) return;
    throw Error("{}: {} ({})", shown_, what,
                status == AVERROR_EXIT ? "no answer" : FfmpegMessage(status));
  }

  static int ShouldGiveUp(void* self) {
    const Reader& reader = *static_cast<Reader*>(self);
    const double limit = reader.count_ == 0 ? kConnectSeconds : kSilenceSeconds;
    return reader.stop_.stop_requested() ||
           ((reader.is_url_ || reader.is_device_) && reader.waiting_.Seconds() > limit);
  }

  void OpenInput(const std::string& name) {
    SilenceFfmpeg();
    AVFormatContext* input = avformat_alloc_context();
    if (input == nullptr) throw std::bad_alloc();
    input->interrupt_callback = {ShouldGiveUp, this};
    AVDictionary* options = nullptr;
    // A file may be a playlist, which must not reach the network, nor a stream the disk.
    av_dict_set(
        &options, "protocol_whitelist",
        is_url_ ? "http,https,rtmp,rtmps,rtp,srt,srtp,tcp,tls,udp,crypto,httpproxy" : "file", 0);
    av_dict_set(&options, "rtsp_flags", "prefer_tcp", 0);  // lost UDP packets smear frames
    av_dict_set(&options, "timestamps", "abs", 0);         // of a V4L2 device
    if (is_url_) av_dict_set(&options, "analyzeduration", "200000", 0);
    if (is_device_) {
      avdevice_register_all();
      input->flags |= AVFMT_FLAG_NONBLOCK;  // or a silent device could never be given up
    }
    const std::string address = is_url_ || is_device_ ? name : "file:" + name;
    const int status = avformat_open_input(
        &input, address.c_str(), is_device_ ? av_find_input_format("v4l2") : nullptr, &options);
    av_dict_free(&options);
    Check(status, "cannot open");
    input_.reset(input);
    if (!is_device_) Check(avformat_find_stream_info(input, nullptr), "cannot read");
    // A server knows a recording's size. A playlist always has one, but only a recording's ends.
    const bool is_recording = IsFormat("hls") || IsFormat("dash")
                                  ? input->duration > 0
                                  : input->pb != nullptr && avio_size(input->pb) > 0;
    is_live_ = is_device_ || (is_url_ && !is_recording);
  }

  bool IsFormat(std::string_view name) const {
    return std::string_view(input_->iformat->name).starts_with(name);
  }

  // To FFmpeg, a file that was cut between two frames simply ends.
  bool EndedEarly() const {
    if (IsFormat("mov")) return packets_ < avformat_index_get_entries_count(stream_);
    // The last frame, or the sound, may last a little longer.
    const double promised =
        IsFormat("avi") ? static_cast<double>(stream_->nb_frames) * av_q2d(stream_->time_base)
                        : static_cast<double>(input_->duration) / AV_TIME_BASE;
    const double interval =
        count_ > 1 ? (last_time_ - first_time_) / static_cast<double>(count_ - 1) : 0;
    return (IsFormat("avi") || IsFormat("matroska")) && count_ > 1 &&
           last_time_ + 2 * interval + 0.5 < promised;
  }

  // Gives the decoder one packet, or tells it that there are no more.
  void Feed() {
    waiting_ = {};
    int status = 0;
    do {
      av_packet_unref(packet_.get());
      status = ShouldGiveUp(this) != 0 ? AVERROR_EXIT : av_read_frame(input_.get(), packet_.get());
      if (status == AVERROR(EAGAIN)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    } while (status == AVERROR(EAGAIN) || (status == 0 && packet_->stream_index != stream_->index));
    if (is_live_) Check(status, "the stream is lost");
    if (status < 0) {
      if (status != AVERROR_EOF) damage_ = FfmpegMessage(status);
      avcodec_send_packet(decoder_.get(), nullptr);
      return;
    }
    // Frames before a camera's first key frame would come out grey.
    if (is_live_ && !is_device_ && packets_ == 0 && (packet_->flags & AV_PKT_FLAG_KEY) == 0 &&
        since_open_.Seconds() < kConnectSeconds)
      return;
    ++packets_;
    if ((packet_->flags & AV_PKT_FLAG_CORRUPT) != 0) damage_ = "a frame is cut short";
    status = avcodec_send_packet(decoder_.get(), packet_.get());
    if (status < 0) damage_ = FfmpegMessage(status);
  }

  Frame MakeFrame() {
    const int64_t stamp = decoded_->best_effort_timestamp;
    last_time_ = stamp != AV_NOPTS_VALUE ? static_cast<double>(stamp) * av_q2d(stream_->time_base)
                                         : static_cast<double>(count_) / 25;
    if (count_ == 0) first_time_ = last_time_;
    Frame frame{{.index = count_++, .seconds = last_time_ - first_time_}};
    if (is_device_) {
      frame.captured = Clock::time_point(Microseconds(last_time_));
    } else if (is_live_) {
      const bool has_clock =
          stamp != AV_NOPTS_VALUE && (input_->iformat->flags & AVFMT_NOTIMESTAMPS) == 0;
      frame.captured = Clock::now() - Microseconds(has_clock ? Lag() : 0);
    }
    frame.pixels = converter_.Convert(*decoded_, *stream_);
    return frame;
  }

  // How much longer this frame took to get here than the quickest one did.
  double Lag() {
    constexpr double kClockError = 0.999;  // so that a camera's slow clock never looks like a lag
    const double delay = kClockError * since_open_.Seconds() - last_time_;
    least_delay_ = std::min(least_delay_, delay);
    if (delay - least_delay_ > kMaxLagSeconds)
      throw Error("{}: its frames come too late, or faster than they can be decoded", shown_);
    return delay - least_delay_;
  }

  std::string shown_;
  bool is_url_;
  bool is_device_;
  bool is_live_ = false;
  std::stop_token stop_;
  Stopwatch waiting_;
  int64_t count_ = 0;  // of frames
  int64_t packets_ = 0;
  double first_time_ = 0;
  double last_time_ = 0;
  double least_delay_ = INFINITY;
  Stopwatch since_open_;
  std::string damage_;
  std::unique_ptr<AVFormatContext, Closer> input_;
  AVStream* stream_ = nullptr;
  Owned<AVCodecContext> decoder_;
  Owned<AVPacket> packet_ = Own(av_packet_alloc());
  Owned<AVFrame> decoded_ = Own(av_frame_alloc());
  Converter converter_;
};

}  // namespace

std::unique_ptr<FrameSource> OpenVideo(const std::string& name) {
  return KeepLive([path = DevicePath(name)](const std::stop_token& stop) {
    return std::make_unique<Reader>(path, stop);
  });
}

}  // namespace pomona
