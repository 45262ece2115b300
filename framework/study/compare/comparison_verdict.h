// The sentences with which a comparison opens.
#pragma once

#include <string>

#include "framework/study/compare/comparison.h"

namespace plugsched {

// Gives the verdict of the ranking, or sums up the only column, with all that casts doubt on it.
std::string ComparisonVerdict(const Comparison& comparison);

}  // namespace plugsched
