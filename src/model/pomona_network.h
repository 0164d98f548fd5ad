#pragma once

#include "model/graph_builder.h"

namespace pomona {

// Pomona's own network, of size 'n' or 's'. docs/models.md gives the reasons for its shape.
void BuildPomonaNetwork(GraphBuilder& net, char size, int class_count);

}  // namespace pomona
