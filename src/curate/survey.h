#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "dataset/dataset.h"

namespace pomona {

// The strongest first.
enum class Kinship : uint8_t { kSamePixels, kCopy, kOverlap };

struct Relation {
  Kinship kinship = Kinship::kSamePixels;
  int a = 0;  // below b
  int b = 0;

  auto operator<=>(const Relation&) const = default;
};

// What one look at every photo tells.
struct Survey {
  std::vector<cv::Size> sizes;      // empty for a photo that cannot be read
  std::vector<Problem> unreadable;  // in the order of the photos
  std::vector<Relation> relations;  // sorted; enough to connect each set of related photos
};

// Takes the share of a job that is done. It is called from one thread at a time.
using Progress = std::function<void(double)>;

// It keeps about 2 KB for each photo.
Survey SurveyPhotos(std::span<const Sample> samples, int threads, const Progress& progress = {});

// All the splits' samples, one split after the other.
std::vector<Sample> AllSamples(const Dataset& dataset);

}  // namespace pomona
