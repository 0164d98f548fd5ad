#include "harvest/camera_motion.h"

#include <opencv2/imgproc.hpp>

namespace pomona {
namespace {

constexpr int kSmallSide = 128;
constexpr double kMinResponse = 0.12;

// The search tries so many tracks against all spots, and judges by so many.
constexpr size_t kAnchors = 8;
constexpr size_t kJudges = 24;
constexpr float kSearchDoubt = 9;

// Evenly through `tracks`.
std::vector<const Track*> Some(std::span<const Track* const> tracks, size_t most) {
  std::vector<const Track*> chosen(std::min(most, tracks.size()));
  for (size_t index = 0; index < chosen.size(); ++index)
    chosen[index] = tracks[index * tracks.size() / chosen.size()];
  return chosen;
}

struct Verdict {
  float score = 0;
  int fitting = 0;
  int in_view = 0;
};

Verdict Judge(const cv::Vec2f& shift, std::span<const Track* const> judges,
              const Associator& associator) {
  constexpr float kFits = 2;
  Verdict verdict;
  for (const Track* track : judges) {
    if (!associator.Shows(track->Place() + track->Gain() * shift, 0)) continue;
    const float evidence = associator.BestEvidence(track->After({shift}, kSearchDoubt));
    verdict.score += evidence - 1;  // a fruit that should show and does not counts against
    verdict.fitting += evidence > kFits ? 1 : 0;
    ++verdict.in_view;
  }
  return verdict;
}

}  // namespace

std::optional<cv::Vec2f> PictureShift::Measure(const Image& frame) {
  const cv::Mat1f previous = std::exchange(previous_, {});
  if (frame.empty()) return {};
  // Sampling first, and averaging then, reads a small part of a large frame.
  const cv::Size small(kSmallSide, kSmallSide / 2);
  Image sampled;
  cv::Mat1b grey;
  cv::resize(frame, sampled, small * 2, 0, 0, cv::INTER_NEAREST);
  cv::cvtColor(sampled, grey, cv::COLOR_RGB2GRAY);
  cv::resize(grey, grey, small, 0, 0, cv::INTER_AREA);
  if (window_.empty()) cv::createHanningWindow(window_, small, CV_32F);
  grey.convertTo(previous_, CV_32F, 1, -cv::mean(grey)[0]);
  previous_ = previous_.mul(window_);
  if (previous.empty()) return {};
  double response = 0;
  const cv::Point2d shift = cv::phaseCorrelate(previous, previous_, cv::noArray(), &response);
  if (!(response > kMinResponse)) return {};
  return cv::Vec2f(static_cast<float>(shift.x * frame.cols / small.width),
                   static_cast<float>(shift.y * frame.rows / small.height));
}

cv::Vec2f SearchShift(std::span<const Track* const> tracks, std::span<const Spot> spots,
                      const Associator& associator, std::span<const cv::Vec2f> guesses) {
  const std::vector<const Track*> judges = Some(tracks, kJudges);
  const float usual_change = 8 + 0.3F * static_cast<float>(cv::norm(guesses[0]));
  cv::Vec2f best = guesses[0];
  Verdict best_verdict{.score = -std::numeric_limits<float>::infinity()};
  const auto consider = [&](const cv::Vec2f& shift) {
    Verdict verdict = Judge(shift, judges, associator);
    const cv::Vec2f change = (shift - guesses[0]) / usual_change;
    verdict.score -= 2 * std::log1p(change.dot(change));
    if (verdict.score <= best_verdict.score) return;
    best = shift;
    best_verdict = verdict;
  };
  std::ranges::for_each(guesses, consider);
  if (best_verdict.fitting >= 6 && 3 * best_verdict.fitting >= 2 * best_verdict.in_view)
    return best;

  for (const Track* anchor : Some(tracks, kAnchors)) {
    for (const Spot& spot : spots) {
      if (std::abs(spot.side - anchor->Side()) < 0.2F * anchor->Side() + 4)
        consider((spot.place - anchor->Place()) / std::max(anchor->Gain(), 0.1F));
    }
  }
  return best;
}

MotionFit FitMotion(std::span<const Track* const> tracks, std::span<const Spot> spots,
                    std::span<const Link> links, const MotionFit& start) {
  using Vector = cv::Vec6d;  // shift, zoom, turn, roll
  // Beside travel, the other parts are small unless many fruit say otherwise.
  const double shift_precision = 1 / (start.doubt + 1e-3);
  cv::Matx66d normal =
      cv::Matx66d::diag({shift_precision, shift_precision, 1 / 1e-5, 1 / 2.0, 1 / 2.0, 1 / 1e-5});
  const Motion& old = start.motion;
  Vector pull = normal * Vector(0, 0, -old.zoom, -old.turn[0], -old.turn[1], -old.roll);
  for (const Link& link : links) {
    const Track& track = *tracks[link.track];
    const Spot& spot = spots[link.spot];
    const Forecast forecast = track.After(old, 0);
    const cv::Vec2d miss = spot.place - forecast.place;
    cv::Matx22d precision =
        (cv::Matx22d(forecast.covariance) + cv::Matx22d::eye() * double{spot.variance}).inv();
    precision *= 1 / (1 + miss.dot(precision * miss) / 9);  // wrong links count for little
    const double gain = track.Gain();
    const cv::Vec2d at = track.Place();
    const cv::Matx<double, 2, 6> slope(gain, 0, gain * at[0], 1, 0, -at[1],  //
                                       0, gain, gain * at[1], 0, 1, at[0]);
    normal += slope.t() * precision * slope;
    pull += slope.t() * (precision * miss);
  }
  const cv::Matx66d covariance = normal.inv(cv::DECOMP_CHOLESKY);
  const cv::Vec6f change = covariance * pull;
  // Of shift and turn together: where all gains are alike, neither is known alone.
  const double doubt = covariance(0, 0) + 2 * covariance(0, 3) + covariance(3, 3);
  return {{old.shift + cv::Vec2f(change[0], change[1]), old.zoom + change[2],
           old.turn + cv::Vec2f(change[3], change[4]), old.roll + change[5]},
          static_cast<float>(doubt)};
}

}  // namespace pomona
