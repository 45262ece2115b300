// Reads a baseline, which is a file that `matrix --format json` wrote.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// Fills in only what two matrices are compared on: each cell's identity, command, conditions,
// outcome, readings and checks, and the kinds of its findings.
absl::StatusOr<std::vector<Cell>> ReadBaselineFile(const std::string& path);

}  // namespace plugsched
