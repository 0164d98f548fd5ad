#include "evaluate/saved_predictions.h"

#include <fmt/ranges.h>

#include <set>

#include "core/arithmetic.h"
#include "dataset/data_yaml.h"
#include "dataset/json_reader.h"
#include "dataset/label_formats.h"
#include "dataset/photo_lookup.h"
#include "evaluate/coco_results.h"

namespace pomona {
namespace {

using Value = JsonReader::Value;

// A fruit's class_id is its file's own until the whole file is read.
class PredictionReader {
 public:
  PredictionReader(const fs::path& path, const TestSet& set, std::vector<std::string>& warnings)
      : path_(path),
        set_(set),
        split_(set.Labels()),
        lookup_(ImagesOf(split_.samples)),
        warnings_(warnings),
        fruits_(split_.samples.size()),
        is_listed_(split_.samples.size()) {}

  std::vector<std::vector<Fruit>> Read() {
    if (fs::is_directory(path_)) {
      ReadYoloFolder();
    } else {
      const std::string text = ReadText(path_, kMaxJsonBytes);
      NamingFile(path_, [&] {
        Trimmed(text).starts_with('[') ? ReadCocoResults(text) : ReadJsonLines(text);
      });
    }
    if (!strangers_.empty() && !std::ranges::contains(is_listed_, true)) {
      throw Error("{}: it names none of the photos in '{}', but others such as '{}'",
                  path_.string(), split_.name, *strangers_.begin());
    }
    if (!strangers_.empty())
      Warn(fmt::format("{} not in '{}' left out", Counted(std::ssize(strangers_), "photo"),
                       split_.name));
    for (std::vector<Fruit>& fruits : fruits_)
      std::ranges::stable_sort(fruits, std::greater(), &Fruit::score);
    return std::move(fruits_);
  }

 private:
  void Warn(std::string_view text) {
    warnings_.push_back(fmt::format("{}: {}", path_.string(), text));
  }

  std::optional<int> Note(std::optional<int> sample, const std::string& name) {
    if (sample) {
      is_listed_[*sample] = true;
    } else {
      strangers_.insert(name);
    }
    return sample;
  }

  // For formats with one record for each photo.
  std::optional<int> FindOnce(const std::string& name) {
    const std::optional<int> sample = lookup_.Find(name);
    if (sample && is_listed_[*sample])
      throw Error("'{}' is the second record for {}", name, split_.samples[*sample].image.string());
    return Note(sample, name);
  }

  static void Check(const Fruit& fruit) {
    if (fruit.score < 0 || fruit.score > 1) throw Error("a detection needs a score from 0 to 1");
    if (fruit.box.Width() < 0 || fruit.box.Height() < 0)
      throw Error("a box's width or height is below 0");
  }

  template <typename Mapping>
  void MapClasses(const Mapping& dataset_class_of) {
    for (std::vector<Fruit>& fruits : fruits_) {
      for (Fruit& fruit : fruits) fruit.class_id = dataset_class_of(fruit.class_id);
      std::erase_if(fruits, [](const Fruit& fruit) { return fruit.class_id == kNotInDataset; });
    }
  }

  // Unlike a model's, these names may lack a class that was never found.
  void MapNamedClasses(const std::vector<std::string>& names) {
    const std::vector<std::string>& wanted = split_.class_names;
    std::vector<int> mapping;
    std::vector<std::string> unknown;
    for (const std::string& name : names) {
      const auto found = names.size() == 1 && wanted.size() == 1 ? wanted.begin()
                                                                 : std::ranges::find(wanted, name);
      mapping.push_back(found == wanted.end() ? kNotInDataset
                                              : static_cast<int>(found - wanted.begin()));
      if (found == wanted.end()) unknown.push_back(name);
    }
    const std::string listed = fmt::format(
        "{}", fmt::join(std::span(unknown).first(std::min<size_t>(unknown.size(), 10)), ", "));
    if (!names.empty() && unknown.size() == names.size())
      throw Error("the dataset has none of its classes: {}", listed);
    if (!unknown.empty()) Warn("classes that the dataset lacks are left out: " + listed);
    MapClasses([&](int id) { return mapping[id]; });
  }

  void ReadYoloFolder() {
    const fs::path class_list = path_ / "classes.txt";
    const std::vector<std::string> names =
        fs::exists(class_list) ? ReadLines(class_list) : split_.class_names;
    if (!fs::exists(class_list)) WarnOfGuessedOrder();
    for (const fs::path& file : fs::recursive_directory_iterator(path_)) {
      if (LowerCaseExtension(file) != ".txt" || file == class_list ||
          file.filename().string().starts_with('.'))
        continue;
      const std::optional<int> sample =
          FindOnce(file.lexically_relative(path_).replace_extension());
      if (!sample) continue;
      Annotation rows = ReadAnnotation(file);
      const cv::Size2f size = set_.SizeOf(*sample);
      for (const WrittenBox& row : rows.boxes) {
        if (!row.score)
          rows.Report(Fault::kBadLabel, row.line,
                      "the row has no score; save predictions with --save-conf");
        if (row.class_id >= std::ssize(names))
          rows.Report(Fault::kBadLabel, row.line,
                      fmt::format("class {} has no name", row.class_id));
        fruits_[*sample].push_back(
            {row.box.Scaled(size.width, size.height), row.score.value_or(0), row.class_id});
      }
      if (!rows.problems.empty()) throw Error("{}", rows.problems.front().Text());
    }
    if (strangers_.empty() && !std::ranges::contains(is_listed_, true))
      throw Error("{}: holds no .txt files of predictions", path_.string());
    NamingFile(path_, [&] { MapNamedClasses(names); });
  }

  static Fruit ParseFruit(Value& entry, std::vector<std::string>& names) {
    Fruit fruit{{0, 0, -1, -1}, -1, kNotInDataset};
    ForEachMember(entry, [&](std::string_view key, Value& value) {
      if (key == "box") fruit.box = std::bit_cast<Box>(JsonNumbers<4>(value, "[x1, y1, x2, y2]"));
      if (key == "score") fruit.score = JsonNumber(value);
      if (key != "class") return;
      const std::string_view name = ScalarText(value);
      fruit.class_id = static_cast<int>(std::ranges::find(names, name) - names.begin());
      if (fruit.class_id == std::ssize(names)) names.emplace_back(name);
      if (names.size() > kMaxClasses) throw Error("more than the limit of {} classes", kMaxClasses);
    });
    if (fruit.class_id == kNotInDataset)
      throw Error("a detection needs a box, a score and a class");
    Check(fruit);
    return fruit;
  }

  void ReadJsonLine(std::string_view line, std::vector<std::string>& names) {
    std::string source;
    cv::Size size;
    std::optional<std::vector<Fruit>> fruits;
    JsonReader(line).Read([&](auto& document) {
      ForEachMember(document, [&](std::string_view key, Value& value) {
        if (key == "source") source = ScalarText(value);
        if (key == "width") size.width = RoundToInt(JsonNumber(value));
        if (key == "height") size.height = RoundToInt(JsonNumber(value));
        if (key != "fruits") return;
        fruits.emplace();
        for (Value entry : value.get_array()) fruits->push_back(ParseFruit(entry, names));
      });
    });
    if (source.empty() || !fruits)
      throw Error("expected 'source' and 'fruits', as `detect --json` prints them");
    const std::optional<int> sample = FindOnce(source);
    if (!sample) return;
    if (const cv::Size real = set_.SizeOf(*sample);
        !size.empty() && !real.empty() && size != real) {
      throw Error("it is for {}x{} pixels, but the upright photo has {}x{}", size.width,
                  size.height, real.width, real.height);
    }
    fruits_[*sample] = std::move(*fruits);
  }

  void ReadJsonLines(std::string_view text) {
    std::vector<std::string> names;
    ForEachLine(text, [&](std::string_view line, int number) {
      if (!Trimmed(line).empty())
        NamingFile(fmt::format("line {}", number), [&] { ReadJsonLine(line, names); });
    });
    MapNamedClasses(names);
    const auto absent = std::ranges::count(is_listed_, false);
    if (absent > 0)
      Warn(fmt::format("{} with no line; all their fruit count as missed",
                       Counted(absent, "photo")));
  }

  void ReadCocoResults(std::string_view text) {
    CocoResults results = ParseCocoResults(text, split_);
    if (!results.doubt.empty()) Warn(results.doubt);
    if (results.counted_classes) WarnOfGuessedOrder();
    for (auto& [name, sample, fruits] : results.photos) {
      std::ranges::for_each(fruits, Check);
      if (Note(sample, name)) std::ranges::copy(fruits, std::back_inserter(fruits_[*sample]));
    }
  }

  void WarnOfGuessedOrder() {
    if (split_.has_class_order || split_.class_names.size() < 2) return;
    Warn(
        fmt::format("its classes are numbers, taken to mean {} in that order; to set the order, "
                    "give the dataset a classes.txt",
                    fmt::join(split_.class_names, ", ")));
  }

  const fs::path& path_;
  const TestSet& set_;
  const Split& split_;
  PhotoLookup lookup_;
  std::vector<std::string>& warnings_;
  std::vector<std::vector<Fruit>> fruits_;
  std::vector<bool> is_listed_;
  std::set<std::string> strangers_;
};

void ReadAbout(const fs::path& file, Predictions& predictions) {
  const std::string text = ReadText(file, kMebibyte);
  NamingFile(file, [&] {
    JsonReader(text).Read([&](auto& document) {
      ForEachMember(document, [&](std::string_view key, Value& value) {
        if (value.is_null()) return;
        if (key == "name") predictions.name = ScalarText(value);
        if (key == "confidence") predictions.confidence = JsonNumber(value);
        if (key == "parameters") predictions.parameters = value.get_double();
        if (key == "bytes") predictions.file_bytes = value.get_double();
        if (key == "ms") predictions.milliseconds = value.get_double();
      });
    });
  });
}

}  // namespace

Predictions ReadPredictions(const fs::path& path, const TestSet& set,
                            std::vector<std::string>& warnings) {
  Predictions predictions{.fruits = PredictionReader(path, set, warnings).Read()};
  const fs::path about = fs::is_directory(path) ? FolderPath(path) += ".about.json"
                                                : fs::path(path).replace_extension(".about.json");
  if (fs::exists(about)) ReadAbout(about, predictions);

  float weakest = 1;
  float farthest = 0;
  for (const std::vector<Fruit>& fruits : predictions.fruits) {
    for (const Fruit& fruit : fruits) {
      weakest = std::min(weakest, fruit.score);
      farthest = std::max({farthest, fruit.box.x2, fruit.box.y2});
    }
  }
  if (farthest == 0) warnings.push_back(path.string() + ": it holds no detections");
  if (farthest > 0 && farthest < 2)
    throw Error("{}: no box reaches past the second pixel; are these fractions?", path.string());
  if (weakest > 0.1F && weakest < 1) {
    warnings.push_back(fmt::format(
        "{}: no score is under {:.2f}, which lowers AP; save predictions at a confidence of 0.001",
        path.string(), weakest));
  }
  return predictions;
}

}  // namespace pomona
