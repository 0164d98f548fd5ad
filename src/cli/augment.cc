#include <nlohmann/json.hpp>

#include "cli/new_dataset.h"
#include "core/error.h"
#include "core/run_folder.h"
#include "core/text.h"
#include "curate/offline_augment.h"

namespace pomona {
namespace {

struct AugmentArguments : NewDatasetArguments {
  std::string recipe;
  std::vector<std::string> copies;
  std::optional<bool> equalize;
  int seed = 0;
};

int RunAugment(const AugmentArguments& arguments) {
  if (arguments.recipe.empty() && arguments.copies.empty() && !arguments.equalize)
    throw UsageError("give --recipe, --copies or --equalize");
  OfflineRecipe recipe =
      arguments.recipe.empty() ? OfflineRecipe{} : PapersRecipe(arguments.recipe);
  if (!arguments.copies.empty()) recipe.copies = arguments.copies;
  recipe.equalize = arguments.equalize.value_or(recipe.equalize);
  recipe.seed = arguments.seed;
  const Dataset dataset = arguments.Read(/*keeps_splits=*/true);
  Validate(recipe, dataset);

  const Augmented result =
      AugmentDataset(dataset, recipe, CreateRunFolder(arguments.out, "augment"), arguments.threads,
                     ProgressBar().For("writing"));
  if (!result.leaking.empty()) {
    PrintWarning(fmt::format(
        "no copies were made of {} with a twin in another split; `pomona split` ends that leak:{}",
        Counted(std::ssize(result.leaking), "photo"),
        Listed({result.leaking.begin(), result.leaking.end()})));
  }
  return arguments.Finish(
      result.written, dataset,
      {{"copies", recipe.copies}, {"equalized", recipe.equalize || dataset.splits[0].equalized}});
}

}  // namespace

Action DefineAugment(CLI::App& command) {
  const auto arguments = std::make_shared<AugmentArguments>();
  arguments->AddTo(command);
  command.add_option("--recipe", arguments->recipe, "Whose offline augmentation to apply")
      ->check(CLI::IsMember({"cfruit", "persimmon"}));
  command
      .add_option("--copies", arguments->copies,
                  "The copies to make of each training photo, with commas between: hflip, vflip, "
                  "noise, rotate, intensity, "
                  "salt-pepper, turn, turn90, turn180, jitter, several joined by +, or pair for "
                  "two of the others")
      ->delimiter(',');
  command.add_option("--equalize", arguments->equalize,
                     "Equalise the training photos' histograms: true or false");
  command.add_option("--seed", arguments->seed, "The same seed gives the same copies")
      ->capture_default_str();
  return [arguments] { return RunAugment(*arguments); };
}

}  // namespace pomona
