// Turns the runs of a comparison into its table, and finds the figure that is most worth a verdict.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "framework/model/workload.h"
#include "framework/study/compare/comparison.h"
#include "framework/study/compare/same_work.h"

namespace plugsched {

std::vector<uint64_t> SeedsOf(const Comparison& comparison);

// Judges the figures of a comparison. The workloads are those that were given to Compare.
class Figures {
 public:
  explicit Figures(std::span<const Workload> workloads);

  Ranking RankOn(const Goal& goal, const Comparison& comparison, const RankingRules& rules) const;

  // Sets the sections, the headline and the ranking of `comparison`. If `ranking` is empty, the
  // figure on which the columns differ most is ranked.
  void Fill(RankingRules rules, std::optional<Ranking> ranking, Comparison& comparison) const;

 private:
  // Gives a placing with no runs for each column. A column is excluded if the tasks of `terms` have
  // other work to do in it than in the first column that has those tasks.
  std::vector<Placing> PlacingsFor(const std::vector<Quantity>& terms,
                                   const Comparison& comparison) const;

  std::span<const Workload> workloads_;
  std::vector<WorkMeter> meters_;  // empty if there is only one workload
};

}  // namespace plugsched
