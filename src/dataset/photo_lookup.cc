#include "dataset/photo_lookup.h"

#include <csv.h>

#include "core/error.h"
#include "core/text.h"
#include "dataset/folder_names.h"
#include "dataset/label_formats.h"

namespace pomona {
namespace {

using Row = std::vector<std::string>;

// "c.jpg", "b/c.jpg", "a/b/c.jpg"
std::vector<std::string> EndingsOf(const fs::path& path) {
  std::vector<std::string> endings;
  for (auto part = path.end(); part != path.begin() && endings.size() < 6;) {
    --part;
    endings.push_back(endings.empty() ? part->string() : part->string() + "/" + endings.back());
  }
  return endings;
}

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
  const std::vector<Row> rows = ParseCsv(Trimmed(text));
  const PhotoLookup lookup(samples);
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
      ++table.foreign_rows;
      continue;
    }
    Row cells(row.begin() + 1, row.end());
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.size() > table.columns.size())
      throw Error("the row of '{}' has more cells than the first row", row[0]);
    cells.resize(table.columns.size());
    if (!table.cells[*sample].empty() && table.cells[*sample] != cells)
      throw Error("'{}' has two rows that differ", row[0]);
    table.cells[*sample] = std::move(cells);
  }
  if (table.foreign_rows + 1 == std::ssize(rows)) {
    throw Error("its first column names none of the photos, such as '{}'",
                samples[0].image.filename().string());
  }
  return table;
}

}  // namespace

PhotoLookup::PhotoLookup(std::span<const Sample> samples) {
  for (int index = 0; index < std::ssize(samples); ++index) {
    const fs::path& image = samples[index].image;
    splits_.push_back(SplitNamed(image.parent_path().filename()));
    for (const fs::path& path : {image, fs::path(image).replace_extension()}) {
      for (const std::string& ending : EndingsOf(path)) {
        int& owner = by_ending_.try_emplace(ending, index).first->second;
        if (owner != index) owner = kSeveral;
      }
    }
  }
}

std::optional<int> PhotoLookup::Find(const std::string& written) const {
  const fs::path path = PortablePath(written).lexically_normal();
  std::optional<int> found;
  for (const std::string& ending : EndingsOf(path)) {
    const auto owner = by_ending_.find(ending);
    if (owner == by_ending_.end()) break;
    found = owner->second;
  }
  if (found == kSeveral) throw Error("several photos are named '{}'; give the folder too", written);
  // train/1.jpg is not val/1.jpg.
  const std::string split = SplitNamed(path.parent_path().filename());
  if (found && !split.empty() && !splits_[*found].empty() && split != splits_[*found]) return {};
  return found;
}

PhotoTable ReadPhotoTable(const fs::path& file, std::span<const Sample> samples) {
  const std::string text = ReadText(file, 64 * kMebibyte);
  return NamingFile(file, [&] { return ParsePhotoTable(text, samples); });
}

}  // namespace pomona
