#include "cli/console.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/last_error.h"
#include "core/text.h"

namespace pomona {
namespace {

bool IsTerminal() { return isatty(STDERR_FILENO) != 0; }

void ClearProgress() {
  if (IsTerminal()) fmt::print(stderr, "\r\033[K");
}

std::string Duration(double seconds) {
  const int whole = RoundToInt(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void PrintResult(std::string_view text) {
  ClearProgress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write the result: {}", LastSystemError());
  }
}

void PrintJson(const Json& json) {
  PrintResult(json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

double Brief(float value) { return std::stod(fmt::format("{}", value)); }

Json OrNull(std::optional<double> value) { return value ? Json(*value) : Json(); }

void PrintNote(std::string_view text) {
  ClearProgress();
  fmt::print(stderr, "{}\n", text);
}

void PrintWarning(std::string_view text) { PrintNote(fmt::format("warning: {}", text)); }
void PrintError(std::string_view text) { PrintNote("error: " + WithoutSecrets(text)); }

ProgressBar::~ProgressBar() {
  if (IsTerminal()) std::fputs("\r\033[K", stderr);
}

void ProgressBar::Update(double done, std::string_view detail) {
  if (!first_done_) {
    first_done_ = drawn_done_ = done;
    since_first_ = {};
  }
  const double elapsed = since_first_.Seconds();
  const bool due = IsTerminal() ? elapsed > drawn_at_ + 0.1
                                : elapsed > drawn_at_ + 5 && done >= drawn_done_ + 0.1;
  if (!due || done <= *first_done_) return;
  drawn_at_ = elapsed;
  drawn_done_ = done;

  constexpr int kWidth = 20;
  const double left = elapsed * (1 - done) / (done - *first_done_);
  const std::time_t end = std::time(nullptr) + std::lround(left);
  const std::string line = fmt::format("[{:<{}}] {:3.0f}%  {} left, ends {:%a %H:%M}  {}",
                                       std::string(RoundToInt(done * kWidth), '#'), kWidth,
                                       100 * done, Duration(left), *std::localtime(&end), detail);
  ClearProgress();
  fmt::print(stderr, "{}{}", line, IsTerminal() ? "" : "\n");
}

}  // namespace pomona
