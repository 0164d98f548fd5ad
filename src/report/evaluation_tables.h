#pragma once

#include <span>
#include <vector>

#include "evaluate/assessment.h"
#include "report/table.h"

namespace pomona {

// For one detector, a row for each class. For several, a row for each, with its size and speed.
Table MainTable(std::span<const Assessment> assessments, const Split& split);

// All the others.
std::vector<Table> DetailTables(std::span<const Assessment> assessments, const Split& split,
                                const AssessOptions& options);

}  // namespace pomona
