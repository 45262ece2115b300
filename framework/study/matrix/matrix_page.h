// The HTML report of a matrix.
#pragma once

#include <string>
#include <vector>

#include "framework/study/matrix/matrix.h"

namespace plugsched {

// `command` is the command line that made the report.
std::string MatrixHtml(const Matrix& matrix, const std::vector<MatrixRow>& rows,
                       const std::string& command);

}  // namespace plugsched
