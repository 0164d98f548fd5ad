#pragma once

#include <span>

#include "cli/console.h"
#include "evaluate/assessment.h"

namespace pomona {

// The first detector's figures and, if there are several, each one's under "rows".
Json EvaluationJson(std::span<const Assessment> assessments, const TestSet& set);

}  // namespace pomona
