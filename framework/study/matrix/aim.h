// Identifies a cell's figures, and says which of their values are the better ones.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "framework/model/claims.h"
#include "framework/model/measurement.h"
#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

// Gives a text that is the same for two spellings of a check or a formula.
std::string SpellingKey(const std::string& text);

// Like SpellingKey, but leaves out the bound, so that it identifies what is measured.
std::string QuantityKey(const std::string& check);

// A check's aim comes from the bounds on its quantity. A reading's aim comes from its metric or, if
// the metric has no better direction, from those bounds too.
void SetAims(const Claims& claims, Cell& cell);

// Gives a number that grows as the value gets worse, in the value's unit.
double LossOf(double value, const Bound& aim);

// Whether the measurement has a finite value and no flaw.
bool IsSound(const Measurement& measurement);

// Gives the headline figure of each seed. That of a cell that did not run has no value.
std::vector<Measurement> HeadlinesOf(Square square);

// The mean has no value if a seed has none, and it has the most serious of the flaws.
Measurement MeanOverSeeds(std::span<const Measurement> seeds);

}  // namespace plugsched
