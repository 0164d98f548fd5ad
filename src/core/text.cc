#include "core/text.h"

#include <fmt/ranges.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <span>

#include "core/error.h"

namespace pomona {

std::vector<std::string_view> SplitWords(std::string_view text, std::string_view separators) {
  constexpr size_t kMaxWords = 1'000'000;
  std::vector<std::string_view> words;
  for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    if (words.size() == kMaxWords)
      throw Error("a line has more than the limit of {} values", kMaxWords);
    const size_t end = text.find_first_of(separators, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

void ForEachLine(std::string_view text, const std::function<void(std::string_view, int)>& visit) {
  for (int line = 0; !text.empty();) {
    // Not find_first_of, which makes a call for each letter.
    const size_t end =
        std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; }) -
        text.begin();
    visit(text.substr(0, end), ++line);
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  }
}

void CheckJsonNesting(std::string_view json) {
  int depth = 0;
  for (size_t at = 0; at < json.size(); ++at) {
    const char letter = json[at];
    if (letter == '"') {
      while (++at < json.size() && json[at] != '"') at += json[at] == '\\' ? 1 : 0;
    } else if (letter == ']' || letter == '}') {
      depth = std::max(depth - 1, 0);
    } else if ((letter == '[' || letter == '{') && ++depth > kMaxNesting) {
      throw Error("its JSON nests deeper than the limit of {} levels", kMaxNesting);
    }
  }
}

std::string_view Trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string LowerCase(std::string text) {
  std::ranges::transform(text, text.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

std::optional<float> ToNumber(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double number = 0;
  const auto [end, status] = std::from_chars(word.begin(), word.end(), number);
  if (status != std::errc() || end != word.end() || !std::isfinite(static_cast<float>(number)))
    return {};
  return static_cast<float>(number);
}

LineIndex::LineIndex(std::string_view text) : text_(text), first_lines_{1} {
  for (size_t end = kBlock; end <= text.size(); end += kBlock)
    first_lines_.push_back(first_lines_.back() + CountBreaks(end - kBlock, end));
}

int LineIndex::LineAt(ptrdiff_t offset) const {
  if (offset < 0 || text_.empty()) return 0;
  const size_t at = std::min<size_t>(offset, text_.size() - 1);
  return first_lines_[at / kBlock] + CountBreaks(at - at % kBlock, at);
}

int LineIndex::CountBreaks(size_t begin, size_t end) const {
  const std::string_view part = text_.substr(begin, end - begin);
  auto breaks = static_cast<int>(std::ranges::count(part, '\n'));
  for (size_t at = part.find('\r'); at != std::string_view::npos; at = part.find('\r', at + 1))
    breaks += text_.substr(begin + at).starts_with("\r\n") ? 0 : 1;
  return breaks;
}

std::string Listed(const std::vector<std::string>& lines) {
  const size_t shown = std::min<size_t>(lines.size(), 10);
  std::string text = fmt::format("\n  {}", fmt::join(std::span(lines).first(shown), "\n  "));
  if (shown < lines.size()) text += fmt::format("\n  and {} more", lines.size() - shown);
  return text;
}

std::string Counted(int64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return plural.empty() ? fmt::format("{} {}s", count, singular)
                        : fmt::format("{} {}", count, plural);
}

std::string WithoutSecrets(std::string_view text) {
  const size_t at = text.rfind('@');
  const size_t mark = text.find("://");
  if (mark == std::string_view::npos) {
    if (at == std::string_view::npos) return std::string(text);
    const size_t start = text.rfind(' ', at) + 1;  // of what may be a mistyped URL
    return text.find(':', start) < at
               ? std::string(text.substr(0, start)).append(text.substr(at + 1))
               : std::string(text);
  }
  const std::string kept(text.substr(0, mark + 3));
  // A password may hold any character, and some cameras take it in the path or the query.
  const bool has_user = at != std::string_view::npos && at > mark;
  if (has_user && text.find('=', mark) < at && text.find_first_of("/?", mark + 3) < at) return kept;
  text.remove_prefix(has_user ? at + 1 : mark + 3);
  if (text.find_first_of("?=") == std::string_view::npos) return kept + std::string(text);
  return kept + std::string(text.substr(0, text.find_first_of("/?=")));
}

std::string CsvText(std::string_view text) {
  std::string field = "\"";
  if (text.find_first_of("=+-@\t\r") == 0) field += '\'';
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

}  // namespace pomona
