#include "dataset/photo_table.h"

#include <csv.h>

#include "core/error.h"
#include "core/text.h"
#include "dataset/photo_lookup.h"

namespace pomona {
namespace {

using Row = std::vector<std::string>;

// Spreadsheets write semicolons where the comma is the decimal mark, and tabs when copied from.
char SeparatorOf(std::string_view text) {
  const std::string_view header = text.substr(0, text.find_first_of("\r\n"));
  return std::ranges::max({',', ';', '\t'}, {},
                          [&](char mark) { return std::ranges::count(header, mark); });
}

// Without empty rows.
std::vector<Row> ParseCsv(std::string_view text) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  const char separator = SeparatorOf(text);
  csv_set_delim(&parser, separator);
  if (separator == '\t')
    csv_set_space_func(&parser, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
  std::vector<Row> rows(1);
  const auto on_cell = [](void* cell, size_t size, void* table) {
    static_cast<std::vector<Row>*>(table)->back().emplace_back(
        Trimmed({static_cast<const char*>(cell), size}));
  };
  const auto on_row_end = [](int /*letter*/, void* table) {
    static_cast<std::vector<Row>*>(table)->emplace_back();
  };
  const bool parsed =
      csv_parse(&parser, text.data(), text.size(), on_cell, on_row_end, &rows) == text.size() &&
      csv_fini(&parser, on_cell, on_row_end, &rows) == 0;
  csv_free(&parser);
  if (!parsed) throw Error("row {}: a quotation mark is out of place", rows.size());
  std::erase_if(rows, [](const Row& row) { return std::ranges::all_of(row, &std::string::empty); });
  return rows;
}

PhotoTable ParsePhotoTable(std::string_view text, std::span<const Sample> samples) {
  if (text.starts_with("sep="))
    text.remove_prefix(std::min<size_t>(5, text.size()));  // a hint for Excel
  const std::vector<Row> rows = ParseCsv(Trimmed(text));
  const PhotoLookup lookup(ImagesOf(samples));
  if (rows.empty() || rows[0].size() < 2 || lookup.Find(rows[0][0])) {
    throw Error("the first row must name the columns, as in 'photo,light'");
  }
  PhotoTable table{.cells = std::vector<Row>(samples.size())};
  for (const std::string& name : std::span(rows[0]).subspan(1))
    table.columns.push_back(LowerCase(name));
  while (!table.columns.empty() && table.columns.back().empty()) table.columns.pop_back();
  for (const Row& row : std::span(rows).subspan(1)) {
    const std::optional<int> sample = lookup.Find(row[0]);
    if (!sample) {
      table.strangers.push_back(row[0]);
      continue;
    }
    Row cells(row.begin() + 1, row.end());
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.size() > table.columns.size())
      throw Error("the row of '{}' has more cells than the first row, which must name the columns",
                  row[0]);
    cells.resize(table.columns.size());
    if (!table.cells[*sample].empty() && table.cells[*sample] != cells)
      throw Error("'{}' has two rows that differ", row[0]);
    table.cells[*sample] = std::move(cells);
  }
  if (table.strangers.size() + 1 == rows.size()) {
    throw Error("its first column names none of the photos, such as '{}'",
                samples[0].image.filename().string());
  }
  return table;
}

}  // namespace

PhotoTable ReadPhotoTable(const fs::path& file, std::span<const Sample> samples) {
  const std::string text = ReadText(file, 64 * kMebibyte);
  return NamingFile(file, [&] { return ParsePhotoTable(text, samples); });
}

}  // namespace pomona
