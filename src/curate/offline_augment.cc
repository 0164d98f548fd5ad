#include "curate/offline_augment.h"

#include <set>

#include "core/error.h"
#include "core/text.h"
#include "curate/alterations.h"
#include "curate/leaks.h"
#include "image/equalize.h"
#include "image/image_file.h"

namespace pomona {
namespace {

constexpr const char* kPair = "pair";

const Alteration& AlterationNamed(std::string_view name) {
  const auto found = std::ranges::find(Alterations(), name, &Alteration::name);
  if (found != Alterations().end()) return *found;
  std::string known;
  for (const Alteration& alteration : Alterations()) known += fmt::format("{}, ", alteration.name);
  throw UsageError("unknown alteration '{}'; use {}or {}", name, known, kPair);
}

std::vector<std::string> WithoutPairs(std::vector<std::string> copies) {
  std::erase(copies, kPair);
  return copies;
}

Derived MakeCopy(const LabelledImage& original, const OfflineRecipe& recipe, int sample, int copy) {
  Random random{recipe.seed, sample, copy};
  std::string steps = recipe.copies[copy];
  if (steps == kPair) {
    std::vector<std::string> others = WithoutPairs(recipe.copies);
    random.Shuffle(others);
    steps = others[0] + "+" + others[1];
  }
  // Numbered, as a recipe may ask for the same twice.
  Derived derived{fmt::format("{}-{}", copy + 1, steps), original};
  for (const std::string_view step : SplitWords(steps, "+"))
    derived.picture = AlterationNamed(step).apply(derived.picture, random);
  return derived;
}

// For each training photo, which come first, whether it has kin in another split.
std::vector<bool> FindLeaking(const Dataset& dataset, int threads) {
  const std::vector<Sample> samples = AllSamples(dataset);
  const int count = static_cast<int>(dataset.splits.front().samples.size());
  const Survey survey = SurveyPhotos(samples, threads);
  Groups copies = GroupCopies(survey, samples.size());
  std::set<int> leaking_groups;
  for (const Relation& relation : survey.relations) {
    if (relation.a < count && relation.b >= count)
      leaking_groups.insert(copies.FirstOf(relation.a));
  }
  std::vector<bool> leaking(count);
  for (int photo = 0; photo < count; ++photo)
    leaking[photo] = leaking_groups.contains(copies.FirstOf(photo));
  return leaking;
}

}  // namespace

OfflineRecipe PapersRecipe(const std::string& name) {
  if (name == "cfruit") return {{"hflip", "vflip", "noise", "rotate", "intensity", kPair}};
  if (name == "persimmon") return {{"salt-pepper", "turn", "jitter"}, /*equalize=*/true};
  throw UsageError("unknown recipe '{}'; use cfruit or persimmon", name);
}

void Validate(const OfflineRecipe& recipe, const Dataset& dataset) {
  const std::vector<std::string> plain = WithoutPairs(recipe.copies);
  for (const std::string& steps : plain) {
    if (SplitWords(steps, "+").empty()) AlterationNamed(steps);
    for (const std::string_view step : SplitWords(steps, "+")) AlterationNamed(step);
  }
  if (plain.size() < recipe.copies.size() && plain.size() < 2)
    throw UsageError("'{}' needs two other copies to draw from", kPair);
  const Split& first = dataset.splits.front();
  if (first.name != "train") {
    throw Error(
        "{}: has no training split; run `pomona split` first, so that no copy is validated on",
        dataset.root.string());
  }
  for (const Sample& sample : first.samples) {
    if (!sample.image.stem().string().contains(kCopyMark)) continue;
    throw Error("{}: is already a copy; augment the original dataset", sample.image.string());
  }
}

Augmented AugmentDataset(Dataset dataset, const OfflineRecipe& recipe, const fs::path& folder,
                         int threads, const Progress& progress) {
  Validate(recipe, dataset);
  const std::vector<bool> leaking = FindLeaking(dataset, threads);
  const bool equalize = recipe.equalize && !dataset.splits.front().equalized;
  for (Split& split : dataset.splits) split.equalized |= equalize;

  const Deriver derive = [&](const Split& split, int index, const auto& emit) {
    if (split.name != "train") return;
    const Image photo = ReadImage(split.samples[index].image);
    const LabelledImage original{equalize ? Equalized(photo) : photo,
                                 LabelsInPixels(split.samples[index].labels, photo.size())};
    if (equalize) emit({"", original});
    if (leaking[index]) return;
    for (int copy = 0; copy < std::ssize(recipe.copies); ++copy)
      emit(MakeCopy(original, recipe, index, copy));
  };
  Augmented result{
      WriteDataset(dataset, folder, {.derive = derive, .threads = threads, .progress = progress})};
  for (size_t index = 0; index < leaking.size(); ++index) {
    if (leaking[index]) result.leaking.push_back(dataset.splits.front().samples[index].image);
  }
  return result;
}

}  // namespace pomona
