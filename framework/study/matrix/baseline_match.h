// Finds the counterpart in a baseline of each cell of a matrix.
#pragma once

#include <string>
#include <vector>

#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// Gives, for each cell of the matrix, the cell of the baseline that has the same workload, machine,
// scheduler and seed, or null. The workload may have moved, and the label may have changed.
std::vector<const Cell*> CounterpartsIn(const std::vector<Cell>& baseline, const Matrix& matrix);

// Says why the figures of the two cells cannot be compared, or gives an empty string if they can.
std::string ObstacleBetween(const Cell& before, const Cell& after);

}  // namespace plugsched
