#include "report/check_report.h"

#include <map>
#include <set>

#include "core/arithmetic.h"
#include "core/error.h"
#include "dataset/photo_store.h"
#include "image/annotate.h"
#include "image/image_file.h"
#include "image/letterbox.h"
#include "report/page.h"

namespace pomona {
namespace {

constexpr int kPreviewSide = 800;

Plot SizePlot(const CheckResult& result) {
  constexpr double kBinsInOctave = 4;
  std::map<int, int> counts;
  for (const float side : result.fruit_sides)
    ++counts[RoundToInt(kBinsInOctave * std::log2(std::max(side, 1.F)))];
  Series series;
  for (int bin = counts.begin()->first - 1, last = counts.rbegin()->first + 1; bin <= last; ++bin) {
    series.points.emplace_back(std::exp2(bin / kBinsInOctave), counts[bin]);
  }
  return {"fruit-sizes",
          DescribeFruitSizes(result),
          Plot::Kind::kHistogram,
          fmt::format("Side in pixels at {}", result.imgsz),
          "Fruit",
          {series}};
}

void AddProblems(const CheckResult& result, Page& page) {
  page.AddHeading("Problems");
  if (result.problems.empty()) page.AddParagraph("None found.");
  std::map<Fault, int64_t> counts;
  for (const Problem& problem : result.problems) ++counts[problem.fault];
  for (auto first = result.problems.begin(); first != result.problems.end();
       first += counts[first->fault]) {
    const FaultInfo info = InfoOf(first->fault);
    Table table{std::string(info.code),
                fmt::format("{}: {}", info.is_error ? "Error" : "Warning",
                            CountedFaults(counts[first->fault], first->fault)),
                {"file", "what", "line"},
                2,
                {},
                std::string(info.remedy)};
    for (const Problem& problem : std::span(first, counts[first->fault])) {
      table.rows.push_back({FullPath(problem.file).lexically_relative(result.dataset.root),
                            problem.message,
                            problem.line > 0 ? std::to_string(problem.line) : "-"});
    }
    page.Add(table);
  }
}

// Up to half are photos with a problem, and the rest are spread evenly.
std::set<size_t> ChoosePreviews(std::span<const Sample> samples,
                                const std::vector<Problem>& problems, size_t count) {
  std::set<fs::path> doubtful;
  for (const Problem& problem : problems) doubtful.insert(problem.file);
  std::set<size_t> chosen;
  for (size_t index = 0; index < samples.size() && chosen.size() < count / 2; ++index) {
    if (doubtful.contains(samples[index].image) || doubtful.contains(samples[index].label_file))
      chosen.insert(index);
  }
  const size_t rest = count >= samples.size() ? samples.size() : count - chosen.size();
  for (size_t step = 0; step < rest; ++step) chosen.insert(step * samples.size() / rest);
  return chosen;
}

void AddPreviews(const CheckResult& result, int count, Page& page) {
  const std::vector<Sample> samples = AllSamples(result.dataset);
  if (count > 0) page.AddHeading("Labels, as Pomona reads them");
  TextRenderer text;
  for (const size_t index : ChoosePreviews(samples, result.problems, count)) {
    const Sample& sample = samples[index];
    Image picture;
    try {
      picture = Thumbnail(ReadPhoto(sample.image, kPreviewSide).pixels, kPreviewSide);
    } catch (const Error&) {
      continue;  // it is among the problems
    }
    Annotate(picture, LabelsInPixels(sample.labels, picture.size()), result.dataset.ClassNames(),
             text);
    page.AddPicture(fmt::format("previews/{}-{}.jpg", index + 1, sample.image.stem().string()),
                    picture, sample.image.lexically_relative(result.dataset.root).string());
  }
}

}  // namespace

Table ContentsTable(const Dataset& dataset) {
  Table table{"contents", "Photos and boxes", {"split", "photos", "without fruit"}};
  table.header.append_range(dataset.ClassNames());
  for (const Split& split : dataset.splits) {
    const auto empty = std::ranges::count_if(
        split.samples, [](const Sample& sample) { return sample.labels.empty(); });
    table.rows.push_back({split.name, std::to_string(split.samples.size()), std::to_string(empty)});
    for (const int64_t count : CountBoxes(split))
      table.rows.back().push_back(std::to_string(count));
  }
  return table;
}

std::string DescribeFruitSizes(const CheckResult& result) {
  const std::vector<float>& sides = result.fruit_sides;
  return fmt::format(
      "At --imgsz {} the typical fruit is {:.0f} pixels across, and nine in ten are {:.0f} to "
      "{:.0f}. Those under {} are hard to find.",
      result.imgsz, Median(sides), Quantile(sides, 0.05), Quantile(sides, 0.95), kTinyFruit);
}

fs::path WriteCheckReport(const CheckResult& result, int previews, const fs::path& folder) {
  Page page(folder, "Check of " + result.dataset.root.filename().string());
  page.Add(ContentsTable(result.dataset));
  if (!result.fruit_sides.empty()) page.Add(SizePlot(result));
  AddProblems(result, page);
  AddPreviews(result, previews, page);
  return page.Write();
}

}  // namespace pomona
