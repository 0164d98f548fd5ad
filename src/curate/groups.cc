#include "curate/groups.h"

#include <map>
#include <regex>
#include <set>
#include <unordered_map>

namespace pomona {
namespace {

// Empty if `stem` is not a copy's.
std::string OriginalOfCopy(const std::string& stem) {
  if (const size_t mark = stem.find(kCopyMark); mark != std::string::npos)
    return stem.substr(0, mark);
  const size_t mark = stem.find(".rf.");
  return mark == std::string::npos ? "" : stem.substr(0, std::min(mark, stem.rfind('_', mark)));
}

// What follows a photo's name in its tiles' names, the most telling first.
struct TilePattern {
  std::regex expression;
  // How many tiled photos it takes to believe in it, if their names have such a number as a camera
  // gives, or any digit, or none. pear_1 and apple_1 are no tiles.
  size_t photos_with_counter = 1;
  size_t photos_with_digit = 1;
  size_t photos_without = 1;
};

std::vector<TilePattern> TilePatterns() {
  return {
      {std::regex(
          R"((.+?)(?:[_-](?:tile|crop|patch)_?\d{1,5}(?:_\d{1,5})?|_[xr]\d{1,5}_[yc]\d{1,5}))")},
      {std::regex(R"((.+)(?:_(?:0|[1-9]\d{0,4})){4})")},  // SAHI's corners
      {std::regex(R"((.+)(?:_(?:0|[1-9]\d{0,3})){2})"), 2, 10, 10},
      // A longer number is a camera's count or a time of day.
      {std::regex(R"((.+)_\d{1,3})"), 2, 2, 10}};
}

// Fills in those of `sources` that are empty, and whose stems fit the pattern.
void FindTiles(const TilePattern& pattern, std::span<const std::string> stems,
               std::span<std::string> sources) {
  constexpr size_t kMostTiles = 400;
  const std::regex counted(
      "(img|image|dsc|dji|pic|picture|photo|frame|sample|train|val|valid|test)s?",
      std::regex::icase);
  std::map<std::string, std::vector<size_t>> tiles;
  for (size_t index = 0; index < stems.size(); ++index) {
    std::smatch match;
    if (sources[index].empty() && std::regex_match(stems[index], match, pattern.expression))
      tiles[match[1]].push_back(index);
  }
  std::erase_if(tiles, [&](const auto& family) { return std::regex_match(family.first, counted); });
  const std::regex counter(R"(\d{3})");
  for (const auto& [name, members] : tiles) {
    const bool has_digit = name.find_first_of("0123456789") != std::string::npos;
    const size_t needed = std::regex_search(name, counter)
                              ? pattern.photos_with_counter
                              : (has_digit ? pattern.photos_with_digit : pattern.photos_without);
    std::set<std::string_view> different;
    for (const size_t index : members) different.insert(stems[index]);
    if (tiles.size() < needed || different.size() > kMostTiles) continue;
    for (const size_t index : members) sources[index] = name;
  }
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
  std::set<std::string> named;     // by some tile or copy
  for (const Sample& sample : samples) {
    const std::string original = OriginalOfCopy(sample.image.stem());
    stems.push_back(original.empty() ? sample.image.stem().string() : original);
    named.insert(original);
  }
  std::vector<std::string> sources(samples.size());
  if (with_tiles) {
    for (const TilePattern& pattern : TilePatterns()) FindTiles(pattern, stems, sources);
  }
  named.insert(sources.begin(), sources.end());
  // Namesakes in two folders, such as row1/IMG_1 and row2/IMG_1, are strangers.
  for (size_t index = 0; index < samples.size(); ++index) {
    if (sources[index].empty())
      sources[index] = named.contains(stems[index]) ? stems[index] : samples[index].image.string();
  }
  return sources;
}

}  // namespace pomona
