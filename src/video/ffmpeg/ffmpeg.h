#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavdevice/avdevice.h>
#include <libavformat/avformat.h>
#include <libavutil/display.h>
#include <libavutil/opt.h>
#include <libswscale/swscale.h>
}

#include <array>
#include <memory>
#include <new>
#include <string>

#include "core/error.h"

namespace pomona {

struct FfmpegDeleter {
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* converter) const { sws_freeContext(converter); }
};

template <typename Object>
using Owned = std::unique_ptr<Object, FfmpegDeleter>;

template <typename Object>
Owned<Object> Own(Object* made) {
  if (made == nullptr) throw std::bad_alloc();
  return Owned<Object>(made);
}

inline std::string FfmpegMessage(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return text.data();
}

// Its log would show URLs with their passwords.
inline void SilenceFfmpeg() { av_log_set_level(AV_LOG_QUIET); }

}  // namespace pomona
