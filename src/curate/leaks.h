#pragma once

#include <vector>

#include "curate/groups.h"
#include "curate/survey.h"

namespace pomona {

// Each photo with its copies, and with theirs. Tiles that only overlap stay apart.
Groups GroupCopies(const Survey& survey, size_t photo_count);

// Duplicates, and photos whose kin lie in another split: at most one problem for each photo.
// `survey` is of AllSamples(dataset).
std::vector<Problem> FindLeaks(const Dataset& dataset, const Survey& survey);

}  // namespace pomona
