// Runs every scheduler on every workload, and checks the results against the workloads'
// expectations.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/matrix/baseline.h"
#include "framework/study/matrix/known_weaknesses.h"
#include "framework/study/matrix/matrix_result.h"
#include "framework/study/runs.h"
#include "framework/study/shard/run_shard.h"

namespace plugsched {

// One workload on one machine.
struct MatrixRow {
  std::string name;
  std::string machine;  // empty for the workload's own machine
  Workload workload;
  bool checked = true;               // false if its expectations were written for another machine
  std::string skipped;               // why the workload cannot run on this machine; empty if it can
  Conditions file_conditions;        // as they were before the command line changed them
  std::vector<KnownWeakness> known;  // those of the user's own file that are about this workload

  // Gives the command that repeats one cell of the row.
  std::function<std::string(const Job&)> command_for;
};

// Gives the matrix with its cells not yet run.
absl::StatusOr<Matrix> PlanMatrix(const std::vector<MatrixRow>& rows,
                                  const std::vector<Contender>& contenders, int seeds);

// Runs the cells that belong to the shard. A plugin's failure breaks only that plugin's cells, but
// bad input fails the whole matrix.
absl::Status RunMatrix(const std::vector<MatrixRow>& rows, const std::vector<Contender>& contenders,
                       ShardRun& shard_run, Matrix& matrix);

// Gives a cell for each of the runs. The cell of a plugin that failed has no readings.
absl::StatusOr<std::vector<Cell>> RunFurtherSeeds(const std::vector<FurtherRun>& runs,
                                                  const std::vector<MatrixRow>& rows,
                                                  const std::vector<Contender>& contenders,
                                                  const Matrix& matrix,
                                                  const IsolationOptions& isolation);

// Gives the schedulers that the headline and the checks name.
std::set<std::string> SchedulersInClaims(const Claims& claims);

}  // namespace plugsched
