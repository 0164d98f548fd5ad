#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pomona {

// The pieces between any of `separators`, without empty ones.
std::vector<std::string_view> SplitWords(std::string_view text, std::string_view separators);

// Every line, empty ones too, so that an index is a line number. Lines end in LF, CRLF or CR.
std::vector<std::string_view> SplitLines(std::string_view text);

// "1 image", "2 images". `plural` is needed only where it is not `singular` + "s".
std::string Counted(int64_t count, std::string_view singular, std::string_view plural = {});

// One CSV field that a spreadsheet shows as this text and never runs as a formula.
std::string CsvText(std::string_view text);

}  // namespace pomona
