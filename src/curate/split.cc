#include "curate/split.h"

#include <array>
#include <regex>

#include "core/error.h"
#include "core/random.h"
#include "core/text.h"
#include "dataset/photo_table.h"

namespace pomona {
namespace {

constexpr auto kSplitNames = std::to_array<const char*>({"train", "val", "test"});

// How far the splits are from their shares of each stratum: the photos, those without fruit, and
// the boxes of each class.
class Balance {
 public:
  Balance(std::span<const Sample> samples, std::span<const std::vector<int>> groups,
          int class_count, const std::vector<double>& ratio)
      : loads_(groups.size()), weights_(class_count + 2, 1.0) {
    std::vector<double> totals(weights_.size());
    for (size_t group = 0; group < groups.size(); ++group) {
      for (const int photo : groups[group]) {
        ++loads_[group][kPhotos];
        if (samples[photo].labels.empty()) ++loads_[group][kEmptyPhotos];
        for (const Label& label : samples[photo].labels) ++loads_[group][kBoxes + label.class_id];
      }
      for (const auto& [stratum, count] : loads_[group]) totals[stratum] += count;
    }
    for (auto& load : loads_) {
      for (auto& [stratum, count] : load) count /= totals[stratum];
    }
    // The ratio that users count is that of the photos.
    weights_[kPhotos] = 10.0 * class_count;
    weights_[kEmptyPhotos] = 0.25;
    const double whole = std::reduce(ratio.begin(), ratio.end());
    for (const double part : ratio) {
      shares_.push_back(part / whole);
      surpluses_.emplace_back(totals.size(), -part / whole);
    }
  }

  // How much the weighted squared error would grow if `group` were added to `split`, or taken out.
  double Cost(size_t group, int split, double sign) const {
    double cost = 0;
    for (const auto& [stratum, share] : loads_[group]) {
      cost += weights_[stratum] * share * (share + 2 * sign * surpluses_[split][stratum]);
    }
    return cost / shares_[split];
  }

  void Add(size_t group, int split, double sign) {
    for (const auto& [stratum, share] : loads_[group]) surpluses_[split][stratum] += sign * share;
  }

 private:
  static constexpr int kPhotos = 0;
  static constexpr int kEmptyPhotos = 1;
  static constexpr int kBoxes = 2;

  std::vector<std::map<int, double>> loads_;  // each group's share of each stratum
  std::vector<double> weights_;
  std::vector<double> shares_;
  std::vector<std::vector<double>> surpluses_;  // by split and stratum
};

// Greedy placing alone would put all the crowded photos in one split. So the start is a fair draw,
// and random exchanges are kept only where they improve the balance.
void Exchange(Balance& balance, std::vector<int>& splits, Random& random) {
  const int last = static_cast<int>(splits.size()) - 1;
  std::array<int, kSplitNames.size()> members{};
  for (const int split : splits) ++members[split];
  const auto move = [&](int group, int to) {
    const double cost = balance.Cost(group, splits[group], -1) + balance.Cost(group, to, +1);
    balance.Add(group, splits[group], -1);
    balance.Add(group, to, +1);
    --members[splits[group]];
    ++members[splits[group] = to];
    return cost;
  };
  // Searching longer would lead every seed to the same best split of a small dataset.
  for (int trial = 0; trial < 8 * (last + 1); ++trial) {
    const int a = random.Between(0, last);
    const int b = random.Between(0, last);
    const int home = splits[a];
    const int away = splits[b];
    if (home == away) continue;
    const bool swap = members[home] == 1 || random.Chance(0.5);
    double cost = move(a, away);
    if (swap) cost += move(b, home);
    if (cost < -1e-12) continue;
    move(a, home);
    if (swap) move(b, away);
  }
}

std::vector<std::string> KeysByPattern(std::span<const Sample> samples,
                                       const std::string& pattern) try {
  std::vector<std::string> keys;
  const std::regex expression(pattern);
  for (const Sample& sample : samples) {
    const std::string name = sample.image.filename();
    std::smatch match;
    if (pattern == "folder") {
      keys.push_back(sample.image.parent_path());
    } else {
      keys.push_back(
          std::regex_search(name, match, expression) ? match.str(match.size() > 1 ? 1 : 0) : "");
    }
  }
  if (std::ranges::all_of(keys, &std::string::empty))
    throw UsageError("--group-by '{}' matches no photo's name", pattern);
  return keys;
} catch (const std::regex_error& error) {
  throw UsageError("--group-by '{}' is not a regular expression ({})", pattern, error.what());
}

Groups GroupsByName(std::span<const Sample> samples, const SplitOptions& options) {
  Groups groups(samples.size());
  groups.JoinByKey(SourceNames(samples, options.tiles));
  if (!options.group_by.empty()) groups.JoinByKey(KeysByPattern(samples, options.group_by));
  if (options.groups.empty()) return groups;
  const PhotoTable table = ReadPhotoTable(options.groups, samples);
  if (!table.strangers.empty()) {  // a mistyped name would let a photo stray from its group
    throw Error("{}: names {} that the dataset lacks:{}", options.groups.string(),
                Counted(std::ssize(table.strangers), "photo"), Listed(table.strangers));
  }
  for (size_t column = 0; column < table.columns.size(); ++column) {
    std::vector<std::string> keys;
    for (const std::vector<std::string>& row : table.cells)
      keys.push_back(row.empty() ? "" : LowerCase(row[column]));
    groups.JoinByKey(keys);
  }
  return groups;
}

}  // namespace

std::vector<double> ParseRatio(const std::string& text) {
  std::vector<double> ratio;
  for (const std::string_view word : SplitWords(text, "/:, "))
    ratio.push_back(ToNumber(word).value_or(-1));
  if (ratio.size() == 3 && ratio.back() == 0) ratio.pop_back();
  if (ratio.size() < 2 || ratio.size() > 3 || std::ranges::min(ratio) <= 0) {
    throw UsageError("--ratio '{}': give two or three shares above 0, such as 80/20 or 80/10/10",
                     text);
  }
  return ratio;
}

std::vector<int> AssignGroups(std::span<const Sample> samples,
                              std::span<const std::vector<int>> groups, int class_count,
                              const SplitOptions& options) {
  const int count = static_cast<int>(groups.size());
  const int split_count = static_cast<int>(options.ratio.size());
  if (count < split_count) {
    throw Error(
        "the photos make only {} of related photos, too few for {} splits; if they only seem "
        "related, see --tiles and --lookalikes",
        Counted(count, "group"), split_count);
  }
  Random random{options.seed};
  std::vector<int> splits;
  const double whole = std::reduce(options.ratio.begin(), options.ratio.end());
  for (int split = split_count - 1; split >= 0; --split) {
    const int room = count - static_cast<int>(splits.size()) - split;
    const int share = std::clamp(static_cast<int>(count * options.ratio[split] / whole), 1, room);
    splits.insert(splits.end(), split == 0 ? room : share, split);
  }
  random.Shuffle(splits);
  Balance balance(samples, groups, class_count, options.ratio);
  for (int group = 0; group < count; ++group) balance.Add(group, splits[group], +1);
  Exchange(balance, splits, random);
  return splits;
}

NewSplits SplitDataset(const Dataset& source, const SplitOptions& options, int threads,
                       const Progress& progress) {
  if (source.splits.front().equalized) {
    throw Error("{}: only its training photos are equalised; split the originals, and then augment",
                source.root.string());
  }
  // Sorted, so that the result does not depend on how the photos were split before.
  std::vector<Sample> samples = AllSamples(source);
  const auto order = [](const Sample& sample) {
    return std::pair(sample.image.filename().native(), sample.image.native());
  };
  std::ranges::sort(samples, {}, order);
  samples.erase(std::ranges::unique(samples, {}, &Sample::image).begin(), samples.end());

  Groups related = GroupsByName(samples, options);
  const Survey survey = SurveyPhotos(samples, threads, progress);
  for (const Relation& relation : survey.relations) {
    if (options.lookalikes || relation.kinship == Kinship::kSamePixels)
      related.Join(relation.a, relation.b);
  }
  std::vector<std::vector<int>> groups = related.List();
  for (std::vector<int>& group : groups)
    std::erase_if(group, [&](int photo) { return survey.sizes[photo].empty(); });
  std::erase(groups, std::vector<int>{});

  const std::vector<std::string>& names = source.ClassNames();
  const std::vector<int> splits =
      AssignGroups(samples, groups, std::max(1, static_cast<int>(names.size())), options);
  NewSplits result{{.root = source.root, .problems = survey.unreadable},
                   static_cast<int>(groups.size())};
  for (size_t split = 0; split < options.ratio.size(); ++split) {
    result.dataset.splits.push_back({.class_names = names, .name = kSplitNames[split]});
  }
  for (size_t group = 0; group < groups.size(); ++group) {
    result.largest_group = std::max(result.largest_group, static_cast<int>(groups[group].size()));
    for (const int photo : groups[group])
      result.dataset.splits[splits[group]].samples.push_back(samples[photo]);
  }
  return result;
}

}  // namespace pomona
