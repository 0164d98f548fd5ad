#include "report/table.h"

#include <fmt/format.h>
#include <utf8.h>

#include "core/text.h"

namespace pomona {
namespace {

// In a terminal's cells, of which a Chinese character takes two. fmt knows, but tells only by
// padding.
size_t WidthOf(const std::string& text) {
  const size_t ample = 2 * text.size();
  return ample - (fmt::formatted_size("{:<{}}", text, ample) - text.size());
}

std::vector<Table::Row> AllRows(const Table& table) {
  std::vector<Table::Row> rows{table.header};
  rows.append_range(table.rows);
  for (Table::Row& row : rows) {
    for (std::string& cell : row)
      cell = utf8::replace_invalid(cell);  // a file's name may be any bytes
  }
  return rows;
}

}  // namespace

std::string ToText(const Table& table) {
  const std::vector<Table::Row> rows = AllRows(table);
  std::vector<size_t> widths(table.header.size());
  for (const Table::Row& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], WidthOf(row[column]));
  }
  std::string text;
  for (const Table::Row& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      if (column > 0) text += "  ";
      text += column < table.text_columns ? fmt::format("{:<{}}", row[column], widths[column])
                                          : fmt::format("{:>{}}", row[column], widths[column]);
    }
    text += '\n';
  }
  return table.note.empty() ? text : text + table.note + '\n';
}

std::string ToCsv(const Table& table) {
  std::string csv = "\uFEFF";  // or spreadsheets would not read it as UTF-8
  for (const Table::Row& row : AllRows(table)) {
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string& cell = row[column];
      if (column > 0) csv += ',';
      if (column >= table.text_columns && cell == "-") continue;
      csv += column >= table.text_columns && ToNumber(cell) ? cell : CsvText(cell);
    }
    csv += '\n';
  }
  return csv;
}

std::string ToHtml(const Table& table) {
  std::string html = fmt::format("<h3>{}</h3>\n<div class=\"scroll\"><table id=\"{}\">\n",
                                 HtmlText(table.title), table.name);
  std::string_view tag = "th";
  for (const Table::Row& row : AllRows(table)) {
    html += "<tr>";
    for (size_t column = 0; column < row.size(); ++column) {
      html +=
          fmt::format("<{0}{1}>{2}</{0}>", tag,
                      column < table.text_columns ? " class=\"text\"" : "", HtmlText(row[column]));
    }
    html += "</tr>\n";
    tag = "td";
  }
  return html + fmt::format("</table></div>\n<p class=\"note\">{}</p>\n", HtmlText(table.note));
}

std::string HtmlText(std::string_view text) {
  std::string html;
  for (const char letter : utf8::replace_invalid(text)) {
    html += std::string_view("&<>\"'").find(letter) == std::string_view::npos
                ? std::string(1, letter)
                : fmt::format("&#{};", static_cast<int>(letter));
  }
  return html;
}

std::string Percent(double share) { return fmt::format("{:.1f}", 100 * share); }

}  // namespace pomona
