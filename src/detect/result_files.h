#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/growing_file.h"
#include "detect/photo_list.h"
#include "image/image.h"
#include "image/text_renderer.h"
#include "pomona/box.h"
#include "video/frame_source.h"

namespace pomona {

struct PhotoResult {
  ListedPhoto photo;
  cv::Size size;  // upright
  std::vector<Fruit> fruits;
  const Frame* frame = nullptr;  // if it is one of a video or camera
};

// One line of JSON, with its line break.
std::string JsonLine(const PhotoResult& result, std::span<const std::string> class_names);

struct ResultFormats {
  bool images = false;
  bool jsonl = false;
  bool csv = false;
  bool labels = false;
  bool label_scores = false;
  bool voc = false;
};

// The files of one run of `detect`; docs/formats.md describes them.
class ResultFiles {
 public:
  ResultFiles(fs::path folder, const ResultFormats& formats, std::vector<std::string> class_names);

  // The photo's own files, or a frame's labels. It draws on a photo's `pixels`. Safe from several
  // threads.
  void WritePhotoFiles(const PhotoResult& result, Image& pixels);
  bool DrawsPictures() const { return formats_.images; }
  fs::path VideoPath(const ListedPhoto& video) const { return folder_ / (video.name + ".mp4"); }
  // The photo's records in the shared files, which are whole after each call.
  void AppendRecords(const PhotoResult& result);

 private:
  fs::path folder_;
  ResultFormats formats_;
  std::vector<std::string> class_names_;
  std::optional<GrowingFile> jsonl_;
  std::optional<GrowingFile> csv_;
  TextRenderer text_;
};

}  // namespace pomona
