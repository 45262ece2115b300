// Writes a matrix in the formats that programs read: JSON, CSV and JUnit XML.
#pragma once

#include <string>

#include "framework/report/json.h"
#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// The JSON is also the format that --baseline reads.
std::string MatrixJson(const Matrix& matrix);

// Writes a row for each reading, check and finding of each cell.
std::string MatrixCsv(const Matrix& matrix);

// Writes a suite for each workload and a test case for each cell. A known weakness counts as
// skipped. A regression fails the cases of all its seeds.
std::string MatrixJunit(const Matrix& matrix);

void WriteCell(JsonWriter& json, const Cell& cell);

}  // namespace plugsched
