#include "harvest/association.h"

#include <algorithm>
#include <cmath>

namespace pomona {

Associator::Associator(std::span<const Spot> spots, cv::Size frame)
    : spots_(spots),
      frame_(frame),
      // Most spots belong to some track, and only the others compete by chance.
      density_((1 + 0.25F * static_cast<float>(spots.size())) / frame_.area()) {
  for (int index = 0; index < std::ssize(spots); ++index)
    by_x_.emplace_back(spots[index].place[0], index);
  std::ranges::sort(by_x_);
}

template <typename Visitor>
void Associator::ForEachNear(const Forecast& forecast, const Visitor& visit) const {
  const float reach = forecast.Reach();
  for (auto at = std::ranges::lower_bound(by_x_, std::pair(forecast.place[0] - reach, 0));
       at != by_x_.end() && at->first < forecast.place[0] + reach; ++at) {
    const Spot& spot = spots_[at->second];
    if (std::abs(spot.place[1] - forecast.place[1]) > reach) continue;
    const float evidence = forecast.Evidence(spot, density_);
    if (evidence > 0) visit(at->second, evidence);
  }
}

std::vector<Link> Associator::Links(std::span<const Forecast> forecasts,
                                    std::span<const float> bonus) const {
  std::vector<Link> links;
  for (int track = 0; track < std::ssize(forecasts); ++track) {
    ForEachNear(forecasts[track], [&](int spot, float evidence) {
      links.push_back({track, spot, evidence + bonus[track]});
    });
  }
  std::ranges::stable_sort(links, std::greater(), &Link::evidence);
  std::vector<bool> track_taken(forecasts.size());
  std::vector<bool> spot_taken(spots_.size());
  std::vector<Link> kept;
  for (const Link& link : links) {
    if (track_taken[link.track] || spot_taken[link.spot]) continue;
    track_taken[link.track] = spot_taken[link.spot] = true;
    kept.push_back(link);
  }
  return kept;
}

float Associator::BestEvidence(const Forecast& forecast) const {
  float best = 0;
  ForEachNear(forecast, [&](int /*spot*/, float evidence) { best = std::max(best, evidence); });
  return best;
}

bool Associator::Shows(const cv::Vec2f& place, float margin) const {
  return std::abs(place[0]) < frame_.width / 2 + margin &&
         std::abs(place[1]) < frame_.height / 2 + margin;
}

}  // namespace pomona
