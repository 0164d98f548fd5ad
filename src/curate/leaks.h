#pragma once

#include <vector>

#include "curate/survey.h"

namespace pomona {

// Duplicates, and photos whose kin lie in another split: at most one problem for each photo.
// `survey` is of AllSamples(dataset).
std::vector<Problem> FindLeaks(const Dataset& dataset, const Survey& survey);

}  // namespace pomona
