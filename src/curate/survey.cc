#include "curate/survey.h"

#include <xxhash.h>

#include <atomic>
#include <opencv2/imgproc.hpp>
#include <unordered_map>

#include "core/arithmetic.h"
#include "core/error.h"
#include "curate/disc.h"
#include "curate/landmarks.h"
#include "image/image_file.h"
#include "image/letterbox.h"

namespace pomona {
namespace {

// Enough to see an overlap of a tenth, and a size that JPEG decodes quickly.
constexpr int kLongSide = 160;

}  // namespace

Survey SurveyPhotos(std::span<const Sample> samples, int threads, const Progress& progress) {
  const int count = static_cast<int>(samples.size());
  Survey survey{std::vector<cv::Size>(count), std::vector<Problem>(count)};
  std::vector<uint64_t> hashes(count);
  std::vector<std::optional<Disc>> discs(count);
  std::vector<std::vector<Landmark>> landmarks(count);
  std::atomic<int> done = 0;
  ThreadPool pool(threads);
  pool.ParallelFor(count, [&](int index, int thread) {
    const fs::path& path = samples[index].image;
    try {
      const Photo photo = ReadPhoto(path, kLongSide);
      survey.sizes[index] = photo.size;
      hashes[index] =
          XXH3_64bits(photo.pixels.data, photo.pixels.total() * photo.pixels.elemSize());
      cv::Mat1b grey;
      cv::cvtColor(Thumbnail(photo.pixels, kLongSide), grey, cv::COLOR_RGB2GRAY);
      discs[index] = DiscOf(grey);
      landmarks[index] = LandmarksOf(grey);
    } catch (const Error& error) {
      survey.unreadable[index] = {Fault::kUnreadablePhoto, path, 0, CauseOf(error, path)};
    }
    const int done_now = ++done;
    if (thread == 0 && progress) progress(Share(done_now, count));
  });
  std::erase_if(survey.unreadable, [](const Problem& problem) { return problem.file.empty(); });

  // Many repeats of one photo would crowd its altered copies out of the searches below.
  std::unordered_map<uint64_t, int> first_with;
  for (int index = 0; index < count; ++index) {
    if (survey.sizes[index].empty()) continue;
    const int first = first_with.try_emplace(hashes[index], index).first->second;
    if (first == index) continue;
    survey.relations.push_back({Kinship::kSamePixels, first, index});
    discs[index].reset();
    landmarks[index].clear();
  }
  for (const auto& [a, b] : FindCopies(discs, pool))
    survey.relations.push_back({Kinship::kCopy, std::min(a, b), std::max(a, b)});
  for (const auto& [a, b] : FindOverlaps(landmarks))
    survey.relations.push_back({Kinship::kOverlap, a, b});
  std::ranges::sort(survey.relations);
  survey.relations.erase(std::ranges::unique(survey.relations).begin(), survey.relations.end());
  return survey;
}

std::vector<Sample> AllSamples(const Dataset& dataset) {
  std::vector<Sample> samples;
  for (const Split& split : dataset.splits) samples.append_range(split.samples);
  return samples;
}

}  // namespace pomona
