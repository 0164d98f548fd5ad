#pragma once

#include <vector>

#include "evaluate/bootstrap.h"
#include "evaluate/test_set.h"
#include "report/table.h"
#include "study/ablation.h"

namespace pomona {

struct Spread {
  double mean = 0;
  std::optional<double> deviation;  // of the sample; it takes two values
};

Spread SpreadOf(std::span<const double> values);

struct AblationRow {
  Variant variant;
  int64_t parameters = 0;
  double gigaflops = 0;
  std::vector<Metrics> by_seed;

  std::vector<double> Values(const Figure& figure) const;
  // Over the baseline with the same seed, which saw the same pictures in the same order.
  std::vector<double> Gains(const Figure& figure, const AblationRow& baseline) const;
};

std::vector<AblationRow> ScoreAblation(const Ablation& ablation, TestSet& set);

// Each figure's mean and spread, and then its gain over the baseline.
std::vector<Table> AblationTables(std::span<const AblationRow> rows, const Split& split);

// Returns the path of report.html.
fs::path WriteAblationReport(std::span<const AblationRow> rows, const Split& split,
                             const AblationOptions& options, const fs::path& folder);

}  // namespace pomona
