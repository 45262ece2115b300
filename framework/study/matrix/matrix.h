// Runs every scheduler on every workload, and holds the results to the workloads' expectations.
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
  std::string machine;  // empty for the workload's own
  Workload workload;
  bool checked = true;  // false if its expectations were written for another machine
  std::string skipped;  // why it cannot run here, if it cannot

  // Words the command that repeats one cell of the row.
  std::function<std::string(const Job&)> command_for;
};

// A plugin at fault breaks only its own cells; bad input fails the whole matrix. Only the
// cells of the shard_run's shard are judged.
absl::StatusOr<Matrix> RunMatrix(const std::vector<MatrixRow>& rows,
                                 const std::vector<Contender>& contenders, int seeds,
                                 ShardRun& shard_run);

// The cells that differ from those of `baseline`, or are in only one of the two.
std::vector<CellChange> ChangesSince(const std::vector<Cell>& baseline,
                                     const std::vector<Cell>& cells);

}  // namespace plugsched
