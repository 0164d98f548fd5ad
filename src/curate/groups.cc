#include "curate/groups.h"

#include <map>
#include <regex>
#include <set>
#include <unordered_map>

#include "core/text.h"

namespace pomona {
namespace {

// Empty if `stem` is not a copy's.
std::string OriginalOfCopy(const std::string& stem) {
  if (const size_t mark = stem.find(kCopyMark); mark != std::string::npos)
    return stem.substr(0, mark);
  const size_t mark = stem.find(".rf.");
  return mark == std::string::npos ? "" : stem.substr(0, std::min(mark, stem.rfind('_', mark)));
}

// Empty if `stem` is not a tile's. A longer number than these is a camera's count or a time of day.
std::string PhotoOfTile(const std::string& stem) {
  static const std::regex kTile(
      R"((.+?)(?:[_-](?:tile|crop|patch)_?\d{1,5}(?:_\d{1,5})?|_[xr]\d{1,5}_[yc]\d{1,5}|_\d{1,3}))");
  static const std::regex kCounted(
      "(img|image|dsc|dji|pic|picture|photo|frame|sample|train|val|valid|test)s?");
  std::smatch match;
  if (!std::regex_match(stem, match, kTile) || std::regex_match(LowerCase(match[1]), kCounted))
    return {};
  return match[1];
}

}  // namespace

void Groups::Join(int a, int b) {
  const auto [first, second] = std::minmax({FirstOf(a), FirstOf(b)});
  parents_[second] = first;
}

void Groups::JoinByKey(std::span<const std::string> keys) {
  std::unordered_map<std::string_view, int> first_with;
  for (int photo = 0; photo < std::ssize(keys); ++photo) {
    if (!keys[photo].empty()) Join(first_with.try_emplace(keys[photo], photo).first->second, photo);
  }
}

int Groups::FirstOf(int photo) {
  while (parents_[photo] != photo) photo = parents_[photo] = parents_[parents_[photo]];
  return photo;
}

std::vector<std::vector<int>> Groups::List() {
  std::vector<std::vector<int>> members(parents_.size());
  for (int photo = 0; photo < std::ssize(parents_); ++photo)
    members[FirstOf(photo)].push_back(photo);
  std::erase(members, std::vector<int>{});
  return members;
}

std::vector<std::string> SourceNames(std::span<const Sample> samples, bool with_tiles) {
  std::vector<std::string> stems;  // of the originals
  std::vector<std::string> tiled;
  std::set<std::string> sources;  // that some other sample's name points to
  std::map<std::string, std::set<std::string>> tiles;
  for (const Sample& sample : samples) {
    const std::string original = OriginalOfCopy(sample.image.stem());
    stems.push_back(original.empty() ? sample.image.stem().string() : original);
    sources.insert(original);
    if (!tiled.emplace_back(with_tiles ? PhotoOfTile(stems.back()) : "").empty())
      tiles[tiled.back()].insert(stems.back());
  }
  // pear_1 to pear_500 are no tiles. A word with no number of its own counts only among many
  // others.
  const auto is_tiled = [&](const std::string& name) {
    const bool has_number = name.find_first_of("0123456789") != std::string::npos;
    return !name.empty() && tiles.size() >= (has_number ? 2 : 4) && tiles[name].size() <= 400;
  };
  for (size_t index = 0; index < samples.size(); ++index) {
    if (is_tiled(tiled[index])) sources.insert(stems[index] = tiled[index]);
  }
  // Namesakes in two folders, such as row1/IMG_1 and row2/IMG_1, are strangers.
  for (size_t index = 0; index < samples.size(); ++index) {
    if (!sources.contains(stems[index])) stems[index] = samples[index].image;
  }
  return stems;
}

}  // namespace pomona
