#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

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

// Absolute, with no "." or "..". Links are left as they are.
inline fs::path FullPath(const fs::path& path) { return fs::absolute(path).lexically_normal(); }

// With its dot, such as ".jpg".
std::string LowerCaseExtension(const fs::path& path);

}  // namespace pomona
