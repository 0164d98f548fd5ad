#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/console.h"
#include "core/arithmetic.h"
#include "core/run_folder.h"
#include "core/text.h"
#include "model/shapes.h"
#include "report/check_report.h"

namespace pomona {
namespace {

struct CheckArguments {
  std::string data;
  int imgsz = 640;
  int previews = 16;
  std::string out;
  int threads = 0;
  bool json = false;
};

Json ToJson(const CheckResult& result) {
  Json json{{"images", 0}, {"boxes", 0}, {"classes", result.dataset.ClassNames()}};
  for (const Split& split : result.dataset.splits) {
    const std::vector<int64_t> counts = CountBoxes(split);
    const int64_t boxes = std::reduce(counts.begin(), counts.end());
    json["splits"][split.name] = {
        {"images", split.samples.size()}, {"boxes", boxes}, {"by_class", counts}};
    json["images"] = json["images"].get<size_t>() + split.samples.size();
    json["boxes"] = json["boxes"].get<int64_t>() + boxes;
  }
  if (const std::vector<float>& sides = result.fruit_sides; !sides.empty()) {
    json["fruit_size"] = {{"imgsz", result.imgsz},
                          {"p5", Brief(Quantile(sides, 0.05))},
                          {"median", Brief(Median(sides))},
                          {"p95", Brief(Quantile(sides, 0.95))}};
  }
  Json& problems = json["problems"] = Json::array();
  for (const Problem& problem : result.problems) {
    const FaultInfo info = InfoOf(problem.fault);
    problems.push_back({{"file", problem.file},
                        {"line", problem.line > 0 ? Json(problem.line) : Json()},
                        {"message", fmt::format("{}: {}", info.one, problem.message)},
                        {"kind", info.code},
                        {"severity", info.is_error ? "error" : "warning"},
                        {"remedy", info.remedy}});
  }
  return json;
}

// Paths are shown from the dataset's folder on.
std::string Shortened(std::string text, const fs::path& root) {
  const std::string prefix = root / "";
  for (size_t at = 0; prefix.size() > 1 && (at = text.find(prefix, at)) != std::string::npos;)
    text.erase(at, prefix.size());
  return text;
}

std::string ToText(const CheckResult& result) {
  std::string text = ToText(ContentsTable(result.dataset));
  if (!result.fruit_sides.empty()) text += DescribeFruitSizes(result) + '\n';
  const std::vector<Problem>& problems = result.problems;
  for (auto first = problems.begin(); first != problems.end();) {
    const auto end = std::find_if(first, problems.end(),
                                  [&](const Problem& next) { return next.fault != first->fault; });
    text += fmt::format("\n{}: {}\n", first->IsError() ? "error" : "warning",
                        CountedFaults(end - first, first->fault));
    for (const Problem& problem : std::span(first, end))
      text += fmt::format("  {}\n", Shortened(problem.Text(), result.dataset.root));
    text += fmt::format("  -> {}\n", InfoOf(first->fault).remedy);
    first = end;
  }
  const auto errors = std::ranges::count_if(problems, &Problem::IsError);
  return text +
         fmt::format(
             "\n{}, {}.{}\n", Counted(errors, "error"),
             Counted(std::ssize(problems) - errors, "warning"),
             errors > 0
                 ? " Errors would stop training or falsify its figures; warnings need only a look."
                 : "");
}

int RunCheck(const CheckArguments& arguments) {
  const fs::path folder =
      arguments.out.empty() ? fs::path() : CreateRunFolder(arguments.out, "check");
  ProgressBar progress;
  const CheckResult result = CheckDataset(arguments.data, arguments.imgsz, arguments.threads,
                                          progress.For("looking at the photos"));
  if (arguments.json) {
    PrintJson(ToJson(result));
  } else {
    PrintResult(ToText(result));
  }
  WriteReportUnlessFiltering(folder, arguments.json, "check", [&](const fs::path& place) {
    return WriteCheckReport(result, arguments.previews, place);
  });
  return std::ranges::any_of(result.problems, &Problem::IsError) ? kFailure : kSuccess;
}

}  // namespace

Action DefineCheck(CLI::App& command) {
  const auto arguments = std::make_shared<CheckArguments>();
  AddDataOption(command, arguments->data);
  command.add_option("--imgsz", arguments->imgsz, "The network's input size, for the fruit sizes")
      ->check(CLI::Range(32, kMaxInputSide))
      ->capture_default_str();
  command.add_option("--previews", arguments->previews, "Photos to draw the labels on")
      ->check(CLI::Range(0, 1000))
      ->capture_default_str();
  AddOutOption(command, arguments->out, "the report");
  AddThreadsOption(command, arguments->threads);
  AddJsonFlag(command, arguments->json);
  return [arguments] { return RunCheck(*arguments); };
}

}  // namespace pomona
