// The HTML report of a matrix.
#pragma once

#include <string>

#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// `command` is the command line that made the report.
std::string MatrixHtml(const Matrix& matrix, const std::string& command);

}  // namespace plugsched
