#pragma once

#include <simdjson.h>

#include <array>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/text.h"

namespace pomona {

inline constexpr uintmax_t kMaxJsonBytes = uintmax_t{2} << 30;

// JSON in one pass, with no tree: COCO files and predictions run to hundreds of megabytes. It knows
// each value's line, for messages.
class JsonReader {
 public:
  using Value = simdjson::ondemand::value;
  using Object = simdjson::ondemand::object;

  explicit JsonReader(std::string_view text) : text_(text), lines_({text_.data(), text_.size()}) {
    CheckJsonNesting(text);
  }

  // Calls read(document), and turns the parser's exceptions into Errors.
  template <typename Reader>
  void Read(const Reader& read) {
    try {
      simdjson::ondemand::document document = parser_.iterate(text_);
      read(document);
    } catch (const simdjson::simdjson_error& error) {
      throw Error("not valid JSON, or not laid out as expected ({})", error.what());
    }
  }

  int LineOf(Value& value) const {
    return lines_.LineAt(value.raw_json_token().data() - text_.data());
  }

 private:
  simdjson::padded_string text_;
  LineIndex lines_;
  simdjson::ondemand::parser parser_;
};

// Calls visit(key, value) for each member. Values that it does not read are passed over.
template <typename Visitor>
void ForEachMember(JsonReader::Object object, const Visitor& visit) {
  for (simdjson::ondemand::field member : object) {
    const std::string_view key = member.unescaped_key();
    visit(key, member.value());
  }
}

// A string's content, or any other scalar as it is written; empty for null. Tools disagree on which
// numbers and identifiers are quoted.
std::string_view ScalarText(JsonReader::Value& value);
float JsonNumber(JsonReader::Value& value);

// An array of just so many numbers. `layout` names them, for the message if it is not.
template <size_t kCount>
std::array<float, kCount> JsonNumbers(JsonReader::Value& value, std::string_view layout) {
  std::array<float, kCount> numbers{};
  size_t count = 0;
  for (JsonReader::Value element : value.get_array()) {
    if (count++ < kCount) numbers[count - 1] = JsonNumber(element);
  }
  if (count != kCount)
    throw Error("{} where {} is expected", Counted(static_cast<int64_t>(count), "number"), layout);
  return numbers;
}

}  // namespace pomona
