#include "report/gallery.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>

#include "image/annotate.h"
#include "image/codecs.h"
#include "image/letterbox.h"
#include "image/side_by_side.h"

namespace pomona {
namespace {

using Json = nlohmann::json;

// These keep a page to a few megabytes.
constexpr size_t kPhotos = 18;
constexpr size_t kSavedPhotos = 6;
constexpr int kLongSide = 720;
constexpr double kLowestShown = 0.01;

double LowestOf(const Assessment& assessment) {
  return assessment.confidence < kLowestShown ? 0 : kLowestShown;
}

// Those with the most errors first.
std::vector<int> WorstScenes(std::span<const Assessment> assessments) {
  std::vector<int> scenes(assessments.front().scenes.size());
  std::ranges::iota(scenes, 0);
  std::ranges::stable_sort(scenes, std::greater(), [&](int scene) {
    int64_t errors = 0;
    for (const Assessment& one : assessments)
      errors += one.counts[scene].Missed() + one.counts[scene].False();
    return errors;
  });
  return scenes | std::views::take(kPhotos) | std::ranges::to<std::vector>();
}

Json ToJson(const Box& box) {
  return {ToThousandths(box.x1), ToThousandths(box.y1), ToThousandths(box.x2),
          ToThousandths(box.y2)};
}
Json ToJson(const Counts& counts) { return {counts.detections, counts.correct}; }

Json FruitsJson(const Assessment& assessment, int index) {
  const Scene& scene = assessment.scenes[index];
  const std::vector<Verdict> verdicts = Match(scene);
  Json fruits = Json::array();
  for (size_t rank = 0; rank < verdicts.size() && scene.fruits[rank].score >= LowestOf(assessment);
       ++rank) {
    const Fruit& fruit = scene.fruits[rank];
    fruits.push_back({{"box", ToJson(fruit.box)},
                      {"score", fruit.score},
                      {"class", fruit.class_id},
                      {"label", verdicts[rank].label}});
  }
  return fruits;
}

Json DetectorJson(const Assessment& assessment) {
  Json sweep = Json::array();
  for (const Counts& counts : assessment.sweep) sweep.push_back(ToJson(counts));
  return {{"name", assessment.detector.name},
          {"confidence", assessment.confidence},
          {"lowest", LowestOf(assessment)},
          {"counts", ToJson(assessment.metrics.overall.counts)},
          {"sweep", std::move(sweep)}};
}

Image Compared(std::span<const Assessment> assessments, int scene, const Photo& photo,
               std::span<const std::string> class_names, TextRenderer& text) {
  const float scale = static_cast<float>(photo.pixels.cols) / static_cast<float>(photo.size.width);
  std::vector<Label> labels = assessments.front().scenes[scene].labels;
  for (Label& label : labels) label.box = label.box.Scaled(scale, scale);
  std::vector<Panel> panels{{photo.pixels.clone(), fmt::format("labels: {}", labels.size())}};
  Annotate(panels[0].picture, labels, class_names, text);
  for (const Assessment& one : assessments) {
    const Counts& counts = one.counts[scene];
    std::vector<Fruit> fruits(one.scenes[scene].fruits.begin(),
                              one.scenes[scene].fruits.begin() + counts.detections);
    for (Fruit& fruit : fruits) fruit.box = fruit.box.Scaled(scale, scale);
    panels.push_back(
        {photo.pixels.clone(), fmt::format("{}: {} missed, {} false", one.detector.name,
                                           counts.Missed(), counts.False())});
    Annotate(panels.back().picture, fruits, class_names, text);
  }
  return SideBySide(panels, text);
}

}  // namespace

void AddGallery(std::span<const Assessment> assessments, const TestSet& set, Page& page) {
  const Split& split = set.Labels();
  const std::vector<int> samples = set.Readable();
  Json data{{"classes", split.class_names},
            {"labels", assessments.front().metrics.overall.counts.labels}};
  for (const Assessment& assessment : assessments)
    data["detectors"].push_back(DetectorJson(assessment));
  TextRenderer text;
  for (const int scene : WorstScenes(assessments)) {
    const fs::path& path = split.samples[samples[scene]].image;
    Photo photo = ReadPhoto(path, kLongSide);
    photo.pixels = Thumbnail(photo.pixels, kLongSide);
    Json entry{{"name", path.filename()},
               {"src", DataUrl("image/jpeg", EncodeJpeg(photo.pixels))},
               {"width", photo.size.width},
               {"height", photo.size.height},
               {"labels", Json::array()}};
    for (const Label& label : assessments.front().scenes[scene].labels) {
      entry["labels"].push_back({{"box", ToJson(label.box)}, {"class", label.class_id}});
    }
    for (const Assessment& assessment : assessments)
      entry["fruits"].push_back(FruitsJson(assessment, scene));
    data["photos"].push_back(std::move(entry));
    if (const size_t place = data["photos"].size();
        assessments.size() > 1 && place <= kSavedPhotos) {
      WriteJpeg(
          page.Folder() / "side-by-side" / fmt::format("{}-{}.jpg", place, path.stem().string()),
          Compared(assessments, scene, photo, split.class_names, text));
    }
  }
  page.AddHeading("Misses and false detections");
  page.AddParagraph(
      "The photos with the most errors. Move a slider to try another confidence, and point at a "
      "box for its class and score.");
  page.AddGallery(data.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace pomona
