// Compares a matrix with its baseline, which is the saved result of an earlier matrix.
#pragma once

#include <vector>

#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// Gives the cells that differ from their counterparts in `baseline`, or that have no counterpart.
std::vector<CellChange> ChangesSince(const std::vector<Cell>& baseline,
                                     const std::vector<Cell>& cells);

}  // namespace plugsched
