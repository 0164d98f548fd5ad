#include "detect/result_files.h"

#include <fmt/ranges.h>
#include <utf8.h>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"
#include "dataset/label_formats.h"
#include "image/annotate.h"
#include "image/image_file.h"

namespace pomona {
namespace {

// A file name may be any bytes, but JSON and CSV are UTF-8.
std::string SourceText(const PhotoResult& result) {
  return utf8::replace_invalid(result.photo.source.string());
}

bool HasNoCamera(const PhotoResult& result) {
  return result.frame != nullptr && result.size.empty();
}

// Members of a JSON object, each after a comma.
std::string FrameText(const Frame& frame) {
  std::string text = fmt::format(R"(, "frame": {}, "time": {:.3f})", frame.index, frame.seconds);
  if (!frame.captured) return text;
  const std::chrono::duration<double> since_1970 = frame.captured->time_since_epoch();
  return text +
         fmt::format(R"(, "captured": {:.3f}, "dropped": {})", since_1970.count(), frame.dropped);
}

std::string CornersText(const Box& box, std::string_view separator) {
  return fmt::format("{:.3f}", fmt::join({box.x1, box.y1, box.x2, box.y2}, separator));
}

// A photo with no fruit still gets a row, so that it differs from one that was never looked at.
std::string CsvRows(const PhotoResult& result, std::span<const std::string> class_names) {
  if (HasNoCamera(result)) return "";
  const std::string place = result.frame == nullptr ? "" : fmt::format("#{}", result.frame->index);
  const std::string photo = fmt::format("{},{},{}", CsvText(SourceText(result) + place),
                                        result.size.width, result.size.height);
  std::string rows = result.fruits.empty() ? photo + ",,,,,,\n" : "";
  for (const Fruit& fruit : result.fruits) {
    rows += fmt::format("{},{},{},{}\n", photo, CsvText(class_names[fruit.class_id]), fruit.score,
                        CornersText(fruit.box, ","));
  }
  return rows;
}

}  // namespace

std::string JsonLine(const PhotoResult& result, std::span<const std::string> class_names) {
  const std::string source = nlohmann::json(SourceText(result)).dump();
  if (HasNoCamera(result)) {
    return fmt::format(R"({{"source": {}, "time": {:.3f}, "no_camera": {}}})"
                       "\n",
                       source, result.frame->seconds,
                       nlohmann::json(utf8::replace_invalid(result.frame->trouble)).dump());
  }
  std::vector<std::string> fruits;
  fruits.reserve(result.fruits.size());
  for (const Fruit& fruit : result.fruits) {
    fruits.push_back(fmt::format(R"({{"box": [{}], "score": {}, "class": {}}})",
                                 CornersText(fruit.box, ", "), fruit.score,
                                 nlohmann::json(class_names[fruit.class_id]).dump()));
  }
  return fmt::format(R"({{"source": {}{}, "width": {}, "height": {}, "fruits": [{}]}})"
                     "\n",
                     source, result.frame == nullptr ? "" : FrameText(*result.frame),
                     result.size.width, result.size.height, fmt::join(fruits, ", "));
}

ResultFiles::ResultFiles(fs::path folder, const ResultFormats& formats,
                         std::vector<std::string> class_names)
    : folder_(std::move(folder)), formats_(formats), class_names_(std::move(class_names)) {
  if (formats.jsonl) jsonl_.emplace(folder_ / "detections.jsonl");
  // Spreadsheets read the file as UTF-8 only if it starts with a byte-order mark.
  if (formats.csv)
    csv_.emplace(folder_ / "detections.csv", "\uFEFFsource,width,height,class,score,x1,y1,x2,y2\n");
  if (formats.labels) {
    WriteFile(folder_ / "labels" / "classes.txt",
              fmt::format("{}\n", fmt::join(class_names_, "\n")));
  }
}

void ResultFiles::WritePhotoFiles(const PhotoResult& result, Image& pixels) {
  LabelledPhoto labelled{FullPath(result.photo.source), result.size};
  std::vector<float> scores;
  for (const Fruit& fruit : result.fruits) {
    labelled.labels.push_back({fruit.box, fruit.class_id});
    if (formats_.label_scores) scores.push_back(fruit.score);
  }
  const std::string name =
      result.photo.name +
      (result.frame == nullptr ? "" : fmt::format("/{:06}", result.frame->index));
  if (formats_.labels)
    WriteFile(folder_ / "labels" / (name + ".txt"), FormatYolo(labelled, scores));
  if (formats_.voc)
    WriteFile(folder_ / "annotations" / (name + ".xml"), FormatVoc(labelled, class_names_));
  if (formats_.images && result.frame == nullptr) {
    Annotate(pixels, result.fruits, class_names_, text_);
    WriteJpeg(folder_ / (name + ".jpg"), pixels);
  }
}

void ResultFiles::AppendRecords(const PhotoResult& result) {
  if (jsonl_) jsonl_->Append(JsonLine(result, class_names_));
  if (csv_) csv_->Append(CsvRows(result, class_names_));
}

}  // namespace pomona
