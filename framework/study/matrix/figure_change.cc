#include "framework/study/matrix/figure_change.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "framework/study/difference.h"
#include "framework/study/matrix/aim.h"

namespace plugsched {
namespace {

using ChangeVerdict = FigureChange::Verdict;

// A figure may be tested in pairs, and against further seeds on each of two scales.
constexpr double kTestsOfOneFigure = 3;

// A change of exactly the limit must not exceed it through rounding.
bool Exceeds(double change, double margin) { return change > margin * (1 + 1e-9); }

double AverageOf(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

ChangeVerdict VerdictOfLoss(const Difference& loss) {
  if (loss.low > 0) return ChangeVerdict::kWorse;
  return loss.high < 0 ? ChangeVerdict::kBetter : ChangeVerdict::kUndecided;
}

// The losses of the seeds that have a finite value, with the pairs first.
struct Losses {
  Losses(const FigureHistory& history, const Bound& aim) {
    const auto loss_of = [&](const Measurement& one) -> std::optional<double> {
      if (!one.value || !std::isfinite(*one.value)) return std::nullopt;
      return LossOf(*one.value, aim);
    };
    for (size_t seed = 0; seed < history.before.size(); ++seed) {
      const std::optional<double> was = loss_of(history.before[seed]);
      const std::optional<double> is = loss_of(history.after[seed]);
      if (!was || !is) continue;
      before.push_back(*was);
      after.push_back(*is);
      old_values.push_back(history.before[seed].value.value_or(0));
    }
    for (const Measurement& one : history.further) {
      if (const std::optional<double> loss = loss_of(one)) further.push_back(*loss);
    }
  }

  std::vector<double> before;
  std::vector<double> after;
  std::vector<double> further;
  std::vector<double> old_values;
};

// The scale is linear near zero and logarithmic beyond. A latency that has grown a hundredfold also
// varies a hundred times as much, which would hide the change on a linear scale.
std::vector<double> OnLogScale(std::vector<double> losses, Unit unit) {
  constexpr double kSmallRatio = 0.01;
  const double small = unit == Unit::kCount   ? 1
                       : unit == Unit::kRatio ? kSmallRatio
                                              : MarginFor(unit, 0);
  for (double& loss : losses) loss = std::asinh(loss / small);
  return losses;
}

// One freak run would pass a test that assumes a normal distribution. So the baseline must also lie
// beyond the further runs: beyond all of them if it has one seed, all but one if it has two, and so
// on.
ChangeVerdict VerdictOfFurtherSeeds(const Losses& losses, Unit unit, double comparisons) {
  const size_t pairs = losses.before.size();
  if (losses.further.size() < 2 * pairs) return ChangeVerdict::kUndecided;
  std::vector<double> now = losses.after;
  now.insert(now.end(), losses.further.begin(), losses.further.end());
  ChangeVerdict verdict = VerdictOfLoss(DifferenceFromFewRuns(losses.before, now, 0, comparisons));
  if (verdict == ChangeVerdict::kUndecided) {
    verdict = VerdictOfLoss(DifferenceFromFewRuns(OnLogScale(losses.before, unit),
                                                  OnLogScale(now, unit), 0, comparisons));
  }
  const double baseline = AverageOf(losses.before);
  const size_t dissenting = std::ranges::count_if(losses.further, [&](double loss) {
    return verdict == ChangeVerdict::kWorse ? loss <= baseline : loss >= baseline;
  });
  return dissenting < pairs ? verdict : ChangeVerdict::kUndecided;
}

// Judges a figure that became, or ceased to be, missing, infinite or flawed on some seed.
void JudgeSoundness(const FigureHistory& history, const ChangeCriteria& criteria,
                    FigureChange& change) {
  const auto unsound = [](const std::vector<Measurement>& seeds) {
    std::vector<double> flags(seeds.size());
    std::ranges::transform(seeds, flags.begin(),
                           [](const Measurement& one) { return !IsSound(one); });
    return flags;
  };
  const Difference loss =
      PairedDifference(unsound(history.before), unsound(history.after), 0, criteria.comparisons);
  change.over_limit = history.gated && criteria.limit && loss.mean > 0;
  if (std::ranges::all_of(history.before, IsSound)) {
    change.verdict = ChangeVerdict::kWorse;
  } else {
    change.verdict = criteria.exact ? ChangeVerdict::kBetter : VerdictOfLoss(loss);
  }
}

void JudgeValues(const FigureHistory& history, const Bound& aim, const ChangeCriteria& criteria,
                 FigureChange& change) {
  const Losses losses(history, aim);
  if (losses.before.empty()) return;
  const double worsening = AverageOf(losses.after) - AverageOf(losses.before);
  const auto margin = [&](double fraction) {
    return MarginFor(history.unit, AverageOf(losses.old_values), fraction);
  };
  const double smallest = std::min(kDefaultMargin, criteria.limit.value_or(kDefaultMargin));
  if (!Exceeds(std::abs(worsening), margin(smallest))) return;
  change.over_limit =
      history.gated && criteria.limit && Exceeds(worsening, margin(*criteria.limit));

  const ChangeVerdict apparent = worsening > 0 ? ChangeVerdict::kWorse : ChangeVerdict::kBetter;
  const double comparisons = criteria.comparisons * kTestsOfOneFigure;
  const bool is_real =
      criteria.exact ||
      VerdictOfLoss(PairedDifference(losses.before, losses.after, 0, comparisons)) == apparent ||
      VerdictOfFurtherSeeds(losses, history.unit, comparisons) == apparent;
  change.verdict = is_real ? apparent : ChangeVerdict::kUndecided;
  // The seeds that look better may just be the lucky ones of a build that is worse on average.
  if (!is_real && history.gated && criteria.limit && !losses.further.empty()) {
    change.over_limit |=
        Exceeds(AverageOf(losses.further) - AverageOf(losses.before), margin(*criteria.limit));
  }
  // A flawed value may be better only because less was done.
  if (apparent == ChangeVerdict::kBetter && change.after.flaw != Flaw::kNone)
    change.verdict = ChangeVerdict::kNeither;
}

}  // namespace

FigureChange JudgeChange(const FigureHistory& history, const ChangeCriteria& criteria) {
  FigureChange change{history.name, history.unit, MeanOverSeeds(history.before),
                      MeanOverSeeds(history.after)};
  const bool soundness_changed =
      !std::ranges::equal(history.before, history.after, {}, IsSound, IsSound);
  if (soundness_changed) JudgeSoundness(history, criteria, change);

  // Even if a flaw has moved from one seed to another, the values may have become worse.
  FigureChange of_values{history.name, history.unit, change.before, change.after};
  if (history.aim) {
    JudgeValues(history, *history.aim, criteria, of_values);
  } else {
    of_values.over_limit =
        history.gated && criteria.limit && MovedByMoreThan(change, *criteria.limit);
  }
  const bool values_decide = change.verdict == ChangeVerdict::kUndecided &&
                             of_values.IsRegression() && !IsSound(change.after);
  return !soundness_changed || values_decide ? of_values : change;
}

bool MovedByMoreThan(const FigureChange& change, double fraction) {
  if (!change.before.value || !change.after.value) return false;
  return Exceeds(std::abs(*change.after.value - *change.before.value),
                 MarginFor(change.unit, *change.before.value, fraction));
}

}  // namespace plugsched
