// The rows of a matrix: the workloads in the files and folders named, on each machine asked for.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/matrix/matrix.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

absl::StatusOr<std::vector<MatrixRow>> MatrixRowsFor(const CommandLine& command_line);

}  // namespace plugsched
