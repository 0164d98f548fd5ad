#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "core/stopwatch.h"

namespace pomona {

using Json = nlohmann::ordered_json;

// Results go to standard output. These throw if it cannot take them, as on a full disk.
void PrintResult(std::string_view text);
void PrintJson(const Json& json);

// The double that prints as briefly as `value` does: 0.45, not 0.449999988079071.
double Brief(float value);

Json OrNull(std::optional<double> value);

// Everything else goes to standard error, above the progress bar if there is one.
void PrintNote(std::string_view text);
void PrintWarning(std::string_view text);
void PrintError(std::string_view text);

// Redraws one line on a terminal. In a log it prints a line for each tenth of a long job.
class ProgressBar {
 public:
  ProgressBar() = default;
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // `done` runs from 0 to 1.
  void Update(double done, std::string_view detail);
  // Update, as a callback that must not outlive the bar.
  std::function<void(double)> For(std::string_view detail) {
    return [this, detail](double done) { Update(done, detail); };
  }

 private:
  Stopwatch since_first_;
  std::optional<double> first_done_;  // a resumed run does not start at 0
  double drawn_at_ = 0;
  double drawn_done_ = 0;
};

}  // namespace pomona
