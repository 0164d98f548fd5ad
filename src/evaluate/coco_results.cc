#include "evaluate/coco_results.h"

#include <set>

#include "core/arithmetic.h"
#include "dataset/json_reader.h"
#include "dataset/photo_lookup.h"

namespace pomona {
namespace {

using Value = JsonReader::Value;
using Reading = std::vector<std::optional<int>>;  // a sample for each entry

// Returns whether the entries' names are of files, and not ids.
bool ParseEntries(std::string_view text, std::vector<CocoResults::Entry>& photos) {
  std::unordered_map<std::string, size_t> entry_of;
  bool has_file_names = false;
  JsonReader(text).Read([&](auto& document) {
    for (Value result : document.get_array()) {
      std::string_view id;
      std::string_view file_name;
      Fruit fruit{{0, 0, -1, -1}, -1};
      ForEachMember(result, [&](std::string_view key, Value& value) {
        if (key == "image_id") id = ScalarText(value);
        if (key == "file_name") file_name = ScalarText(value);
        if (key == "category_id") fruit.class_id = RoundToInt(JsonNumber(value));
        if (key == "score") fruit.score = JsonNumber(value);
        if (key != "bbox") return;
        const auto [x, y, width, height] = JsonNumbers<4>(value, "[x, y, width, height]");
        fruit.box = {x, y, x + width, y + height};
      });
      has_file_names |= !file_name.empty();
      const auto [entry, is_new] =
          entry_of.try_emplace(std::string(file_name.empty() ? id : file_name), photos.size());
      if (is_new) photos.push_back({entry->first});
      photos[entry->second].fruits.push_back(fruit);
    }
  });
  return has_file_names;
}

// An id is the COCO file's or, from Ultralytics, the photo's name, without leading zeros if that is
// a number. One reading holds for the whole file.
void FindPhotos(const Split& split, bool has_file_names, CocoResults& results) {
  const PhotoLookup lookup(ImagesOf(split.samples));
  std::unordered_map<std::string, std::optional<int>> by_coco_id;
  std::unordered_map<std::string, std::optional<int>> by_number;
  for (int sample = 0; sample < std::ssize(split.samples) && !has_file_names; ++sample) {
    const std::string stem = split.samples[sample].image.stem();
    by_number[stem.substr(std::min(stem.find_first_not_of('0'), stem.size() - 1))] = sample;
    if (!split.samples[sample].coco_id.empty()) by_coco_id[split.samples[sample].coco_id] = sample;
  }
  Reading as_ids;
  for (const CocoResults::Entry& entry : results.photos) as_ids.push_back(by_coco_id[entry.name]);
  const auto misses = [](const Reading& reading) {
    return std::ranges::count(reading, std::optional<int>());
  };
  Reading as_names;
  for (const CocoResults::Entry& entry : results.photos) {
    const bool is_settled = by_coco_id[entry.name] && lookup.Candidates(entry.name).size() > 1;
    const std::optional<int> named = is_settled ? std::nullopt : lookup.Find(entry.name);
    as_names.push_back(named ? named : by_number[entry.name]);
  }
  if (misses(as_ids) == misses(as_names) && as_ids != as_names) {
    results.doubt =
        "its image_ids are read as the COCO file's, but could also be the photos' names; if they "
        "are, add file_name to each";
  }
  const Reading& chosen = misses(as_ids) <= misses(as_names) ? as_ids : as_names;
  for (size_t entry = 0; entry < chosen.size(); ++entry)
    results.photos[entry].sample = chosen[entry];
}

// Without a COCO file to say, some tools count classes from 0 and others from 1.
void FindClasses(const Split& split, CocoResults& results) {
  std::set<int> used;
  for (const CocoResults::Entry& entry : results.photos) {
    for (const Fruit& fruit : entry.fruits) used.insert(fruit.class_id);
  }
  const std::map<int64_t, int>& known = split.class_of_category;
  results.counted_classes = !std::ranges::all_of(used, [&](int id) { return known.contains(id); });
  const int count = static_cast<int>(split.class_names.size());
  const int first = used.contains(0) ? 0 : 1;
  if (results.counted_classes &&
      (*used.begin() < 0 || (first == 0 ? *used.rbegin() >= count : *used.rbegin() != count))) {
    throw Error(
        "its categories, {} to {}, do not show which of the dataset's {} they are; score it "
        "against the COCO file that it was made for",
        *used.begin(), *used.rbegin(), Counted(count, "class", "classes"));
  }
  for (CocoResults::Entry& entry : results.photos) {
    for (Fruit& fruit : entry.fruits)
      fruit.class_id = results.counted_classes ? fruit.class_id - first : known.at(fruit.class_id);
  }
}

}  // namespace

CocoResults ParseCocoResults(std::string_view text, const Split& split) {
  CocoResults results;
  FindPhotos(split, ParseEntries(text, results.photos), results);
  FindClasses(split, results);
  return results;
}

}  // namespace pomona
