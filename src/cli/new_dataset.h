#pragma once

#include <string>

#include "cli/commands.h"
#include "cli/console.h"
#include "curate/dataset_writer.h"

namespace pomona {

// What `convert`, `split` and `augment` share: each makes one dataset from another.
struct NewDatasetArguments {
  std::string data;
  std::string from;
  std::string frame;
  std::string out;
  int threads = 0;
  bool json = false;

  void AddTo(CLI::App& command);
  // Prints the warnings, and refuses labels that cannot be trusted.
  Dataset Read(bool keeps_splits) const;
  // Prints the summary, with `details` if as JSON, and returns the exit status.
  int Finish(const WrittenDataset& written, const Dataset& source, Json details) const;
};

CLI::Validator IsLabelFormat();
LabelFormat LabelFormatNamed(const std::string& name);

}  // namespace pomona
