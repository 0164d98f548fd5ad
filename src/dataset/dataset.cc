#include "dataset/dataset.h"

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/text.h"
#include "dataset/class_names.h"
#include "dataset/folder_names.h"
#include "dataset/label_files.h"

namespace pomona {
namespace {

// A photo's annotations. The first is used, and the others are compared with it.
using Candidates = std::vector<Annotation>;

bool HasErrors(const Annotation& annotation) {
  return std::ranges::any_of(annotation.problems, &Problem::IsError);
}

// But for the rounding to whole pixels that some formats have.
bool AreSameFruit(const std::vector<Label>& a, const std::vector<Label>& b, bool with_classes) {
  const auto is_in_b = [&](const Label& own) {
    return std::ranges::any_of(b, [&](const Label& other) {
      return Iou(own.box, other.box) > 0.7F && (!with_classes || own.class_id == other.class_id);
    });
  };
  return a.size() == b.size() && std::ranges::all_of(a, is_in_b);
}

class DatasetReader {
 public:
  DatasetReader(const fs::path& data, const ReadOptions& options)
      : data_(data),
        options_(options),
        layout_(FindLayout(data, options.only_split)),
        files_(layout_),
        problems_(layout_.problems),
        names_(DeclaredClassNames(layout_, files_.ClassLists(), problems_)),
        names_are_declared_(!names_.empty()) {}

  Dataset Read() {
    if (layout_.parts.empty()) {
      std::ranges::copy(layout_.coco.Problems(), std::back_inserter(problems_));
      throw Error(
          "{}", problems_.empty() ? data_.string() + ": no photos here" : problems_.front().Text());
    }
    std::vector<std::vector<Candidates>> found;  // by part and photo
    std::vector<const Annotation*> used;
    for (const Layout::Part& part : layout_.parts) {
      // Names that only the labels give must be the same whichever split is asked for.
      std::vector<Candidates>& photos = found.emplace_back();
      if (names_are_declared_ && !IsWanted(part)) continue;
      for (const fs::path& photo : part.photos) {
        if (!photos.emplace_back(CandidatesFor(photo)).empty())
          used.push_back(&photos.back().front());
      }
    }
    if (!names_are_declared_) names_ = ClassNamesInUse(layout_, used, problems_);

    Dataset dataset{.root = layout_.root};
    for (size_t index = 0; index < found.size(); ++index)
      dataset.splits.push_back(Resolve(layout_.parts[index], found[index]));
    std::ranges::copy(files_.Problems(), std::back_inserter(problems_));
    if (depends_on_coco_) std::ranges::copy(layout_.coco.Problems(), std::back_inserter(problems_));
    dataset.problems = std::move(problems_);
    return dataset;
  }

 private:
  bool IsWanted(const Layout::Part& part) const {
    return options_.only_split.empty() || part.split == options_.only_split ||
           part.split == kAllPhotos;
  }

  Candidates CandidatesFor(const fs::path& photo) const {
    Candidates candidates = layout_.coco.AnnotationsOf(photo);
    for (const fs::path& file : files_.Of(photo)) candidates.push_back(ReadAnnotation(file));
    std::erase_if(candidates, [&](const Annotation& one) {
      return one.is_foreign || one.format != options_.format.value_or(one.format);
    });
    // Where nothing says what YOLO's numbers mean, a format with names is worth more.
    std::ranges::stable_sort(candidates, {}, [&](const Annotation& one) {
      return std::pair(
          one.format == LabelFormat::kYolo && !names_are_declared_ && !one.boxes.empty(),
          one.format);
    });
    return candidates;
  }

  Split Resolve(const Layout::Part& part, std::vector<Candidates>& photos) {
    Split split{.class_names = names_,
                .name = part.split,
                .has_class_order = names_are_declared_ || !layout_.coco.ClassNames().empty(),
                .equalized = layout_.equalized};
    if (!IsWanted(part)) return split;
    const size_t first_problem = problems_.size();
    std::vector<Problem> unlabelled;
    for (size_t index = 0; index < photos.size(); ++index) {
      Sample& sample = split.samples.emplace_back(Sample{part.photos[index]});
      if (photos[index].empty()) {
        unlabelled.push_back({Fault::kNoLabelFile, sample.image, 0, "it has no label file"});
      } else {
        ResolveSample(photos[index], sample, split);
      }
    }
    if (unlabelled.size() == photos.size() && part.split != kUnassigned) {
      problems_.push_back({Fault::kNoLabels, data_, 0,
                           fmt::format("no photo in '{}' has a label file; expected one such as {}",
                                       part.split, UsualLabelFile(part.photos.front()).string())});
    } else {
      problems_.append_range(unlabelled);
    }
    depends_on_coco_ |= unlabelled.size() == photos.size();
    for (Problem& problem : std::span(problems_).subspan(first_problem)) problem.split = part.split;
    return split;
  }

  void ResolveSample(Candidates& candidates, Sample& sample, Split& split) {
    Annotation& chosen = candidates.front();
    sample.labels = ResolveLabels(chosen, sample.image, names_, options_.frame);
    sample.label_file = chosen.file;
    sample.coco_id = chosen.coco_id;
    std::ranges::stable_sort(chosen.problems, {}, &Problem::line);
    problems_.append_range(chosen.problems);
    depends_on_coco_ |= chosen.format == LabelFormat::kCoco;

    for (Annotation& other : candidates) {
      if (other.format == LabelFormat::kCoco) NoteCocoNumbers(other, sample, split);
      if (&other == &chosen) continue;
      const std::vector<Label> labels = ResolveLabels(other, sample.image, names_, options_.frame);
      if (HasErrors(other) || AreSameFruit(sample.labels, labels, names_are_declared_)) continue;
      problems_.push_back({Fault::kRivalLabels, other.file, 0,
                           fmt::format("it differs from {}, which is used", chosen.file.string())});
    }
    candidates.clear();
  }

  // Other detectors' predictions refer to photos and classes by these.
  void NoteCocoNumbers(const Annotation& annotation, Sample& sample, Split& split) const {
    if (sample.coco_id.empty()) sample.coco_id = annotation.coco_id;
    if (!split.class_of_category.empty()) return;
    for (const auto& [id, name] : layout_.coco.Categories(annotation.file)) {
      const auto found = std::ranges::find(names_, name);
      if (found != names_.end())
        split.class_of_category[id] = static_cast<int>(found - names_.begin());
    }
  }

  const fs::path& data_;
  const ReadOptions& options_;
  Layout layout_;
  LabelFiles files_;
  std::vector<Problem> problems_;
  std::vector<std::string> names_;
  bool names_are_declared_;
  bool depends_on_coco_ = false;  // a stale export that nothing needs is no fault
};

}  // namespace

std::vector<fs::path> ImagesOf(std::span<const Sample> samples) {
  std::vector<fs::path> images;
  for (const Sample& sample : samples) images.push_back(sample.image);
  return images;
}

Dataset ReadDataset(const fs::path& data, const ReadOptions& options) {
  return DatasetReader(data, options).Read();
}

std::vector<std::string> RefuseErrors(const std::vector<Problem>& problems) {
  std::vector<std::string> errors;
  std::map<Fault, std::vector<std::string>> warnings;
  for (const Problem& problem : problems)
    (problem.IsError() ? errors : warnings[problem.fault]).push_back(problem.Text());
  if (errors.size() == 1) throw Error("{}", errors.front());
  if (!errors.empty())
    throw Error("{} faults; `pomona check` lists all, with remedies:{}", errors.size(),
                Listed(errors));

  std::vector<std::string> summaries;
  summaries.reserve(warnings.size());
  for (const auto& [fault, lines] : warnings) {
    const bool is_repair =
        fault == Fault::kClipped || fault == Fault::kEmptyBox || fault == Fault::kRepeatedBox;
    summaries.push_back(CountedFaults(std::ssize(lines), fault) +
                        (is_repair ? "" : ":" + Listed(lines)));
  }
  return summaries;
}

Split LoadSplit(const fs::path& data, const std::string& split_name) {
  std::string name = split_name.empty() ? "val" : split_name;
  if (SplitNamed(name) == "val" && name.starts_with("valid")) name = "val";
  Dataset dataset = ReadDataset(data, {.only_split = name});
  if (split_name.empty() && dataset.splits.front().name == kAllPhotos) name = kAllPhotos;
  std::erase_if(dataset.problems, [&](const Problem& problem) {
    return !problem.split.empty() && problem.split != name;
  });

  const std::vector<std::string> warnings = RefuseErrors(dataset.problems);
  const auto found = std::ranges::find(dataset.splits, name, &Split::name);
  if (found == dataset.splits.end()) {
    throw Error(
        "{0}: no '{1}' entry or folder; add one such as '{1}: images/{1}', or make splits with "
        "`pomona split`",
        data.string(), name);
  }
  for (const std::string& warning : warnings)
    found->warnings.push_back(fmt::format("{}: {}", name, warning));
  return std::move(*found);
}

}  // namespace pomona
