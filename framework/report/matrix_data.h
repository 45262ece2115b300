// The matrix for programs.
#pragma once

#include <string>

#include "framework/model/matrix.h"
#include "framework/report/json.h"

namespace plugsched {

// This is also what --baseline reads.
std::string MatrixJson(const Matrix& matrix);

// One row for each reading, check and finding of each cell.
std::string MatrixCsv(const Matrix& matrix);

// A suite for each workload and a test case for each cell. A known weakness counts as skipped.
std::string MatrixJunit(const Matrix& matrix);

void WriteCell(JsonWriter& json, const Cell& cell);

}  // namespace plugsched
