// Turns the runs of a comparison into its table, and finds the figure that is most worth a verdict.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "framework/model/workload.h"
#include "framework/study/compare/comparison.h"

namespace plugsched {

std::vector<uint64_t> SeedsOf(const Comparison& comparison);

Ranking RankOn(const Goal& goal, const Comparison& comparison, const RankingRules& rules);

// Sets the sections, the headline and the ranking of `comparison`. If `ranking` is empty, the
// figure on which the schedulers differ most is ranked.
void CompareFigures(const Workload& workload, RankingRules rules, std::optional<Ranking> ranking,
                    Comparison& comparison);

}  // namespace plugsched
