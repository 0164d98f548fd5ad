#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "dataset/layout.h"

namespace pomona {

// The names that data.yaml gives or, failing that, files such as classes.txt. Empty if none do.
std::vector<std::string> DeclaredClassNames(const Layout& layout,
                                            const std::set<fs::path>& class_lists,
                                            std::vector<Problem>& problems);

// For a dataset that declares none: COCO's categories in their order, then other names in the order
// of the alphabet. YOLO's bare numbers become class0, class1 and so on.
std::vector<std::string> ClassNamesInUse(const Layout& layout,
                                         std::span<const Annotation* const> annotations,
                                         std::vector<Problem>& problems);

}  // namespace pomona
