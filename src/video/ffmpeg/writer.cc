#include <cmath>

#include "video/ffmpeg/ffmpeg.h"
#include "video/video.h"

namespace pomona {
namespace {

constexpr AVRational kTick{1, 90000};

class Writer : public FrameSink {
 public:
  explicit Writer(fs::path file) : file_(std::move(file)) { SilenceFfmpeg(); }

  bool Put(const Image& pixels, double seconds) override {
    if (!output_) Open(pixels.size());
    Check(av_frame_make_writable(frame_.get()));
    converter_.reset(sws_getCachedContext(
        converter_.release(), pixels.cols, pixels.rows, AV_PIX_FMT_RGB24, frame_->width,
        frame_->height, AV_PIX_FMT_YUV420P, SWS_BILINEAR, nullptr, nullptr, nullptr));
    if (!converter_) Check(AVERROR(EINVAL));
    const std::array<const uint8_t*, 4> planes{pixels.data};
    const std::array<int, 4> pitches{static_cast<int>(pixels.step)};
    sws_scale(converter_.get(), planes.data(), pitches.data(), 0, pixels.rows, frame_->data,
              frame_->linesize);
    const int64_t time = std::max<int64_t>(last_time_ + 1, std::llround(seconds * kTick.den));
    if (last_time_ >= 0) interval_ = time - last_time_;
    frame_->pts = last_time_ = time;
    Encode(frame_.get());
    return true;
  }

  void Finish() override {
    if (!output_) return;
    Encode(nullptr);
    Check(av_write_trailer(output_.get()));
    Check(avio_closep(&output_->pb));
    output_.reset();
  }

 private:
  struct Closer {
    void operator()(AVFormatContext* output) const {
      avio_closep(&output->pb);
      avformat_free_context(output);
    }
  };

  void Check(int status) const {
    if (status < 0) throw Error("{}: cannot write: {}", file_.string(), FfmpegMessage(status));
  }

  void Open(cv::Size size) {
    const AVCodec* codec = avcodec_find_encoder(AV_CODEC_ID_H264);
    if (codec == nullptr) Check(AVERROR_ENCODER_NOT_FOUND);
    encoder_ = Own(avcodec_alloc_context3(codec));
    frame_->width = encoder_->width = FFALIGN(size.width, 2);
    frame_->height = encoder_->height = FFALIGN(size.height, 2);
    frame_->format = encoder_->pix_fmt = AV_PIX_FMT_YUV420P;
    encoder_->colorspace = AVCOL_SPC_BT470BG;  // as the converter makes it
    encoder_->time_base = kTick;
    encoder_->framerate = {30, 1};  // a hint for its rate control
    encoder_->gop_size = 60;
    encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    av_opt_set(encoder_->priv_data, "preset", "ultrafast", 0);
    Check(avcodec_open2(encoder_.get(), codec, nullptr));
    Check(av_frame_get_buffer(frame_.get(), 0));

    AVFormatContext* output = nullptr;
    Check(avformat_alloc_output_context2(&output, nullptr, "mp4", nullptr));
    output_.reset(output);
    AVStream* stream = avformat_new_stream(output, nullptr);
    if (stream == nullptr) throw std::bad_alloc();
    stream->time_base = kTick;
    Check(avcodec_parameters_from_context(stream->codecpar, encoder_.get()));
    // In fragments, so that what was written plays even if the robot loses power.
    Check(av_opt_set(output->priv_data, "movflags", "frag_keyframe+empty_moov", 0));
    fs::create_directories(FullPath(file_).parent_path());
    Check(avio_open(&output->pb, ("file:" + file_.string()).c_str(), AVIO_FLAG_WRITE));
    Check(avformat_write_header(output, nullptr));
  }

  void Encode(const AVFrame* frame) {
    Check(avcodec_send_frame(encoder_.get(), frame));
    while (true) {
      const int status = avcodec_receive_packet(encoder_.get(), packet_.get());
      if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) return;
      Check(status);
      packet_->duration = interval_;
      av_packet_rescale_ts(packet_.get(), kTick, output_->streams[0]->time_base);
      Check(av_interleaved_write_frame(output_.get(), packet_.get()));
    }
  }

  fs::path file_;
  int64_t last_time_ = -1;
  int64_t interval_ = kTick.den / 30;
  std::unique_ptr<AVFormatContext, Closer> output_;
  Owned<AVCodecContext> encoder_;
  Owned<AVFrame> frame_ = Own(av_frame_alloc());
  Owned<AVPacket> packet_ = Own(av_packet_alloc());
  Owned<SwsContext> converter_;
};

}  // namespace

std::unique_ptr<FrameSink> CreateVideoFile(const fs::path& file) {
  return std::make_unique<Writer>(file);
}

}  // namespace pomona
