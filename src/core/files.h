#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace pomona {

namespace fs = std::filesystem;

inline constexpr uintmax_t kMebibyte = uintmax_t{1} << 20;

// The whole file. One larger than `max_bytes` is refused unread.
std::string ReadFile(const fs::path& path, uintmax_t max_bytes);

// UTF-8 text, without its byte-order mark.
std::string ReadText(const fs::path& path, uintmax_t max_bytes);

// Writes a file, creating its folder. Readers see the old content or the new, never a part.
void WriteFile(const fs::path& path, std::string_view content);

// As WriteFile, and the promise also holds through a power cut. Slower: for models and checkpoints.
void WriteFileDurably(const fs::path& path, std::string_view content);

// The copy is writable, even if `from` is not.
void CopyFile(const fs::path& from, const fs::path& to);

// The deepest folder that holds both, or is one of them.
fs::path CommonFolder(const fs::path& a, const fs::path& b);

// Absolute, with no "." or "..". Links are left as they are.
inline fs::path FullPath(const fs::path& path) { return fs::absolute(path).lexically_normal(); }

// The same, and with no slash at its end, so that it has a filename() and a parent_path().
inline fs::path FolderPath(const fs::path& folder) { return FullPath(folder / "").parent_path(); }

// What is in it, sorted, but for hidden entries. Nothing if it is no folder that can be read.
std::vector<fs::path> ListFolder(const fs::path& folder);

// A file that is installed with the program, such as "lib/libpomona_torch.so".
fs::path InstalledFile(const fs::path& relative);

// With its dot, such as ".jpg".
std::string LowerCaseExtension(const fs::path& path);

}  // namespace pomona
