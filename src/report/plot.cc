#include "report/plot.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utf8.h>

#include <array>

#include "core/error.h"
#include "core/text.h"

namespace pomona {
namespace {

constexpr const char* kScriptName = "plots.gnuplot";
constexpr const char* kLogName = ".gnuplot.log";

// Okabe and Ito's colours, which stay apart for colour-blind readers. Dashes do so in print.
constexpr auto kColours = std::to_array<const char*>(
    {"0072B2", "D55E00", "009E73", "CC79A7", "E69F00", "000000", "56B4E9"});

// `noenhanced` keeps _ and ^ in names from becoming subscripts and powers.
constexpr auto kTerminals = std::to_array<std::pair<const char*, const char*>>({
    {"svg", "svg size 540,400 noenhanced font 'Sans,13' background 'white'"},
    {"pdf", "pdfcairo size 4.5in,3.33in noenhanced font 'Sans,11'"},
    {"png",
     "pngcairo size 1350,1000 noenhanced font 'Sans,11' fontscale 2.3 linewidth 2.5 dashlength "
     "1.5"},
});

// Between single quotes gnuplot runs no `command` and expands nothing.
std::string Quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : utf8::replace_invalid(text)) {
    quoted.append(letter == '\'' ? 2 : 1, static_cast<unsigned char>(letter) < ' ' ? ' ' : letter);
  }
  return quoted + "'";
}

std::string_view AxesOf(Plot::Kind kind) {
  switch (kind) {
    case Plot::Kind::kRising:
      return "set key bottom right; set yrange [0:*]";
    case Plot::Kind::kFalling:
      return "set key top right";
    case Plot::Kind::kShares:
      return "set key bottom left Left reverse; set xrange [0:1]; set yrange [0:1.02]";
    case Plot::Kind::kHistogram:
      return "unset key; set logscale x 2; set yrange [0:*]; set style fill solid 0.6";
  }
  return {};
}

std::string ScriptOf(const Plot& plot) {
  std::string script = fmt::format("\n# {}\nreset\n", plot.name);
  std::string command;
  for (size_t index = 0; index < plot.series.size(); ++index) {
    const Series& series = plot.series[index];
    script += fmt::format("$series{} << END\n", index);
    for (const cv::Point2d& point : series.points)
      script += fmt::format("{:.6g} {:.6g}\n", point.x, point.y);
    script += "END\n";
    const char* style = plot.kind == Plot::Kind::kHistogram
                            ? "boxes"
                            : (series.points.size() > 1 ? "lines" : "points");
    command +=
        fmt::format("{} $series{} with {} linewidth 1.6 linecolor '#{}' dashtype {} title {}",
                    index == 0 ? "plot" : ",", index, style, kColours[index % kColours.size()],
                    index % 5 + 1, Quoted(series.name));
  }
  script += fmt::format(
      "set border 3; set tics nomirror out; set grid linecolor '#cccccc'; {}\nset xlabel {}\nset "
      "ylabel {}\n",
      AxesOf(plot.kind), Quoted(plot.x_label), Quoted(plot.y_label));
  for (const auto& [extension, terminal] : kTerminals) {
    script += fmt::format("set terminal {}\nset output '{}.{}'\n{}\nunset output\n", terminal,
                          plot.name, extension, command);
  }
  return script;
}

void RunGnuplot(const fs::path& folder) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, kLogName, O_WRONLY | O_CREAT | O_TRUNC,
                                   0644);
  const std::array<const char*, 4> words{"gnuplot", "--default-settings", kScriptName, nullptr};
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &actions, nullptr,
                                   const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0)
    throw Error("cannot start gnuplot, which draws the plots: {}",
                std::generic_category().message(failure));
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0)
    throw Error("gnuplot failed in {}: {}", folder.string(),
                Trimmed(ReadFile(folder / kLogName, kMebibyte)));
  fs::remove(folder / kLogName);
}

}  // namespace

void DrawPlots(std::span<const Plot> plots, const fs::path& folder) {
  if (plots.empty()) return;
  std::string script =
      "# Edit this file, and run gnuplot on it in this folder.\nset encoding utf8\n";
  for (const Plot& plot : plots) script += ScriptOf(plot);
  WriteFile(folder / kScriptName, script);
  RunGnuplot(folder);
}

}  // namespace pomona
