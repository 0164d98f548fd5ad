#include "dataset/data_yaml.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "core/yaml.h"
#include "dataset/folder_names.h"
#include "dataset/label_formats.h"

namespace pomona {
namespace {

bool IsGiven(const YAML::Node& node) { return node.IsDefined() && !node.IsNull(); }

std::string Text(const YAML::Node& node, std::string_view what) {
  if (!node.IsScalar() || node.Scalar().empty()) {
    throw Error("line {}: expected {}", node.Mark().line + 1, what);
  }
  return node.Scalar();
}

std::vector<std::string> ReadNames(const YAML::Node& listed) {
  std::vector<std::string> names(listed.size());
  if (listed.IsSequence()) {
    for (size_t id = 0; id < names.size(); ++id) names[id] = Text(listed[id], "a class name");
  } else if (listed.IsMap()) {
    for (const auto& entry : listed) {
      const int id = entry.first.as<int>(-1);
      if (id < 0 || id >= std::ssize(names) || !names[id].empty()) {
        throw Error("line {}: 'names' must be numbered 0 to {}, each number once",
                    entry.first.Mark().line + 1, names.size() - 1);
      }
      names[id] = Text(entry.second, "a class name");
    }
  } else {
    throw Error("line {}: 'names' must be a list, such as [unripe, ripe]", listed.Mark().line + 1);
  }
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) throw Error("two classes are named '{}'", name);
  }
  return names;
}

YAML::Node FindSplit(const YAML::Node& yaml, const std::string& split) {
  if (split == "val") {
    for (const char* spelling : {"val", "valid", "validation"}) {
      if (IsGiven(yaml[spelling])) return yaml[spelling];
    }
  }
  return yaml[split];
}

// A dataset that has moved keeps its old `path`, and Roboflow writes ../train/images for a folder
// that lies beside the file.
fs::path Locate(const std::string& written, const fs::path& root, const fs::path& yaml_folder) {
  const fs::path entry = PortablePath(written);
  std::vector<fs::path> candidates{root / entry, yaml_folder / entry};
  if (entry.string().starts_with("../"))
    candidates.push_back(yaml_folder / entry.string().substr(3));
  for (const fs::path& candidate : candidates) {
    if (fs::exists(candidate)) return candidate.lexically_normal();
  }
  throw Error("'{}' is not there (looked for {})", written,
              candidates.front().lexically_normal().string());
}

DataYaml::Entry ReadEntry(const YAML::Node& written, const std::string& split, const fs::path& root,
                          const fs::path& folder) {
  DataYaml::Entry entry{split, written.Mark().line + 1};
  const auto add_source = [&](const YAML::Node& source) {
    entry.sources.push_back(Locate(Text(source, "a folder or a list file"), root, folder));
  };
  try {
    if (written.IsSequence()) {
      std::for_each(written.begin(), written.end(), add_source);
    } else {
      add_source(written);
    }
  } catch (const Error& error) {
    entry.fault = error.what();
  }
  return entry;
}

DataYaml Interpret(const YAML::Node& yaml, const fs::path& folder, const std::string& other_split) {
  if (!yaml.IsMap()) throw Error("expected a data.yaml with the keys train, val and names");
  std::set<std::string> keys;
  for (const auto& entry : yaml) {
    if (!keys.insert(entry.first.Scalar()).second) {
      throw Error("line {}: '{}' is given twice", entry.first.Mark().line + 1,
                  entry.first.Scalar());
    }
  }
  DataYaml data;
  if (IsGiven(yaml["names"])) data.class_names = ReadNames(yaml["names"]);
  if (IsGiven(yaml["nc"]) && !data.class_names.empty() &&
      yaml["nc"].as<double>(-1) != static_cast<double>(data.class_names.size())) {
    throw Error("'nc' is {} but 'names' has {}", yaml["nc"].Scalar(),
                Counted(std::ssize(data.class_names), "name"));
  }
  data.root =
      IsGiven(yaml["path"]) ? folder / PortablePath(Text(yaml["path"], "a folder")) : folder;

  if (IsGiven(yaml["equalized"]) && !YAML::convert<bool>::decode(yaml["equalized"], data.equalized))
    throw Error("line {}: 'equalized' must be true or false", yaml["equalized"].Mark().line + 1);
  for (const std::string& split :
       std::set<std::string>{"train", "val", "test", kUnassigned, other_split}) {
    const YAML::Node written = FindSplit(yaml, split);
    if (IsGiven(written)) data.entries.push_back(ReadEntry(written, split, data.root, folder));
  }
  std::ranges::sort(data.entries, {}, &DataYaml::Entry::line);
  return data;
}

}  // namespace

DataYaml ReadDataYaml(const fs::path& file, const std::string& other_split) {
  const YAML::Node yaml = ReadYaml(file);
  return NamingFile(file,
                    [&] { return Interpret(yaml, FullPath(file).parent_path(), other_split); });
}

std::string FormatDataYaml(std::span<const std::string> splits,
                           std::span<const std::string> class_names, bool equalized) {
  YAML::Emitter yaml;
  yaml << YAML::BeginMap;
  for (const std::string& split : splits)
    yaml << YAML::Key << split << YAML::Value << "images/" + split;
  // Quoted, or other readers would take a class named 1 or no for a number or a truth value.
  yaml << YAML::Key << "names" << YAML::Value << YAML::Flow << YAML::BeginSeq;
  for (const std::string& name : class_names) yaml << YAML::DoubleQuoted << name;
  yaml << YAML::EndSeq;
  if (equalized) yaml << YAML::Key << "equalized" << YAML::Value << true;
  yaml << YAML::EndMap;
  return std::string(yaml.c_str()) + "\n";
}

std::vector<std::string> ReadLines(const fs::path& file) {
  constexpr size_t kMaxLines = 2'000'000;
  const std::string text = ReadText(file, 64 * kMebibyte);
  std::vector<std::string> lines;
  ForEachLine(text, [&](std::string_view line, int /*number*/) {
    if (lines.size() == kMaxLines)
      throw Error("{}: more than the limit of {} lines", file.string(), kMaxLines);
    if (!Trimmed(line).empty()) lines.emplace_back(Trimmed(line));
  });
  return lines;
}

}  // namespace pomona
