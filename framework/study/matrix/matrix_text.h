// Writes a matrix for people to read, on a terminal or as Markdown.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// `with_values` adds each workload's headline figure under each scheduler.
std::string MatrixText(const Matrix& matrix, bool with_values, size_t width);
std::string MatrixMarkdown(const Matrix& matrix);

// Gives a line for each unexpected result in the cell.
std::vector<std::string> DescribeUnexpected(const Cell& cell);

// Counts the outcomes, as in "260 cells: 231 passed (ok), 29 with a known weakness (w)".
std::string MatrixSummary(const Matrix& matrix, bool with_symbols);

}  // namespace plugsched
