#include "video/ffmpeg/converter.h"

#include "core/arithmetic.h"
#include "image/codecs.h"
#include "image/orientation.h"

namespace pomona {
namespace {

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

int ShownWidth(const AVFrame& frame, const AVStream& stream) {
  const AVRational shape =
      stream.sample_aspect_ratio.num > 0 ? stream.sample_aspect_ratio : frame.sample_aspect_ratio;
  if (shape.num <= 0 || shape.den <= 0) return frame.width;
  return std::max(1, RoundToInt(frame.width * std::clamp(av_q2d(shape), 0.25, 4.0)));
}

}  // namespace

Image Converter::Convert(const AVFrame& frame, const AVStream& stream) {
  const int width = ShownWidth(frame, stream);
  CheckPixelCount(width, frame.height);
  scaler_.reset(sws_getCachedContext(scaler_.release(), frame.width, frame.height,
                                     static_cast<AVPixelFormat>(frame.format), width, frame.height,
                                     AV_PIX_FMT_RGB24, SWS_BILINEAR, nullptr, nullptr, nullptr));
  if (!scaler_) throw Error("the video's pixel format is not supported");
  // The wrong matrix or range would shift the colours that tell ripe from unripe.
  const int* matrix = sws_getCoefficients(frame.colorspace);
  sws_setColorspaceDetails(scaler_.get(), matrix, frame.color_range == AVCOL_RANGE_JPEG, matrix, 1,
                           0, 1 << 16, 1 << 16);
  // The scaler writes whole vectors, past the end of a row.
  const Image pixels =
      Image(frame.height + 1, FFALIGN(width, 64))(cv::Rect(0, 0, width, frame.height));
  const std::array<uint8_t*, 4> planes{pixels.data};
  const std::array<int, 4> pitches{static_cast<int>(pixels.step)};
  sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, planes.data(),
            pitches.data());
  return TurnUpright(pixels, OrientationOf(stream));
}

}  // namespace pomona
