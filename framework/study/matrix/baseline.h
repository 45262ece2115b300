// Compares a matrix with its baseline, which is the saved result of an earlier matrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// One more seed for a square, which shows how much its figures vary by chance.
struct FurtherRun {
  size_t first_cell = 0;  // of the square
  uint64_t seed = 1;
  std::vector<std::string> checks;  // only these checks are needed
};

// Gives a cell for each run.
using FurtherRunner =
    std::function<absl::StatusOr<std::vector<Cell>>(const std::vector<FurtherRun>&)>;

// `limit` is the fraction by which a gate lets a figure get worse.
absl::StatusOr<MatrixChanges> ChangesSince(const std::vector<Cell>& baseline, const Matrix& matrix,
                                           std::optional<double> limit, const FurtherRunner& run);

// Fails, and says why, if no cell can be compared with the baseline. The cells need not have run.
absl::Status CheckComparable(const std::vector<Cell>& baseline, const Matrix& matrix);

}  // namespace plugsched
