#pragma once

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"

namespace pomona {

// The library casts a fraction to whichever integer is asked for, which is undefined if it is too
// large.
inline void CheckFractions(const nlohmann::json& value) {
  if (value.is_number_float() && std::abs(value.get<double>()) > 1e9)
    throw Error("damaged: the number {} is out of range", value.dump());
  if (!value.is_structured()) return;
  for (const nlohmann::json& item : value) CheckFractions(item);
}

// For the JSON in a model file.
inline nlohmann::json ParseChecked(std::string_view text) {
  CheckJsonNesting(text);
  nlohmann::json value = nlohmann::json::parse(text);
  CheckFractions(value);
  return value;
}

}  // namespace pomona
