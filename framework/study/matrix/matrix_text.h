// The matrix for a person: on a terminal, and as Markdown.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// `with_values` adds each workload's headline figure under each scheduler.
std::string MatrixText(const Matrix& matrix, bool with_values, size_t width);
std::string MatrixMarkdown(const Matrix& matrix);

// What went against expectation in a cell, a line each.
std::vector<std::string> Complaints(const Cell& cell);

// "260 cells: 231 passed, 29 known weaknesses".
std::string MatrixSummary(const Matrix& matrix);

}  // namespace plugsched
