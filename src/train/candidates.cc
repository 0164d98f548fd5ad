#include "train/candidates.h"

#include <cmath>
#include <unordered_set>

namespace pomona {
namespace {

// A level takes fruit of these sides, in its cells. Neighbouring levels overlap, so that no size is
// left to two that each doubt it.
constexpr float kMinSide = 5;
constexpr float kMaxSide = 14;

struct Claim {
  float distance;  // from the label's centre, where its edge is at 1
  int group;
  Candidate cell;
};

// `box` is in cells, and `first_row` is that of the picture's first cell.
void AddClaims(const Box& box, const HeadLevel& level, cv::Size map, int64_t first_row, int group,
               std::vector<Claim>& claims) {
  // A fruit smaller than a cell still has the cells around it.
  const float half_width = std::max(box.Width() / 2, 1.F);
  const float half_height = std::max(box.Height() / 2, 1.F);
  const auto reach = static_cast<int>(level.Reach()) - 1;
  const cv::Point home(static_cast<int>(box.CentreX()), static_cast<int>(box.CentreY()));
  const cv::Rect near =
      cv::Rect(home.x - reach, home.y - reach, 2 * reach + 1, 2 * reach + 1) & cv::Rect({}, map);
  for (int y = near.y; y < near.br().y; ++y) {
    for (int x = near.x; x < near.br().x; ++x) {
      const Box own = box.Shifted(-0.5F - static_cast<float>(x), -0.5F - static_cast<float>(y));
      const float distance = std::hypot(own.CentreX() / half_width, own.CentreY() / half_height);
      if (distance < 1) claims.push_back({distance, group, {first_row + y * map.width + x, own}});
    }
  }
}

}  // namespace

std::vector<CandidateGroup> FindCandidates(std::span<const std::vector<Label>> labels,
                                           std::span<const HeadLevel> head, cv::Size picture) {
  std::vector<CandidateGroup> groups;
  std::vector<Claim> claims;
  int64_t first_row = 0;
  for (const HeadLevel& level : head) {
    const cv::Size map = picture / level.stride;
    const float cells_a_pixel = 1 / static_cast<float>(level.stride);
    for (const std::vector<Label>& in_picture : labels) {
      for (const Label& label : in_picture) {
        const Box box = label.box.Scaled(cells_a_pixel, cells_a_pixel);
        const float side = std::sqrt(box.Area());
        if ((side < kMinSide && &level != &head.front()) ||
            (side > kMaxSide && &level != &head.back()))
          continue;
        AddClaims(box, level, map, first_row, static_cast<int>(groups.size()), claims);
        groups.push_back({{}, label.class_id});
      }
      first_row += map.area();
    }
  }

  std::ranges::stable_sort(claims, {}, &Claim::distance);
  std::unordered_set<int64_t> taken;
  for (const Claim& claim : claims) {
    std::vector<Candidate>& cells = groups[claim.group].cells;
    if (cells.size() < kMaxCandidates && taken.insert(claim.cell.row).second)
      cells.push_back(claim.cell);
  }
  std::erase_if(groups, [](const CandidateGroup& group) { return group.cells.empty(); });
  return groups;
}

}  // namespace pomona
