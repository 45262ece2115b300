// Puts schedulers or settings in order of a goal, and says which differences between them are real.
// docs/verdicts.md gives the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/study/difference.h"
#include "framework/study/goal.h"
#include "framework/study/spread.h"

namespace plugsched {

// How a placing compares with the best.
enum class Standing : uint8_t {
  kBest,
  kSame,       // to within the margin
  kUndecided,  // there are not enough runs to tell
  kWorse,
  kUnranked,  // some run has a flaw or no value, but that could be chance, or all have such runs;
              // or the placing is excluded
};

// One scheduler's or setting's place in a ranking. The caller gives the first two members, and may
// give `exclusion`.
struct Placing {
  std::string name;
  std::vector<Measurement> runs;  // one for each seed of the ranking

  std::optional<Spread> value;  // empty if some run has no value
  bool at_least = false;        // the mean is a lower bound
  Flaw flaw = Flaw::kNone;      // the most serious of any run
  int rank = 1;                 // shared when the difference could be chance
  Standing standing = Standing::kUnranked;
  std::optional<Difference> difference;  // its mean less that of the best
  bool is_worst = false;                 // really worse than the best, and no other is really worse

  // If not empty, why its runs cannot be judged beside the others, as words that follow its name.
  std::string exclusion;

  bool is_excluded() const { return !exclusion.empty(); }
  bool is_sound() const { return value && flaw == Flaw::kNone && !is_excluded(); }
  std::optional<double> mean() const { return value ? std::optional(value->mean) : std::nullopt; }
};

// How strictly to judge.
struct RankingRules {
  double margin = kDefaultMargin;

  // How many rankings share the error rate, such as the rows of a table, or the rankings that are
  // made while seeds are added.
  double rankings = 1;
};

// Schedulers or settings in order of a goal.
struct Ranking {
  static Ranking Of(const Goal& goal, std::vector<uint64_t> seeds, std::vector<Placing> placings,
                    const RankingRules& rules);

  // Whether any run has a value or a flaw. If not, the goal does not suit the workload.
  bool HasMeasurements() const;
  bool HasRealDifference() const;

  // Whether each placing's standing is known, so that more runs would add nothing.
  bool IsSettled() const;

  // With fewer runs nothing is tested, and the ranks follow the means alone.
  bool HasEnoughRuns() const { return std::ssize(seeds) >= fewest_runs; }

  const Placing& PlacingOf(const std::string& name) const;

  Goal goal;
  std::vector<uint64_t> seeds;
  std::vector<Placing> placings;  // the best first
  double margin = kDefaultMargin;
  int fewest_runs = 1;
};

}  // namespace plugsched
