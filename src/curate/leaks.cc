#include "curate/leaks.h"

#include <fmt/format.h>

#include <map>
#include <unordered_map>

namespace pomona {
namespace {

std::string_view Describe(Kinship kinship) {
  if (kinship == Kinship::kSamePixels) return "it is the same picture as";
  return kinship == Kinship::kCopy ? "it is a flipped, turned, resized or altered copy of"
                                   : "it overlaps";
}

class LeakFinder {
 public:
  explicit LeakFinder(const Dataset& dataset) : samples_(AllSamples(dataset)) {
    for (const Split& split : dataset.splits)
      splits_.insert(splits_.end(), split.samples.size(), &split);
  }

  std::vector<Problem> Find(const Survey& survey) {
    Groups copies = GroupCopies(survey, samples_.size());
    for (const auto& [kinship, a, b] : survey.relations) {
      if (splits_[a] != splits_[b]) Report(Fault::kLeak, b, Describe(kinship), a);
    }
    // A copy of a copy leaks as well.
    for (int photo = 0; photo < std::ssize(samples_); ++photo) {
      const int first = copies.FirstOf(photo);
      if (splits_[first] != splits_[photo])
        Report(Fault::kLeak, photo, Describe(Kinship::kCopy), first);
    }
    const std::vector<std::string> sources = SourceNames(samples_);
    std::unordered_map<std::string_view, int> first_from;
    for (int photo = 0; photo < std::ssize(samples_); ++photo) {
      const int first = first_from.try_emplace(sources[photo], photo).first->second;
      if (splits_[first] == splits_[photo]) continue;
      Report(Fault::kLikelyLeak, photo, "by its name, it is a tile or copy of the same photo as",
             first);
    }
    // Within a split, tiles overlap and `augment` makes copies, both on purpose.
    const std::vector<std::string> originals = SourceNames(samples_, /*with_tiles=*/false);
    for (const auto& [kinship, a, b] : survey.relations) {
      const bool is_meant = kinship == Kinship::kOverlap ||
                            (kinship == Kinship::kCopy && originals[a] == originals[b]);
      if (!is_meant) Report(Fault::kDuplicate, b, Describe(kinship), a);
    }
    std::vector<Problem> problems;
    for (auto& [photo, problem] : by_photo_) problems.push_back(std::move(problem));
    return problems;
  }

 private:
  // The first report about a photo stands.
  void Report(Fault fault, int photo, std::string_view relation, int other) {
    if (by_photo_.contains(photo)) return;
    const std::string place = splits_[other] == splits_[photo]
                                  ? ""
                                  : fmt::format(", which is in '{}'", splits_[other]->name);
    by_photo_[photo] = {fault, samples_[photo].image, 0,
                        fmt::format("{} {}{}", relation, samples_[other].image.string(), place),
                        splits_[photo]->name};
  }

  std::vector<Sample> samples_;
  std::vector<const Split*> splits_;  // by sample
  std::map<int, Problem> by_photo_;
};

}  // namespace

Groups GroupCopies(const Survey& survey, size_t photo_count) {
  Groups copies(photo_count);
  for (const auto& [kinship, a, b] : survey.relations) {
    if (kinship != Kinship::kOverlap) copies.Join(a, b);
  }
  return copies;
}

std::vector<Problem> FindLeaks(const Dataset& dataset, const Survey& survey) {
  return LeakFinder(dataset).Find(survey);
}

}  // namespace pomona
