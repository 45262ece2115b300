// Runs every scheduler on every workload, and checks the results against the workloads'
// expectations.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/matrix/matrix_result.h"
#include "framework/study/runs.h"
#include "framework/study/shard/run_shard.h"

namespace plugsched {

// One workload on one machine.
struct MatrixRow {
  std::string name;
  std::string machine;  // empty for the workload's own machine
  Workload workload;
  bool checked = true;  // false if its expectations were written for another machine
  std::string skipped;  // why the workload cannot run on this machine; empty if it can

  // Gives the command that repeats one cell of the row.
  std::function<std::string(const Job&)> command_for;
};

// Runs the cells that belong to the shard. A plugin's failure breaks only that plugin's cells, but
// bad input fails the whole matrix.
absl::StatusOr<Matrix> RunMatrix(const std::vector<MatrixRow>& rows,
                                 const std::vector<Contender>& contenders, int seeds,
                                 ShardRun& shard_run);

}  // namespace plugsched
