#include "cli/new_dataset.h"

#include <nlohmann/json.hpp>

#include "report/table.h"

namespace pomona {
namespace {

const std::map<std::string, LabelFormat>& Formats() {
  static const std::map<std::string, LabelFormat> kFormats{{"yolo", LabelFormat::kYolo},
                                                           {"voc", LabelFormat::kVoc},
                                                           {"labelme", LabelFormat::kLabelMe},
                                                           {"coco", LabelFormat::kCoco}};
  return kFormats;
}

}  // namespace

CLI::Validator IsLabelFormat() { return CLI::IsMember(Formats()); }
LabelFormat LabelFormatNamed(const std::string& name) { return Formats().at(name); }

void NewDatasetArguments::AddTo(CLI::App& command) {
  AddDataOption(command, data);
  AddOutOption(command, out, "the dataset");
  command
      .add_option("--from", from,
                  "Read only labels in this format; by default whichever each photo has")
      ->check(IsLabelFormat());
  command
      .add_option("--frame", frame,
                  "How the labelling tool showed photos that have an EXIF rotation")
      ->check(CLI::IsMember({"upright", "stored"}));
  AddThreadsOption(command, threads);
  AddJsonFlag(command, json);
}

Dataset NewDatasetArguments::Read(bool keeps_splits) const {
  ReadOptions options;
  if (!from.empty()) options.format = LabelFormatNamed(from);
  if (!frame.empty())
    options.frame = frame == "stored" ? LabelFrame::kStored : LabelFrame::kUpright;
  Dataset dataset = ReadDataset(data, options);
  // These commands are the remedy for a stale data.yaml. A split without labels can be passed on as
  // it is, but mixed into others it would teach that fruit are background.
  const bool has_labels = std::ranges::count(dataset.problems, Fault::kNoLabels, &Problem::fault) <
                          std::ssize(dataset.splits);
  std::erase_if(dataset.problems, [&](const Problem& problem) {
    const bool is_harmless = problem.fault == Fault::kMissingSplit ||
                             (problem.fault == Fault::kNoLabels && has_labels && keeps_splits);
    if (is_harmless) PrintWarning(problem.Text());
    return is_harmless;
  });
  std::ranges::for_each(RefuseErrors(dataset.problems), PrintWarning);
  return dataset;
}

int NewDatasetArguments::Finish(const WrittenDataset& written, const Dataset& source,
                                Json details) const {
  for (const Problem& problem : written.unreadable) PrintError(problem.Text() + "; left out");
  Table table{.header = {"split", "photos"}, .note = "Wrote " + written.data_yaml.string()};
  table.header.append_range(source.ClassNames());
  details["data"] = written.data_yaml;
  details["classes"] = source.ClassNames();
  details["skipped"] = written.unreadable.size();
  for (const auto& [split, images, boxes] : written.parts) {
    details["splits"][split] = {{"images", images},
                                {"boxes", std::reduce(boxes.begin(), boxes.end())},
                                {"by_class", boxes}};
    table.rows.push_back({split, std::to_string(images)});
    for (const int64_t count : boxes) table.rows.back().push_back(std::to_string(count));
  }
  if (json) {
    PrintJson(details);
  } else {
    PrintResult(ToText(table));
  }
  return written.unreadable.empty() ? kSuccess : kFailure;
}

}  // namespace pomona
