#include "core/yaml.h"

#include <yaml-cpp/depthguard.h>

#include "core/error.h"
#include "core/text.h"

namespace pomona {
namespace {

constexpr size_t kMaxExpandedBytes = 4 * kMebibyte;

// An alias is one node in memory, but whoever reads the document meets it each time.
void CheckExpanded(const YAML::Node& node, int depth, size_t& bytes) {
  if (depth > kMaxNesting)
    throw Error("its YAML nests deeper than the limit of {} levels", kMaxNesting);
  bytes += 2 + node.Scalar().size();
  if (bytes > kMaxExpandedBytes)
    throw Error("its aliases expand past the limit of {} MiB", kMaxExpandedBytes / kMebibyte);
  for (const auto& entry : node) {
    if (node.IsMap()) CheckExpanded(entry.first, depth + 1, bytes);
    CheckExpanded(node.IsMap() ? entry.second : YAML::Node(entry), depth + 1, bytes);
  }
}

}  // namespace

YAML::Node ReadYaml(const fs::path& file) {
  std::string text;  // yaml-cpp misses a lone CR
  ForEachLine(ReadText(file, kMebibyte),
              [&](std::string_view line, int /*number*/) { (text += line) += '\n'; });
  return NamingFile(file, [&] {
    try {
      const YAML::Node yaml = YAML::Load(text);
      size_t bytes = 0;
      CheckExpanded(yaml, 0, bytes);
      return yaml;
    } catch (const YAML::DeepRecursion&) {
      throw Error("its YAML nests deeper than the limit of {} levels", kMaxNesting);
    } catch (const YAML::Exception& error) {
      const bool pasted = text.contains("\u00A0");
      throw Error("line {}: not valid YAML ({}){}", error.mark.line + 1, error.msg,
                  pasted ? "; the file has no-break spaces, so retype its spaces" : "");
    }
  });
}

}  // namespace pomona
