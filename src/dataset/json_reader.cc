#include "dataset/json_reader.h"

#include "dataset/label_formats.h"

namespace pomona {

std::string_view ScalarText(JsonReader::Value& value) {
  const std::string_view token = value.raw_json_token();
  if (token.starts_with("null")) return {};
  return token.starts_with('"') ? value.get_string().value() : Trimmed(token);
}

float JsonNumber(JsonReader::Value& value) { return ParseLabelNumber(ScalarText(value)); }

}  // namespace pomona
