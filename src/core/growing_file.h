#pragma once

#include <fstream>

#include "core/error.h"
#include "core/files.h"
#include "core/last_error.h"

namespace pomona {

// A new file of records, which others may read while it is written.
class GrowingFile {
 public:
  explicit GrowingFile(fs::path path, std::string_view head = "")
      : path_(std::move(path)), file_(path_) {
    Append(head);
  }

  void Append(std::string_view text) {
    if (!(file_ << text << std::flush))
      throw Error("{}: cannot write: {}", path_.string(), LastSystemError());
  }

 private:
  fs::path path_;
  std::ofstream file_;
};

}  // namespace pomona
