#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dataset/dataset.h"
#include "detect/pipeline.h"
#include "evaluate/conditions.h"

namespace pomona {

// What one detector found in a split's photos, and what is known of its cost.
struct Predictions {
  std::string name;
  std::vector<std::vector<Fruit>>
      fruits;  // by sample, best first, in its pixels and the dataset's classes
  std::optional<float> confidence;  // the detector's own threshold
  std::optional<double> parameters;
  std::optional<double> file_bytes;
  std::optional<double> milliseconds;  // for a decoded photo
};

inline constexpr int kNotInDataset = -1;

// For each of a detector's classes, the dataset's of the same name, or kNotInDataset. It throws if
// the detector lacks one. With one class each, the names do not matter.
std::vector<int> MatchClasses(const std::vector<std::string>& detector_names,
                              const std::vector<std::string>& dataset_names);

// A split's photos, and what evaluation needs to know of their pixels. Each is decoded for that
// only if no model has to see it anyway.
class TestSet {
 public:
  // `tags` is a CSV file, or empty. Without an estimate of the light, headers are enough.
  TestSet(Split split, const fs::path& tags, int threads, bool estimate_light = true);

  // Exactly what a Pipeline with these options finds, down to kEvaluationConfidence.
  Predictions Run(const Model& model, const DetectOptions& options);
  // The median time of that Pipeline on the first few photos.
  double Time(const Model& model, const DetectOptions& options) const;
  // Looks at the photos, unless Run has. Those below need one or the other.
  void Measure();

  const Split& Labels() const { return split_; }
  cv::Size SizeOf(int sample) const { return seen_[sample].size; }
  // The samples that could be read. All figures leave the others out.
  std::vector<int> Readable() const;
  std::vector<std::string> Failures() const;
  // The tags, and estimates of the light and overlap if those are not among them. By sample.
  std::vector<Condition> Conditions() const;

 private:
  struct Seen {
    cv::Size size;
    std::string_view light;
    std::string failure;
  };

  // Empty if it cannot be read. Safe from several threads, for different samples.
  Photo See(int sample, int long_side);
  bool IsTagged(std::string_view condition) const;

  Split split_;
  std::vector<Condition> tagged_;
  int threads_;
  bool estimates_light_;
  std::vector<Seen> seen_;
};

}  // namespace pomona
