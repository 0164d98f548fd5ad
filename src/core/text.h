#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pomona {

// The pieces between any of `separators`, without empty ones. Throws past a million.
std::vector<std::string_view> SplitWords(std::string_view text, std::string_view separators);

// Calls visit(line, number) for every line, empty ones too, from 1. Lines end in LF, CRLF or CR.
void ForEachLine(std::string_view text, const std::function<void(std::string_view, int)>& visit);

// Throws if JSON nests deeper than kMaxNesting. It checks nothing else.
inline constexpr int kMaxNesting = 64;
void CheckJsonNesting(std::string_view json);

// Without spaces, tabs and line breaks at either end.
std::string_view Trimmed(std::string_view text);

// Of ASCII letters only.
std::string LowerCase(std::string text);

// Nothing unless the whole word is a finite number, with a point as its decimal mark.
std::optional<float> ToNumber(std::string_view word);

// Turns places in a text into line numbers, which count from 1. The text must outlive it.
class LineIndex {
 public:
  explicit LineIndex(std::string_view text);
  int LineAt(ptrdiff_t offset) const;

 private:
  static constexpr size_t kBlock = 256;

  int CountBreaks(size_t begin, size_t end) const;

  std::string_view text_;
  std::vector<int> first_lines_;  // of each block
};

// Up to ten of `lines`, each indented after a line break, and a count of the others.
std::string Listed(const std::vector<std::string>& lines);

// "1 image", "2 images". `plural` is needed only where it is not `singular` + "s".
std::string Counted(int64_t count, std::string_view singular, std::string_view plural = {});

// Without the user and password of a URL in it, or anything from its path on if it has a query.
std::string WithoutSecrets(std::string_view text);

// One CSV field that a spreadsheet shows as this text and never runs as a formula.
std::string CsvText(std::string_view text);

}  // namespace pomona
