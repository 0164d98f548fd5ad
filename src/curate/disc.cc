#include "curate/disc.h"

#include <opencv2/flann.hpp>
#include <opencv2/imgproc.hpp>

#include "core/arithmetic.h"

namespace pomona {
namespace {

constexpr int kRings = Disc::kRings;
constexpr int kAngles = Disc::kAngles;
// Sky above grass, which strangers share, lies in the lowest harmonics of each ring.
constexpr int kLowestHarmonic = 3;
constexpr int kKeyHarmonics = 10;
constexpr int kKeyLength = kRings * kKeyHarmonics;
constexpr int kNeighbours = 12;
// Trees are approximate, and fail outright where there are hardly more photos than neighbours.
constexpr int kMostComparedWithAll = 2000;
constexpr float kMinLikeness = 0.7F;

// The photo's own short side, where a rotation has enlarged the canvas and filled its corners.
float DiameterOf(const cv::Mat1b& grey) {
  const auto whole = static_cast<float>(std::min(grey.cols, grey.rows));
  const int fill = grey(0, 0);
  for (const int corner :
       {grey(0, grey.cols - 1), grey(grey.rows - 1, 0), grey(grey.rows - 1, grey.cols - 1)}) {
    if (std::abs(corner - fill) > 2) return whole;
  }
  cv::Mat1b difference;
  cv::absdiff(grey, fill, difference);
  cv::Mat1b content;
  cv::medianBlur(difference > 6, content, 3);
  std::vector<cv::Point> points;
  cv::findNonZero(content, points);
  if (points.empty()) return whole;
  // A canvas of the old size has cut the photo's own corners off, and left an octagon.
  const cv::Size2f sides = cv::minAreaRect(points).size;
  std::vector<cv::Point> hull;
  cv::convexHull(points, hull);
  const bool is_rectangle = cv::contourArea(hull) > 0.97 * sides.area();
  return is_rectangle && sides.area() > 0.3F * static_cast<float>(grey.total())
             ? std::min(sides.width, sides.height)
             : whole;
}

// [kRings, kAngles], from a third of the radius outwards: nearer the centre, samples would repeat.
cv::Mat1f SampleRings(const cv::Mat1b& grey) {
  constexpr int kFiner = 4;
  constexpr int kSkipped = kRings / 3;
  const float diameter = DiameterOf(grey);
  cv::Mat1b smooth;
  cv::GaussianBlur(grey, smooth, {}, diameter / 100);
  cv::Mat1b polar;  // a row for each angle
  cv::warpPolar(smooth, polar, {kFiner * (kRings + kSkipped), kFiner * kAngles},
                cv::Point2f(cv::Point(grey.cols - 1, grey.rows - 1)) / 2, 0.48 * diameter,
                cv::INTER_LINEAR | cv::WARP_FILL_OUTLIERS);
  double darkest = 0;
  double brightest = 0;
  cv::minMaxLoc(polar, &darkest, &brightest);
  if (brightest - darkest < 6) return {};
  cv::equalizeHist(polar, polar);
  cv::Mat1f rings;
  cv::resize(cv::Mat1f(polar.colRange(kFiner * kSkipped, polar.cols)), rings, {kRings, kAngles}, 0,
             0, cv::INTER_AREA);
  return rings.t();
}

// Of unit length. A few broad patches can agree by chance, so in comparing two discs fine detail is
// given more weight. The search for candidates does better without, as noise lies there too.
cv::Mat2f SpectrumOf(const Disc& disc, bool stress_detail) {
  constexpr int kFinestStressed = 12;
  const cv::Mat1f rings = cv::Mat(kRings, kAngles, CV_8S, const_cast<int8_t*>(disc.samples.data()));
  cv::Mat2f spectrum;
  cv::dft(rings, spectrum, cv::DFT_ROWS | cv::DFT_COMPLEX_OUTPUT);
  for (int ring = 0; stress_detail && ring < kRings; ++ring) {
    for (int bin = 0; bin < kAngles; ++bin)
      spectrum(ring, bin) *= std::min({bin, kAngles - bin, kFinestStressed});
  }
  return spectrum / cv::norm(spectrum);
}

// The correlation at the best turn and flip: 1 for a perfect copy, and mostly under 0.5 for
// strangers.
float LikenessOf(const cv::Mat2f& a, const cv::Mat2f& b) {
  double best = 0;
  for (const bool flipped : {false, true}) {  // correlating with a reversed ring is convolving
    cv::Mat2f products;
    cv::mulSpectrums(a, b, products, cv::DFT_ROWS, /*conjB=*/!flipped);
    cv::Mat2f sum;
    cv::reduce(products, sum, 0, cv::REDUCE_SUM);
    // Padded with zeros, which also gives the turns between two samples.
    cv::Mat2f padded = cv::Mat2f::zeros(1, 4 * kAngles);
    sum.colRange(0, kAngles / 2).copyTo(padded.colRange(0, kAngles / 2));
    cv::idft(padded, padded);
    for (const cv::Vec2f& turn : padded) best = std::max(best, 2.0 * turn[0]);
  }
  return static_cast<float>(best);
}

// The strengths of the harmonics, which no turn or flip changes.
void WriteKey(const Disc& disc, float* key) {
  const cv::Mat2f spectrum = SpectrumOf(disc, /*stress_detail=*/false);
  for (int index = 0; index < kKeyLength; ++index) {
    key[index] = static_cast<float>(
        cv::norm(spectrum(index / kKeyHarmonics, kLowestHarmonic + index % kKeyHarmonics)));
  }
}

}  // namespace

std::optional<Disc> DiscOf(const cv::Mat1b& grey) {
  if (std::min(grey.cols, grey.rows) < 16) return {};
  cv::Mat1f rings = SampleRings(grey);
  if (rings.empty()) return {};
  cv::dft(rings, rings, cv::DFT_ROWS);  // packed: the mean, then two numbers for each harmonic
  rings.colRange(0, 2 * kLowestHarmonic - 1) = 0;
  cv::idft(rings, rings, cv::DFT_ROWS | cv::DFT_SCALE);
  const double largest = cv::norm(rings, cv::NORM_INF);
  if (largest < 8) return {};
  Disc disc;
  rings.convertTo(cv::Mat(kRings, kAngles, CV_8S, disc.samples.data()), CV_8S, 127 / largest);
  return disc;
}

std::vector<std::pair<int, int>> FindCopies(std::span<const std::optional<Disc>> discs,
                                            ThreadPool& pool) {
  std::vector<int> photos;
  for (int photo = 0; photo < std::ssize(discs); ++photo) {
    if (discs[photo]) photos.push_back(photo);
  }
  const int count = static_cast<int>(photos.size());
  if (count < 2) return {};
  cv::Mat1f keys(count, kKeyLength);
  pool.ParallelFor(count,
                   [&](int row, int /*thread*/) { WriteKey(*discs[photos[row]], keys[row]); });

  cv::setRNGSeed(1);  // the trees are random, and `split` must repeat
  cv::flann::Index index;
  if (count <= kMostComparedWithAll) {
    index.build(keys, cv::flann::LinearIndexParams());
  } else {
    index.build(keys, cv::flann::KDTreeIndexParams(4));
  }
  cv::Mat1i neighbours;
  cv::Mat1f distances;
  index.knnSearch(keys, neighbours, distances, std::min(count, kNeighbours),
                  cv::flann::SearchParams(256));

  std::vector<std::vector<int>> copies(count);
  pool.ParallelFor(count, [&](int row, int /*thread*/) {
    const cv::Mat2f spectrum = SpectrumOf(*discs[photos[row]], /*stress_detail=*/true);
    for (const int other : neighbours.row(row)) {
      if (other != row &&
          LikenessOf(spectrum, SpectrumOf(*discs[photos[other]], /*stress_detail=*/true)) >=
              kMinLikeness) {
        copies[row].push_back(photos[other]);
      }
    }
  });
  std::vector<std::pair<int, int>> pairs;
  for (int row = 0; row < count; ++row) {
    for (const int other : copies[row]) pairs.emplace_back(photos[row], other);
  }
  return pairs;
}

}  // namespace pomona
