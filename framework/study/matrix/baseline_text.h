// Describes what has changed since the baseline, and the verdict of the gate. Every format uses
// these words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "framework/report/table.h"
#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// Gives a line such as "longest_wait: 10.0ms -> 25.0ms (+150%), worse".
std::string DescribeChange(const FigureChange& change);

// Gives a line for each change. Those under 1% come last, and `briefly` only counts them.
std::vector<std::string> ChangeLines(const SquareChange& change, bool briefly);

// Describes all the changes. Each Row holds a line, followed by the lines that are indented under
// it.
std::vector<Row> ChangeOutline(const Matrix& matrix);

// Gives the change of the square that holds this cell, or null.
const SquareChange* ChangeOfCell(const Matrix& matrix, size_t cell);

// Gives a line for each regression of the square. `change` may be null.
std::vector<std::string> DescribeRegressions(const Matrix& matrix, const SquareChange* change);

// Gives a line for each of the square's figures that the gate could not judge. `change` may be
// null.
std::vector<std::string> DescribeDoubts(const Matrix& matrix, const SquareChange* change);

// Gives the command that repeats the square's regression.
std::string RegressionCommand(const Matrix& matrix, const SquareChange& change);

int64_t CountRegressions(const Matrix& matrix);

// Says in the first sentence of `summary` if the replay of one of the matrix's traces is in doubt.
std::string WithReplayDoubts(const std::string& summary, const Matrix& matrix);

// Gives the gate's verdict, or an empty string if there is no gate.
std::string GateSummary(const Matrix& matrix);

}  // namespace plugsched
