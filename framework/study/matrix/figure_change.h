// Decides whether one figure has really become better or worse since the baseline.
// docs/matrix.md explains the method.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// One figure of one square, over the seeds.
struct FigureHistory {
  std::string name;
  Unit unit = Unit::kCount;
  std::optional<Bound> aim;
  bool gated = false;  // it is the headline, or it is checked

  std::vector<Measurement> before;
  std::vector<Measurement> after;    // from the same seeds as `before`
  std::vector<Measurement> further;  // from other seeds, which the baseline lacks
};

struct ChangeCriteria {
  std::optional<double> limit;  // the gate's limit, as a fraction
  double comparisons = 1;       // how many figures share the error rate
  bool exact = false;           // nothing depends on the seed
};

FigureChange JudgeChange(const FigureHistory& history, const ChangeCriteria& criteria);

// Whether the mean moved, in either direction, by more than this fraction of the baseline's.
bool MovedByMoreThan(const FigureChange& change, double fraction);

}  // namespace plugsched
