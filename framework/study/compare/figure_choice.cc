#include "framework/study/compare/figure_choice.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "framework/study/noticeable.h"

namespace plugsched {
namespace {

// The widest gap behind the best, in steps. If some gap is real, only the real gaps count.
double GapIn(const Ranking& ranking, const Noticeable& noticeable) {
  const Standing behind = ranking.HasRealDifference() ? Standing::kWorse : Standing::kUndecided;
  double steps = 0;
  for (const Placing& placing : ranking.placings) {
    if (placing.standing != behind || !placing.value) continue;
    const double best = ranking.placings.front().mean().value_or(0);
    const double ratio = (placing.value->mean + noticeable.slack) / (best + noticeable.slack);
    steps = std::max(steps, std::abs(std::log(ratio)) / std::log(noticeable.step));
  }
  return steps;
}

}  // namespace

std::optional<FigureChoice::Interest> FigureChoice::InterestOf(const Ranking& ranking) {
  const Metric metric = ranking.goal.metric();
  const std::optional<Noticeable> noticeable = NoticeableIn(metric);
  if (!noticeable) return std::nullopt;
  const bool is_real = ranking.HasRealDifference();
  const int64_t columns =
      std::ssize(ranking.placings) - std::ranges::count_if(ranking.placings, &Placing::is_excluded);
  const bool all_sound = std::ranges::count_if(ranking.placings, &Placing::is_sound) == columns;
  const bool is_response = metric == Metric::kResponseMean || metric == Metric::kResponseP99;
  const bool is_usual =
      metric == Metric::kResponseP99 ||
      (metric == Metric::kReal && (is_real || !all_sound || !ranking.HasEnoughRuns()));
  return Interest{is_response && columns > 1, is_real, columns, is_usual,
                  GapIn(ranking, *noticeable)};
}

void FigureChoice::Offer(Ranking ranking) {
  const std::optional<Interest> interest = InterestOf(ranking);
  // A group's figure replaces an equal figure of the whole run, since it says whom that is about.
  const bool is_narrower =
      chosen_ && chosen_->goal.Task().empty() && chosen_->goal.metric() == ranking.goal.metric();
  if (!interest || interest < interest_ || (interest == interest_ && !is_narrower)) return;
  interest_ = interest;
  chosen_ = std::move(ranking);
}

}  // namespace plugsched
