#include "framework/study/ranking.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>
#include <utility>

namespace plugsched {
namespace {

bool SaysSomething(const Measurement& run) { return run.value || run.flaw != Flaw::kNone; }

// On some seeds the measured event may happen under no scheduler. Such a seed favours none.
void DropEmptySeeds(Ranking& ranking) {
  std::vector<bool> is_empty(ranking.seeds.size(), true);
  for (const Placing& placing : ranking.placings) {
    if (placing.is_excluded()) continue;
    for (size_t run = 0; run < is_empty.size(); ++run) {
      if (SaysSomething(placing.runs[run])) is_empty[run] = false;
    }
  }
  if (std::ranges::count(is_empty, false) == 0 || std::ranges::count(is_empty, true) == 0) return;
  const auto drop = [&](auto& items) {
    size_t run = 0;
    for (auto& item : std::exchange(items, {})) {
      if (!is_empty[run++]) items.push_back(std::move(item));
    }
  };
  drop(ranking.seeds);
  for (Placing& placing : ranking.placings) drop(placing.runs);
}

// A count that is low because the work was not done is a flaw only beside a run that did the work.
void ExcuseCommonShortfall(Ranking& ranking) {
  const auto falls_short = [](const Measurement& run) {
    return run.flaw == Flaw::kUnfinished && !run.at_least;
  };
  const auto always_falls_short = [&](const Placing& placing) {
    return placing.is_excluded() || std::ranges::all_of(placing.runs, falls_short);
  };
  if (!std::ranges::all_of(ranking.placings, always_falls_short)) return;
  for (Placing& placing : ranking.placings) {
    if (placing.is_excluded()) continue;
    for (Measurement& run : placing.runs) run = {run.value};
  }
}

// Some wait is cut off by the end of almost any run, and is now and then the longest. A mean is
// marked as a lower bound only if such runs make up a fair part of it.
void Summarise(Placing& placing) {
  constexpr double kFairPart = 0.25;
  std::vector<std::optional<double>> values;
  values.reserve(placing.runs.size());
  double total = 0;
  double total_of_bounds = 0;
  for (const Measurement& run : placing.runs) {
    values.push_back(run.value);
    total += run.value.value_or(0);
    if (run.at_least) total_of_bounds += run.value.value_or(0);
    placing.at_least |= run.at_least && run.flaw != Flaw::kNone;
    placing.flaw = std::max(placing.flaw, run.flaw);
  }
  placing.at_least |= total_of_bounds > kFairPart * total;
  placing.value = Spread::Of(values);
}

template <class Reading>
std::vector<double> EachRun(const Placing& placing, Reading reading) {
  std::vector<double> values(placing.runs.size());
  std::ranges::transform(placing.runs, values.begin(), reading);
  return values;
}

// Makes the comparisons between the placings of one ranking.
class Judge {
 public:
  // The best is chosen by looking at the results, so every pair counts as a comparison.
  Judge(const Goal& goal, size_t placings, const RankingRules& rules)
      : goal_(goal),
        margin_(rules.margin),
        comparisons_(rules.rankings *
                     static_cast<double>(std::max<size_t>(1, placings * (placings - 1) / 2))) {}

  double comparisons() const { return comparisons_; }

  // A judge that makes no allowance for other comparisons.
  Judge Alone() const { return {goal_, 2, {margin_}}; }

  // Both placings must have a value.
  Difference Between(const Placing& first, const Placing& second) const {
    const auto value = [](const Measurement& run) { return run.value.value_or(0); };
    const double size =
        std::max(std::abs(first.mean().value_or(0)), std::abs(second.mean().value_or(0)));
    return PairedDifference(EachRun(first, value), EachRun(second, value),
                            MarginFor(goal_.unit(), std::isfinite(size) ? size : 0, margin_),
                            comparisons_);
  }

  bool IsWorse(const Difference& difference) const {
    using Outcome = Difference::Outcome;
    return difference.outcome ==
           (goal_.better == Better::kLower ? Outcome::kHigher : Outcome::kLower);
  }

  // Whether `other` has a rank of its own, behind `leader`.
  bool IsBehind(const Placing& leader, const Placing& other) const {
    const Difference difference = Between(leader, other);
    if (std::ssize(leader.runs) >= FewestRuns(comparisons_)) return IsWorse(difference);
    return std::abs(difference.mean) > difference.margin;
  }

  void SetStanding(const Placing& best, Placing& other) const {
    if (other.is_excluded()) return;
    if (other.value) other.difference = Between(best, other);
    const bool is_worse = other.difference && IsWorse(*other.difference);
    if (other.is_sound()) {
      const bool is_same =
          other.difference && other.difference->outcome == Difference::Outcome::kSame;
      other.standing = is_same ? Standing::kSame : Standing::kUndecided;
      if (is_worse && other.at_least && other.difference && other.difference->mean > 0)
        other.difference->high = INFINITY;
    } else if (is_worse && other.difference) {
      // A flaw flatters the value, so the placing may be worse by any amount beyond the interval.
      (other.difference->mean > 0 ? other.difference->high : other.difference->low) *= INFINITY;
    } else {
      other.difference.reset();
    }
    if (is_worse || (!other.is_sound() && FailsMoreOften(best, other)))
      other.standing = Standing::kWorse;
  }

 private:
  bool FailsMoreOften(const Placing& best, const Placing& other) const {
    const auto fails = [](const Measurement& run) { return run.flaw != Flaw::kNone ? 1.0 : 0.0; };
    return PairedDifference(EachRun(best, fails), EachRun(other, fails), 0, comparisons_).outcome ==
           Difference::Outcome::kHigher;
  }

  const Goal& goal_;
  double margin_;
  double comparisons_;
};

// Whether a placing that cannot be called worse than the best is still too far behind to look like
// a tie. It is if the means differ by a factor of two, or if it would be worse in a comparison on
// its own.
bool LooksWorse(const Placing& best, const Placing& other, const Judge& judge) {
  const auto [least, most] = std::minmax({best.mean().value_or(0), other.mean().value_or(0)});
  return other.standing == Standing::kUndecided &&
         (most > 2 * least || judge.Alone().IsBehind(best, other));
}

// `sound` is in order of the means, and has its standings. A placing with a poor mean but too much
// noise to be called worse moves up, and shares the first rank unless it looks worse.
void SetRanks(std::span<Placing> sound, const Judge& judge, const Ranking& ranking) {
  size_t leader = 0;
  if (ranking.HasEnoughRuns()) {
    const std::span<Placing> others = sound.subspan(1);
    const auto worse = std::ranges::stable_partition(
        others, [](const Placing& placing) { return placing.standing != Standing::kWorse; });
    const auto doubtful =
        std::ranges::stable_partition(others.begin(), worse.begin(), [&](const Placing& placing) {
          return !ranking.HasRealDifference() || !LooksWorse(sound.front(), placing, judge);
        });
    leader = sound.size() - worse.size();
    for (Placing& placing : doubtful) placing.rank = static_cast<int>(leader - doubtful.size()) + 1;
  }
  for (size_t i = leader; i < sound.size(); ++i) {
    if (i > leader && judge.IsBehind(sound[leader], sound[i])) leader = i;
    sound[i].rank = static_cast<int>(leader) + 1;
  }
}

void MarkWorst(std::span<Placing> sound, std::span<Placing> flawed, const Judge& judge) {
  for (Placing& placing : flawed) placing.is_worst = placing.standing == Standing::kWorse;
  if (std::ranges::any_of(flawed, &Placing::is_worst)) return;
  for (Placing& placing : sound) {
    placing.is_worst =
        placing.standing == Standing::kWorse && !judge.IsBehind(placing, sound.back());
  }
}

}  // namespace

Ranking Ranking::Of(const Goal& goal, std::vector<uint64_t> seeds, std::vector<Placing> placings,
                    const RankingRules& rules) {
  const Judge judge(goal, placings.size() - std::ranges::count_if(placings, &Placing::is_excluded),
                    rules);
  Ranking ranking{goal, std::move(seeds), std::move(placings), rules.margin,
                  FewestRuns(judge.comparisons())};
  DropEmptySeeds(ranking);
  ExcuseCommonShortfall(ranking);
  std::ranges::for_each(ranking.placings, Summarise);
  std::ranges::stable_sort(ranking.placings, {}, [&](const Placing& placing) {
    const double mean = placing.mean().value_or(0);
    return std::tuple(!placing.is_sound(), placing.is_excluded(), placing.flaw,
                      goal.better == Better::kLower ? mean : -mean);
  });

  const std::span<Placing> all = ranking.placings;
  const auto sound_count = static_cast<int>(std::ranges::count_if(all, &Placing::is_sound));
  if (sound_count == 0) return ranking;
  all.front().standing = Standing::kBest;
  for (Placing& placing : all.subspan(1)) judge.SetStanding(all.front(), placing);
  SetRanks(all.first(sound_count), judge, ranking);
  for (Placing& placing : all.subspan(sound_count)) placing.rank = sound_count + 1;
  MarkWorst(all.first(sound_count), all.subspan(sound_count), judge);
  return ranking;
}

bool Ranking::HasMeasurements() const {
  return std::ranges::any_of(placings, [](const Placing& placing) {
    return std::ranges::any_of(placing.runs, SaysSomething);
  });
}

bool Ranking::HasRealDifference() const {
  return std::ranges::count(placings, Standing::kWorse, &Placing::standing) > 0;
}

bool Ranking::IsSettled() const {
  return std::ranges::count(placings, Standing::kUndecided, &Placing::standing) == 0;
}

const Placing& Ranking::PlacingOf(const std::string& name) const {
  return *std::ranges::find(placings, name, &Placing::name);
}

}  // namespace plugsched
