#include <utf8.h>

#include <pugixml.hpp>
#include <sstream>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/text.h"
#include "dataset/label_formats.h"

namespace pomona {
namespace {

float NumberIn(const pugi::xml_node& parent, const char* name) {
  const std::string_view text = Trimmed(parent.child_value(name));
  if (text.empty()) throw Error("<{}> is missing or empty", name);
  return ParseLabelNumber(text);
}

// VOC's own files count pixels from 1, but LabelImg and the tools after it write pixel edges.
WrittenBox ParseObject(const pugi::xml_node& object, int line) {
  const std::string name(Trimmed(object.child_value("name")));
  if (name.empty()) throw Error("the object has no <name>");
  if (!utf8::is_valid(name.begin(), name.end()))
    throw Error("not UTF-8 text; save it again with that encoding");
  const pugi::xml_node corners = object.child("bndbox");
  if (corners.empty()) throw Error("the object has no <bndbox>");
  const float x = NumberIn(corners, "xmin");
  const float y = NumberIn(corners, "ymin");
  return {line, Box{x, y, x, y}.Including(NumberIn(corners, "xmax"), NumberIn(corners, "ymax")),
          name};
}

template <typename Value>
void AddChild(pugi::xml_node parent, const char* name, const Value& value) {
  parent.append_child(name).text() = utf8::replace_invalid(fmt::format("{}", value)).c_str();
}

}  // namespace

void ParseVoc(std::string_view text, Annotation& annotation) {
  // This bounds the tree's memory. The parser neither recurses nor expands entities.
  constexpr ptrdiff_t kMaxMarks = 3'000'000;
  if (std::ranges::count(text, '<') + std::ranges::count(text, '=') > kMaxMarks)
    throw Error("more than the limit of {} XML tags and attributes", kMaxMarks);
  const LineIndex lines(text);
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer(text.data(), text.size());
      !parsed) {
    annotation.Report(Fault::kBadLabel, lines.LineAt(parsed.offset),
                      fmt::format("not valid XML ({})", parsed.description()));
    return;
  }
  const pugi::xml_node root = document.child("annotation");
  annotation.is_foreign = root.empty();
  // LabelImg writes zeros for a photo that it could not measure.
  const pugi::xml_node size = root.child("size");
  annotation.size = {size.child("width").text().as_int(), size.child("height").text().as_int()};
  annotation.line = lines.LineAt(size.offset_debug());
  for (const pugi::xml_node& object : root.children("object")) {
    annotation.CheckRoom();
    const int line = lines.LineAt(object.offset_debug());
    try {
      annotation.boxes.push_back(ParseObject(object, line));
    } catch (const Error& error) {
      annotation.Report(Fault::kBadLabel, line, error.what());
    }
  }
}

std::string FormatVoc(const LabelledPhoto& photo, std::span<const std::string> class_names) {
  const auto [width, height] = photo.size;
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("annotation");
  AddChild(root, "folder", photo.image.parent_path().filename().string());
  AddChild(root, "filename", photo.image.filename().string());
  const pugi::xml_node size = root.append_child("size");
  AddChild(size, "width", width);
  AddChild(size, "height", height);
  AddChild(size, "depth", 3);
  AddChild(root, "segmented", 0);
  for (const auto& [box, class_id] : photo.labels) {
    // At least a pixel each way, or rounding would lose the fruit.
    const int x1 = std::min(RoundToInt(box.x1), width - 1);
    const int y1 = std::min(RoundToInt(box.y1), height - 1);
    const int x2 = std::max(RoundToInt(box.x2), x1 + 1);
    const int y2 = std::max(RoundToInt(box.y2), y1 + 1);
    pugi::xml_node object = root.append_child("object");
    AddChild(object, "name", class_names[class_id]);
    AddChild(object, "pose", "Unspecified");
    AddChild(object, "truncated", x1 == 0 || y1 == 0 || x2 == width || y2 == height ? 1 : 0);
    AddChild(object, "difficult", 0);
    const pugi::xml_node corners = object.append_child("bndbox");
    AddChild(corners, "xmin", x1);
    AddChild(corners, "ymin", y1);
    AddChild(corners, "xmax", x2);
    AddChild(corners, "ymax", y2);
  }
  std::ostringstream text;
  document.save(text, "\t", pugi::format_indent | pugi::format_no_declaration);
  return text.str();
}

}  // namespace pomona
