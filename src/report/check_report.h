#pragma once

#include <string>

#include "curate/check.h"
#include "report/table.h"

namespace pomona {

// The photos and boxes of each split.
Table ContentsTable(const Dataset& dataset);

// A sentence on how large the fruit are to a network. There must be some.
std::string DescribeFruitSizes(const CheckResult& result);

// Writes report.html, with previews of the labels on their photos, and returns its path.
fs::path WriteCheckReport(const CheckResult& result, int previews, const fs::path& folder);

}  // namespace pomona
