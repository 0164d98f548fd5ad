#pragma once

#include <span>

#include "evaluate/assessment.h"
#include "report/page.h"

namespace pomona {

// Adds the tables, plots and gallery of one or more detectors on one test set.
void AddEvaluation(std::span<const Assessment> assessments, const TestSet& set,
                   const AssessOptions& options, Page& page);

// An empty plot for series from the function below.
Plot PrecisionRecallPlot(std::string caption);
Series SeriesOf(const std::string& name, const PrecisionCurve& curve, double ap50);

}  // namespace pomona
