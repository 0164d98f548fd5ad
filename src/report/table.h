#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pomona {

struct Table {
  using Row = std::vector<std::string>;

  std::string name;  // of its file
  std::string title;
  Row header;
  size_t text_columns = 1;  // these come first, and may hold users' words; the rest hold figures
  std::vector<Row> rows;
  std::string note;
};

// For a terminal: without the title, and with the note below.
std::string ToText(const Table& table);
std::string ToCsv(const Table& table);
std::string ToHtml(const Table& table);

std::string HtmlText(std::string_view text);

// "94.1"
std::string Percent(double share);

}  // namespace pomona
