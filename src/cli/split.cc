#include "curate/split.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/new_dataset.h"
#include "core/arithmetic.h"
#include "core/run_folder.h"
#include "core/text.h"

namespace pomona {
namespace {

struct SplitArguments : NewDatasetArguments {
  std::string ratio = "80/20";
  SplitOptions options;
};

int RunSplit(SplitArguments arguments) {
  std::vector<double>& ratio = arguments.options.ratio = ParseRatio(arguments.ratio);
  const Dataset source = arguments.Read(/*keeps_splits=*/false);
  const fs::path folder = CreateRunFolder(arguments.out, "split");
  const NewSplits splits = SplitDataset(source, arguments.options, arguments.threads,
                                        ProgressBar().For("looking for related photos"));
  const WrittenDataset written =
      WriteDataset(splits.dataset, folder,
                   {.threads = arguments.threads, .progress = ProgressBar().For("writing")});

  int photos = 0;
  for (const WrittenDataset::Part& part : written.parts) photos += part.images;
  PrintNote(fmt::format("{} in {} of related photos; the largest has {}", Counted(photos, "photo"),
                        Counted(splits.groups, "group"), splits.largest_group));
  const double share = Share(written.parts[0].images, photos);
  if (std::abs(share - ratio[0] / std::reduce(ratio.begin(), ratio.end())) > 0.05) {
    PrintWarning(fmt::format("train has {:.0f}% of the photos, as groups stay whole", 100 * share));
  }
  for (const WrittenDataset::Part& part : written.parts) {
    for (size_t id = 0; id < part.boxes.size(); ++id) {
      if (part.boxes[id] == 0)
        PrintWarning(
            fmt::format("{} has no box of class '{}'", part.split, source.ClassNames()[id]));
    }
  }
  return arguments.Finish(written, source,
                          {{"seed", arguments.options.seed},
                           {"groups", splits.groups},
                           {"largest_group", splits.largest_group}});
}

}  // namespace

Action DefineSplit(CLI::App& command) {
  const auto arguments = std::make_shared<SplitArguments>();
  SplitOptions& options = arguments->options;
  arguments->AddTo(command);
  command
      .add_option("--ratio", arguments->ratio,
                  "Shares of train and val, or of train, val and test, as in 80/10/10")
      ->capture_default_str();
  command.add_option("--seed", options.seed, "The same seed and photos give the same split")
      ->capture_default_str();
  command.add_option("--groups", options.groups,
                     "A CSV file with the columns photo and group; a group stays together");
  command.add_option("--group-by", options.group_by,
                     "'folder', or a regular expression such as '^tree\\d+': names that match "
                     "alike stay together");
  command
      .add_option("--tiles", options.tiles,
                  "Take names such as a1_0 and a1_1 for tiles of one photo")
      ->default_str("true");
  command
      .add_option("--lookalikes", options.lookalikes,
                  "Keep altered copies and overlapping pictures together")
      ->default_str("true");
  return [arguments] { return RunSplit(*arguments); };
}

}  // namespace pomona
