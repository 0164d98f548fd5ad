#include <cmath>
#include <thread>

#include "core/stopwatch.h"
#include "core/text.h"
#include "image/codecs.h"
#include "image/orientation.h"
#include "video/ffmpeg/ffmpeg.h"
#include "video/live_source.h"
#include "video/source_name.h"
#include "video/video.h"

namespace pomona {
namespace {

using Clock = std::chrono::system_clock;

constexpr double kConnectSeconds = 15;
constexpr double kSilenceSeconds = 5;  // after which a stream counts as lost

// As an EXIF tag. Phones store upright video on its side.
int OrientationOf(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  const AVPacketSideData* side =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  const void* data = side == nullptr ? nullptr : side->data;
#else
  const void* data = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
  if (data == nullptr) return 1;
  // A stored (x, y) is shown at (m0 x + m3 y, m1 x + m4 y).
  const auto* m = static_cast<const int32_t*>(data);
  if (std::llabs(m[0]) >= std::llabs(m[1]))
    return m[0] > 0 ? (m[4] > 0 ? 1 : 4) : (m[4] > 0 ? 2 : 3);
  return m[1] > 0 ? (m[3] > 0 ? 5 : 6) : (m[3] > 0 ? 8 : 7);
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
      if (status == 0) return Convert();
      if (status == AVERROR_EOF) break;
      if (status != AVERROR(EAGAIN)) damage_ = FfmpegMessage(status);
      Feed();
    }
    if (!is_live_ && packets_ < promised_packets_) damage_ = "it ends early";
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
    const bool can_seek = input->pb != nullptr && (input->pb->seekable & AVIO_SEEKABLE_NORMAL) != 0;
    const bool has_length = input->nb_streams > 0 && input->streams[0]->nb_frames > 0;
    is_live_ = is_device_ || (is_url_ && !can_seek && !has_length);
    if (is_live_) input->flags |= AVFMT_FLAG_NOBUFFER;
    if (!is_device_) Check(avformat_find_stream_info(input, nullptr), "cannot read");
  }

  // Gives the decoder one packet, or tells it that there are no more.
  void Feed() {
    if (promised_packets_ < 0) {
      // AVI's header also counts frames that were left out on purpose, but an index is exact.
      const bool is_mp4 = std::string_view(input_->iformat->name).starts_with("mov");
      promised_packets_ = is_mp4 ? avformat_index_get_entries_count(stream_) : 0;
    }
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
    ++packets_;
    arrived_ = Clock::now();
    if ((packet_->flags & AV_PKT_FLAG_CORRUPT) != 0) damage_ = "a frame is cut short";
    status = avcodec_send_packet(decoder_.get(), packet_.get());
    if (status < 0) damage_ = FfmpegMessage(status);
  }

  Frame Convert() {
    const AVFrame& from = *decoded_;
    if (from.decode_error_flags != 0) damage_ = "frames have errors";
    CheckPixelCount(from.width, from.height);
    converter_.reset(sws_getCachedContext(
        converter_.release(), from.width, from.height, static_cast<AVPixelFormat>(from.format),
        from.width, from.height, AV_PIX_FMT_RGB24, SWS_BILINEAR, nullptr, nullptr, nullptr));
    if (!converter_) throw Error("{}: its pixel format is not supported", shown_);
    // The wrong matrix or range would shift the colours that tell ripe from unripe.
    const int* matrix = sws_getCoefficients(from.colorspace);
    sws_setColorspaceDetails(converter_.get(), matrix, from.color_range == AVCOL_RANGE_JPEG, matrix,
                             1, 0, 1 << 16, 1 << 16);
    // The converter writes whole vectors, past the end of a row.
    Image pixels =
        Image(from.height + 1, FFALIGN(from.width, 64))(cv::Rect(0, 0, from.width, from.height));
    const auto pitch = static_cast<int>(pixels.step);
    sws_scale(converter_.get(), from.data, from.linesize, 0, from.height, &pixels.data, &pitch);

    Frame frame{TurnUpright(pixels, OrientationOf(*stream_)), count_++};
    const bool has_time = from.best_effort_timestamp != AV_NOPTS_VALUE;
    const double time =
        has_time ? static_cast<double>(from.best_effort_timestamp) * av_q2d(stream_->time_base)
                 : static_cast<double>(frame.index) / 25;
    if (frame.index == 0) first_time_ = time;
    frame.seconds = time - first_time_;
    if (is_live_)
      frame.captured = is_device_
                           ? Clock::time_point(std::chrono::microseconds(std::llround(time * 1e6)))
                           : arrived_;
    return frame;
  }

  std::string shown_;
  bool is_url_;
  bool is_device_;
  bool is_live_ = false;
  std::stop_token stop_;
  Stopwatch waiting_;
  int64_t count_ = 0;  // of frames
  int64_t packets_ = 0;
  int64_t promised_packets_ = -1;
  double first_time_ = 0;
  Clock::time_point arrived_;
  std::string damage_;
  std::unique_ptr<AVFormatContext, Closer> input_;
  AVStream* stream_ = nullptr;
  Owned<AVCodecContext> decoder_;
  Owned<AVPacket> packet_ = Own(av_packet_alloc());
  Owned<AVFrame> decoded_ = Own(av_frame_alloc());
  Owned<SwsContext> converter_;
};

}  // namespace

std::unique_ptr<FrameSource> OpenVideo(const std::string& name) {
  return KeepLive([path = DevicePath(name)](const std::stop_token& stop) {
    return std::make_unique<Reader>(path, stop);
  });
}

}  // namespace pomona
