#pragma once

#include <string>
#include <variant>
#include <vector>

#include "image/image.h"
#include "report/plot.h"
#include "report/table.h"

namespace pomona {

// A report: one HTML file that needs no other, and beside it each table, plot and picture as a
// file.
class Page {
 public:
  Page(fs::path folder, std::string title);

  void AddHeading(std::string_view text);
  void AddParagraph(std::string_view text);
  void Add(const Table& table);
  void Add(const Plot& plot);
  // Its file is `name`, below the report's folder.
  void AddPicture(const fs::path& name, const Image& picture, std::string_view caption);
  // The data for assets/gallery.js.
  void AddGallery(std::string_view json);

  const fs::path& Folder() const { return folder_; }
  // Returns the HTML file's path.
  fs::path Write() const;

 private:
  fs::path folder_;
  std::string title_;
  std::vector<std::variant<std::string, Plot>> parts_;  // plots are drawn together at the end
};

std::string DataUrl(std::string_view media_type, std::string_view bytes);

}  // namespace pomona
