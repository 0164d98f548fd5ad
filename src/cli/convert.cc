#include <nlohmann/json.hpp>

#include "cli/new_dataset.h"
#include "core/run_folder.h"

namespace pomona {
namespace {

struct ConvertArguments : NewDatasetArguments {
  std::string to;
};

int RunConvert(const ConvertArguments& arguments) {
  const Dataset dataset = arguments.Read(/*keeps_splits=*/true);
  ProgressBar progress;
  const WrittenDataset written = WriteDataset(dataset, CreateRunFolder(arguments.out, "convert"),
                                              {.format = LabelFormatNamed(arguments.to),
                                               .threads = arguments.threads,
                                               .progress = progress.For("writing")});
  return arguments.Finish(written, dataset, {{"format", arguments.to}});
}

}  // namespace

Action DefineConvert(CLI::App& command) {
  const auto arguments = std::make_shared<ConvertArguments>();
  command.add_option("--to", arguments->to, "The format to write; outlines become boxes")
      ->check(IsLabelFormat())
      ->required();
  arguments->AddTo(command);
  return [arguments] { return RunConvert(*arguments); };
}

}  // namespace pomona
