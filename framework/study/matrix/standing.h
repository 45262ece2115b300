// Finds the best and the worst schedulers of one row of the matrix, by the row's headline figure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// How one square stands among the others of its row.
struct SquareStanding {
  enum class Mark : uint8_t { kNone, kBest, kWorst };

  Mark mark = Mark::kNone;

  // The mean's place between the row's lowest, 0, and its highest, 1. It is 0 if they are all
  // within the margin, and absent if the mean has no finite value.
  std::optional<double> height;
};

// Whether there are enough seeds to test the differences between so many schedulers.
bool AreStandingsTested(size_t schedulers, int seeds);

// A mark needs a difference beyond the margin which, if there are enough seeds to test it, is real.
std::vector<SquareStanding> StandingsInRow(const std::vector<Square>& row);

}  // namespace plugsched
