#include "core/files.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>
#include <utf8.h>

#include <cstdio>
#include <limits>
#include <memory>
#include <system_error>

#include "core/error.h"
#include "core/last_error.h"
#include "core/text.h"

namespace pomona {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void WriteAndRename(const fs::path& path, std::string_view content, bool durable) {
  std::error_code ignored;  // a folder that cannot be made shows below, as a file that cannot be
  fs::create_directories(path.parent_path(), ignored);
  const fs::path partial = path.parent_path() / ("." + path.filename().string() + ".partial");
  const File file(std::fopen(partial.c_str(), "wb"), std::fclose);
  const bool written =
      file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
      std::fflush(file.get()) == 0 && (!durable || fsync(fileno(file.get())) == 0) &&
      std::rename(partial.c_str(), path.c_str()) == 0;
  if (written) return;
  const std::string cause = LastSystemError();
  fs::remove(partial, ignored);
  throw Error("{}: cannot write: {}", path.string(), cause);
}

}  // namespace

std::string ReadFile(const fs::path& path, uintmax_t max_bytes) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error) throw Error("{}: {}", path.string(), error.message());
  if (size > max_bytes) {
    throw Error("{}: larger than the limit of {} MiB", path.string(), max_bytes / kMebibyte);
  }
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string content(size, '\0');
  if (!file || std::fread(content.data(), 1, size, file.get()) != size) {
    throw Error("{}: cannot read: {}", path.string(), LastSystemError());
  }
  return content;
}

std::string ReadText(const fs::path& path, uintmax_t max_bytes) {
  std::string text = ReadFile(path, max_bytes);
  if (!utf8::is_valid(text.begin(), text.end()) || text.contains('\0')) {
    throw Error("{}: not UTF-8 text; save it again with that encoding", path.string());
  }
  if (utf8::starts_with_bom(text.begin(), text.end())) text.erase(0, 3);
  return text;
}

void WriteFile(const fs::path& path, std::string_view content) {
  WriteAndRename(path, content, /*durable=*/false);
}

void WriteFileDurably(const fs::path& path, std::string_view content) {
  WriteAndRename(path, content, /*durable=*/true);
}

void CopyFile(const fs::path& from, const fs::path& to) {
  WriteFile(to, ReadFile(from, std::numeric_limits<uintmax_t>::max()));
}

fs::path CommonFolder(const fs::path& a, const fs::path& b) {
  fs::path common;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end() && *x == *y; ++x, ++y)
    common /= *x;
  return common;
}

std::vector<fs::path> ListFolder(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry);
  }
  std::ranges::sort(entries, {}, &fs::path::native);
  return entries;
}

fs::path InstalledFile(const fs::path& relative) {
  // Found once, and by the folder, since an upgrade may replace the file while this runs.
  static const fs::path kRoot = [] {
    Dl_info symbol;
    link_map* binary = nullptr;
    dladdr1(reinterpret_cast<void*>(&InstalledFile), &symbol, reinterpret_cast<void**>(&binary),
            RTLD_DL_LINKMAP);
    // This code lies in a library in lib/, or in bin/pomona, for which the loader has no name.
    const fs::path file =
        *binary->l_name == '\0' ? fs::read_symlink("/proc/self/exe") : binary->l_name;
    return fs::canonical(file.parent_path()).parent_path();
  }();
  return kRoot / relative;
}

std::string LowerCaseExtension(const fs::path& path) { return LowerCase(path.extension()); }

}  // namespace pomona
