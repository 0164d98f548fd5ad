#include <cmath>
#include <nlohmann/json.hpp>

#include "core/arithmetic.h"
#include "dataset/json_reader.h"
#include "dataset/label_formats.h"

namespace pomona {
namespace {

struct Shape {
  std::string label;
  std::string type = "polygon";  // early versions had no other, and wrote none
  std::vector<std::array<float, 2>> points;
  std::string group;
};

Shape ParseShape(JsonReader::Value& entry) {
  Shape shape;
  ForEachMember(entry, [&](std::string_view key, JsonReader::Value& value) {
    if (key == "label") shape.label = Trimmed(ScalarText(value));
    if (key == "shape_type" && !value.is_null()) shape.type = ScalarText(value);
    if (key == "group_id") shape.group = ScalarText(value);
    if (key != "points") return;
    for (JsonReader::Value point : value.get_array())
      shape.points.push_back(JsonNumbers<2>(point, "[x, y]"));
  });
  if (shape.label.empty()) throw Error("the shape has no label");
  if (shape.points.empty()) throw Error("the shape has no points");
  return shape;
}

Box BoxAround(const Shape& shape) {
  const auto [x, y] = shape.points.front();
  if (shape.type == "circle") {  // its centre, and a point on it
    const float diameter = 2 * std::hypot(shape.points.back()[0] - x, shape.points.back()[1] - y);
    return Box::FromCentre(x, y, diameter, diameter);
  }
  Box box{x, y, x, y};
  for (const auto& point : shape.points) box = box.Including(point[0], point[1]);
  return box;
}

void ParseShapes(JsonReader::Value& shapes, const JsonReader& reader, Annotation& annotation) {
  std::map<std::pair<std::string, std::string>, size_t> box_of_group;
  for (JsonReader::Value entry : shapes.get_array()) {
    annotation.CheckRoom();
    const int line = reader.LineOf(entry);
    try {
      const Shape shape = ParseShape(entry);
      if (shape.type.starts_with("point") || shape.type.starts_with("line")) {
        annotation.Report(Fault::kNotABox, line, fmt::format("a {} has no area", shape.type));
        continue;
      }
      // The parts of a fruit that a twig divides share a label and a group.
      const Box box = BoxAround(shape);
      const auto [group, is_new] =
          box_of_group.try_emplace({shape.label, shape.group}, annotation.boxes.size());
      if (is_new || shape.group.empty() || shape.type != "polygon") {
        annotation.boxes.push_back({line, box, shape.label});
      } else {
        Box& whole = annotation.boxes[group->second].box;
        whole = whole.Including(box.x1, box.y1).Including(box.x2, box.y2);
      }
    } catch (const Error& error) {
      annotation.Report(Fault::kBadLabel, line, error.what());
    }
  }
}

}  // namespace

void ParseLabelMe(std::string_view text, Annotation& annotation) {
  JsonReader reader(text);
  annotation.is_foreign = true;
  reader.Read([&](auto& document) {
    if (document.type() != simdjson::ondemand::json_type::object) return;
    ForEachMember(document, [&](std::string_view key, JsonReader::Value& value) {
      if (key == "shapes") {
        annotation.is_foreign = false;
        ParseShapes(value, reader, annotation);
      } else if ((key == "imageWidth" || key == "imageHeight") && !value.is_null()) {
        annotation.line = reader.LineOf(value);
        (key == "imageWidth" ? annotation.size.width : annotation.size.height) =
            RoundToInt(JsonNumber(value));
      }
    });
  });
}

std::string FormatLabelMe(const LabelledPhoto& photo, std::span<const std::string> class_names) {
  using Json = nlohmann::ordered_json;
  Json shapes = Json::array();
  for (const auto& [box, class_id] : photo.labels) {
    shapes.push_back({{"label", class_names[class_id]},
                      {"points",
                       {{ToThousandths(box.x1), ToThousandths(box.y1)},
                        {ToThousandths(box.x2), ToThousandths(box.y2)}}},
                      {"group_id", nullptr},
                      {"shape_type", "rectangle"},
                      {"flags", Json::object()}});
  }
  const Json file{{"version", "5.0.1"},
                  {"flags", Json::object()},
                  {"shapes", shapes},
                  {"imagePath", photo.image.filename()},
                  {"imageData", nullptr},
                  {"imageHeight", photo.size.height},
                  {"imageWidth", photo.size.width}};
  return file.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace pomona
