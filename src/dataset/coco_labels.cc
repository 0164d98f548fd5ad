#include <nlohmann/json.hpp>
#include <set>
#include <unordered_map>

#include "core/arithmetic.h"
#include "dataset/json_reader.h"
#include "dataset/label_formats.h"

namespace pomona {
namespace {

using Value = JsonReader::Value;

// The three lists may come in any order, so boxes wait here until all are read.
struct PendingBox {
  int line = 0;
  std::string id;
  std::string image_id;
  int64_t category = 0;
  std::optional<Box> box;
  bool is_crowd = false;
  std::string fault;
};

// Around the outlines. A mask in run lengths is an object, and gives nothing.
std::optional<Box> BoxOfOutlines(Value& segmentation) {
  std::optional<Box> box;
  if (segmentation.type() != simdjson::ondemand::json_type::array) return box;
  for (Value outline : segmentation.get_array()) {
    if (outline.type() != simdjson::ondemand::json_type::array) continue;
    std::vector<float> numbers;
    for (Value number : outline.get_array()) numbers.push_back(JsonNumber(number));
    for (size_t index = 1; index < numbers.size(); index += 2) {
      const float x = numbers[index - 1];
      const float y = numbers[index];
      box = box.value_or(Box{x, y, x, y}).Including(x, y);
    }
  }
  return box;
}

void ParseBoxMember(std::string_view key, Value& value, PendingBox& pending) {
  if (key == "id") pending.id = ScalarText(value);
  if (key == "image_id") pending.image_id = ScalarText(value);
  if (key == "category_id") pending.category = std::llround(JsonNumber(value));
  if (key == "iscrowd")
    pending.is_crowd = value.raw_json_token().starts_with('t') || ScalarText(value) == "1";
  if (key == "segmentation" && !pending.box) pending.box = BoxOfOutlines(value);
  if (key == "bbox" && !value.is_null() && value.count_elements() > 0) {
    const auto [x, y, width, height] = JsonNumbers<4>(value, "[x, y, width, height]");
    if (width < 0 || height < 0) throw Error("the width or height is below 0");
    pending.box = {x, y, x + width, y + height};
  }
}

class CocoParser {
 public:
  CocoParser(std::string_view text, fs::path file) : reader_(text), file_(std::move(file)) {}

  CocoFile Parse() {
    reader_.Read([&](auto& document) {
      ForEachMember(document, [&](std::string_view key, Value& list) {
        if (key != "images" && key != "annotations" && key != "categories") return;
        for (Value entry : list.get_array()) {
          if (key == "images") AddPhoto(entry);
          if (key == "annotations") AddBox(entry);
          if (key == "categories") AddCategory(entry);
        }
      });
    });
    for (const PendingBox& pending : boxes_) Deliver(pending);
    // Roboflow lists the project itself as a category above the real ones.
    std::erase_if(coco_.categories, [&](const auto& category) {
      return !used_.contains(category.first) && parents_.contains(category.second);
    });
    return std::move(coco_);
  }

 private:
  void AddPhoto(Value& entry) {
    CocoFile::Entry photo{.annotation = {LabelFormat::kCoco, file_, reader_.LineOf(entry)}};
    Annotation& annotation = photo.annotation;
    ForEachMember(entry, [&](std::string_view key, Value& value) {
      if (key == "id") annotation.coco_id = ScalarText(value);
      if (key == "file_name") photo.file_name = PortablePath(std::string(ScalarText(value)));
      if (key == "width" && !value.is_null()) annotation.size.width = RoundToInt(JsonNumber(value));
      if (key == "height" && !value.is_null())
        annotation.size.height = RoundToInt(JsonNumber(value));
    });
    if (!photo_of_id_.try_emplace(annotation.coco_id, coco_.photos.size()).second) {
      coco_.problems.push_back({Fault::kBadLabel, file_, annotation.line,
                                fmt::format("two images have the id {}", annotation.coco_id)});
    }
    coco_.photos.push_back(std::move(photo));
  }

  void AddBox(Value& entry) {
    PendingBox& pending = boxes_.emplace_back(PendingBox{.line = reader_.LineOf(entry)});
    ForEachMember(entry, [&](std::string_view key, Value& value) {
      try {
        ParseBoxMember(key, value, pending);
      } catch (const Error& error) {
        pending.fault = error.what();
      }
    });
  }

  void AddCategory(Value& entry) {
    int64_t id = 0;
    std::string name;
    std::string parent;
    ForEachMember(entry, [&](std::string_view key, Value& value) {
      if (key == "id") id = std::llround(JsonNumber(value));
      if (key == "name") name = Trimmed(ScalarText(value));
      if (key == "supercategory") parent = Trimmed(ScalarText(value));
    });
    if (name.empty()) throw Error("category {} has no name", id);
    if (!coco_.categories.try_emplace(id, name).second)
      throw Error("two categories have the id {}", id);
    if (parent != name) parents_.insert(parent);
  }

  void Deliver(const PendingBox& pending) {
    // Such files are often one long line, so the id is the better guide.
    const auto about = [&](std::string_view text) {
      return fmt::format("annotation {}: {}", pending.id, text);
    };
    const auto photo = photo_of_id_.find(pending.image_id);
    if (photo == photo_of_id_.end()) {
      coco_.problems.push_back(
          {Fault::kOrphan, file_, pending.line, about("no image has the id " + pending.image_id)});
      return;
    }
    Annotation& annotation = coco_.photos[photo->second].annotation;
    annotation.CheckRoom();
    const auto category = coco_.categories.find(pending.category);
    if (pending.is_crowd) {
      annotation.Report(Fault::kNotABox, pending.line, about("a crowd is not one fruit"));
    } else if (!pending.fault.empty() || !pending.box) {
      annotation.Report(Fault::kBadLabel, pending.line,
                        about(pending.fault.empty() ? "it has no bbox" : pending.fault));
    } else if (category == coco_.categories.end()) {
      annotation.Report(Fault::kBadLabel, pending.line,
                        about(fmt::format("no category has the id {}", pending.category)));
    } else {
      used_.insert(pending.category);
      annotation.boxes.push_back({pending.line, *pending.box, category->second});
    }
  }

  JsonReader reader_;
  fs::path file_;
  CocoFile coco_;
  std::vector<PendingBox> boxes_;
  std::unordered_map<std::string, size_t> photo_of_id_;
  std::set<std::string> parents_;
  std::set<int64_t> used_;
};

}  // namespace

CocoFile ReadCoco(const fs::path& file) try {
  const std::string text = ReadText(file, kMaxJsonBytes);
  if (!text.contains(R"("file_name")") || !Trimmed(text).starts_with('{')) return {};
  return CocoParser(text, file).Parse();
} catch (const Error& error) {
  return {.problems = {{Fault::kBadLabel, file, 0, CauseOf(error, file)}}};
}

std::string FormatCoco(std::span<const LabelledPhoto> photos,
                       std::span<const std::string> class_names) {
  using Json = nlohmann::ordered_json;
  Json images = Json::array();
  Json annotations = Json::array();
  Json categories = Json::array();
  for (const LabelledPhoto& photo : photos) {
    images.push_back({{"id", images.size() + 1},
                      {"file_name", photo.image},
                      {"width", photo.size.width},
                      {"height", photo.size.height}});
    for (const auto& [box, class_id] : photo.labels) {
      annotations.push_back({{"id", annotations.size() + 1},
                             {"image_id", images.size()},
                             {"category_id", class_id + 1},
                             {"bbox",
                              {ToThousandths(box.x1), ToThousandths(box.y1),
                               ToThousandths(box.Width()), ToThousandths(box.Height())}},
                             {"area", ToThousandths(box.Area())},
                             {"iscrowd", 0}});
    }
  }
  for (const std::string& name : class_names)
    categories.push_back({{"id", categories.size() + 1}, {"name", name}});
  const Json file{{"info", Json::object()},
                  {"images", std::move(images)},
                  {"annotations", std::move(annotations)},
                  {"categories", std::move(categories)}};
  return file.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace pomona
