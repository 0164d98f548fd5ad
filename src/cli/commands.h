#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "detect/detector.h"
#include "model/model.h"

namespace pomona {

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;  // also when only some inputs failed
inline constexpr int kWrongUsage = 2;

// Each of these declares a command's options, and returns what runs it once they are parsed.
using Action = std::function<int()>;
Action DefineBench(CLI::App& command);
Action DefineDemo(CLI::App& command);
Action DefineDetect(CLI::App& command);
Action DefineEval(CLI::App& command);
Action DefineExport(CLI::App& command);
Action DefineInfo(CLI::App& command);
Action DefineTrain(CLI::App& command);

// Options that several commands share.
void AddJsonFlag(CLI::App& command, bool& json);
void AddThreadsOption(CLI::App& command, int& threads);

struct DeviceChoice {
  std::string device = "cpu";
  std::string precision = "fp32";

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
