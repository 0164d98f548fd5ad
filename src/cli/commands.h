#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/files.h"
#include "detect/pipeline.h"
#include "model/model.h"

namespace pomona {

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;  // also when only some inputs failed
inline constexpr int kWrongUsage = 2;

// Each of these declares a command's options, and returns what runs it once they are parsed.
using Action = std::function<int()>;
Action DefineAblate(CLI::App& command);
Action DefineAugment(CLI::App& command);
Action DefineBench(CLI::App& command);
Action DefineCheck(CLI::App& command);
Action DefineCompletion(CLI::App& command);
Action DefineConvert(CLI::App& command);
Action DefineCount(CLI::App& command);
Action DefineDemo(CLI::App& command);
Action DefineDetect(CLI::App& command);
Action DefineEval(CLI::App& command);
Action DefineExplain(CLI::App& command);
Action DefineExport(CLI::App& command);
Action DefineInfo(CLI::App& command);
Action DefineLocate(CLI::App& command);
Action DefinePick(CLI::App& command);
Action DefineQuantize(CLI::App& command);
Action DefineSplit(CLI::App& command);
Action DefineTrain(CLI::App& command);

// Options that several commands share.
void AddJsonFlag(CLI::App& command, bool& json);
void AddThreadsOption(CLI::App& command, int& threads);
void AddDataOption(CLI::App& command, std::string& data);
void AddOutOption(CLI::App& command, std::string& out, std::string_view content);
void AddDetectOptions(CLI::App& command, DetectOptions& options);
void AddTileOption(CLI::App& command, DetectOptions& options);

// Calls `write` for `folder` or, if that is empty, a new one under runs/. With --json and no --out,
// a command is a filter and leaves nothing behind.
void WriteReportUnlessFiltering(fs::path folder, bool json, std::string_view command,
                                const std::function<fs::path(const fs::path&)>& write);
void AnnounceReport(const fs::path& page);

// For tables: each file's stem or, where that is as telling as "best", its folders, as far as they
// differ.
std::vector<std::string> ShortNames(const std::vector<std::string>& files);

// --out for a command that writes one file.
struct OutputFile {
  std::string path;
  bool overwrite = false;

  void AddTo(CLI::App& command, const std::string& help);
  // Throws unless it has this extension, and may be written.
  void Check(std::string_view extension) const;
};

struct DeviceChoice {
  std::string device = "cpu";
  std::string precision;  // by default the model's

  void AddTo(CLI::App& command);
  // Null for the CPU engine.
  std::shared_ptr<const Backend> Open(const Model& model) const;
};

// A model, and how to detect with it.
struct DetectorChoice {
  std::string model;
  DetectOptions options;
  DeviceChoice device;

  void AddTo(CLI::App& command);
  DetectOptions OptionsFor(const Model& loaded) const;
};

// A model file, or an architecture's name, which gets random weights and `class_count` classes.
struct ModelChoice {
  std::string name;
  std::optional<int> class_count;

  void AddTo(CLI::App& command, const std::string& option_name);
  Model Load() const;
};

// One side for a square, or the height and then the width.
struct SizeChoice {
  std::vector<int> sides;

  void AddTo(CLI::App& command, const std::string& help);
  cv::Size Or(int side) const {
    return sides.empty() ? cv::Size(side, side) : cv::Size(sides.back(), sides.front());
  }
};

}  // namespace pomona
