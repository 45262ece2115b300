#include "framework/study/fragility.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <map>

#include "framework/sim/lead_in.h"
#include "framework/study/noticeable.h"
#include "framework/study/seed_budget.h"

namespace plugsched {
namespace {

constexpr int kFewestVariations = 4;  // one for each starting history
constexpr int kMaxVariations = 8;

// The lowest and the highest of some values.
struct Extremes {
  void Add(std::optional<double> value) {
    if (!value || !std::isfinite(*value)) return;
    low = std::min(low, *value);
    high = std::max(high, *value);
  }
  bool empty() const { return low > high; }

  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
};

// Like the budget of seeds, this is estimated from the work in a run, and not from a clock. A trace
// gets more, because its starting history is unknown, whereas a workload file is exact as written.
int AffordableVariations(std::span<const FragilitySubject> subjects) {
  constexpr Duration kBudgetOfTrace = std::chrono::seconds(8);
  constexpr Duration kBudgetOfOthers = std::chrono::milliseconds(500);
  Duration budget = subjects.front().job.workload->fidelity ? kBudgetOfTrace : kBudgetOfOthers;
  Duration cost{};
  for (const FragilitySubject& subject : subjects) {
    const Duration one_run = CostOf(subject.runs.front());
    cost += one_run;
    budget += one_run * std::ssize(subject.runs) / 2;
  }
  if (budget >= cost * kMaxVariations) return kMaxVariations;
  return budget >= cost * kFewestVariations ? kFewestVariations : 0;
}

// Whether the run has a finish time that could change. If its duration ends it, it may have none.
bool HasFinishTimes(const FragilitySubject& subject) {
  const RunResult& run = subject.runs.front();
  return !run.cut_short &&
         (run.unfinished || std::ranges::any_of(EachGroup(run), [&](const Selection& group) {
            return Measure(run, Metric::kFinish, group).has_value();
          }));
}

Noticeable NoticeableInGoal(const Goal& goal) {
  if (goal.unit() == Unit::kRatio) return {0.1, 1.25};
  if (goal.unit() == Unit::kPercent) return {10, 1.25};
  const Metric like = goal.unit() == Unit::kTime ? Metric::kLatencyP99 : Metric::kMissed;
  return NoticeableIn(goal.metric()).value_or(NoticeableIn(like).value_or(Noticeable()));
}

// Holds the results of a subject's variations against its own.
class FlipFinder {
 public:
  FlipFinder(const FragilitySubject& subject, std::span<const RunResult> varied, double shake)
      : subject_(subject), varied_(varied), shake_(shake) {}

  // A tail varies by chance from seed to seed, and a ranking allows for that. Such a figure is
  // therefore fragile only if a variation takes it far beyond all the seeds.
  std::optional<FragileFigure> Of(const Goal& goal) const {
    const bool is_total = goal.metric() == Metric::kReal || goal.metric() == Metric::kFinish ||
                          goal.metric() == Metric::kLoops;
    Extremes own;
    for (const RunResult& run : is_total ? RunsOfSameWork() : subject_.runs)
      own.Add(goal.In(run).value);
    if (own.empty()) return std::nullopt;
    Extremes all = own;
    for (const RunResult& run : varied_) all.Add(goal.In(run).value);
    const Noticeable noticeable = NoticeableInGoal(goal);
    const bool flips = is_total ? AreFarApart(all.low, all.high, noticeable)
                                : AreFarApart(all.low, own.low, noticeable) ||
                                      AreFarApart(own.high, all.high, noticeable);
    return flips ? std::optional(FigureOf(goal, all)) : std::nullopt;
  }

  // Which of two short tasks goes first is always chance, so a group's finish counts only if it
  // moves by more than a time slice, and by a fair part of the whole run. Small helpers often end
  // with the task that matters, so the busiest such group is the one to name.
  std::optional<FragileFigure> OfBusiestGroup() const {
    constexpr double kLongSliceNs = 100e6;
    constexpr double kFairPart = 0.1;
    constexpr double kNegligiblePart = 0.001;
    std::map<std::string, Extremes> finishes;
    for (const std::span<const RunResult> runs : {RunsOfSameWork(), varied_}) {
      for (const RunResult& run : runs) {
        const std::vector<Selection> groups = EachGroup(run);
        for (size_t i = 0; i < groups.size(); ++i)
          finishes[run.groups[i].name].Add(MeasurementOf(run, Metric::kFinish, groups[i]).value);
      }
    }
    const RunResult& own = subject_.runs.front();
    const auto elapsed = static_cast<double>(own.elapsed.count());
    const std::vector<Selection> groups = EachGroup(own);
    double most_cpu_time = kNegligiblePart * elapsed;
    std::optional<size_t> busiest;
    for (size_t i = 0; i < groups.size(); ++i) {
      const Extremes& finish = finishes[own.groups[i].name];
      const double cpu_time = Measure(own, Metric::kCpuTime, groups[i]).value_or(0);
      if (cpu_time > most_cpu_time &&
          finish.high - finish.low > std::max(kLongSliceNs, kFairPart * elapsed) &&
          AreFarApart(finish.low, finish.high, NoticeableInGoal(Goal::Of(Metric::kFinish)))) {
        most_cpu_time = cpu_time;
        busiest = i;
      }
    }
    if (!busiest) return std::nullopt;
    const std::string& name = own.groups[*busiest].name;
    return FigureOf(Goal::Of(Metric::kFinish, name), finishes[name]);
  }

 private:
  FragileFigure FigureOf(const Goal& goal, const Extremes& range) const {
    FragileFigure figure{goal, range.low, range.high};
    const double own = goal.In(subject_.runs.front()).value.value_or(range.high);
    const double furthest = range.high - own > own - range.low ? range.high : range.low;
    for (int variation = 1; variation <= std::ssize(varied_); ++variation) {
      if (goal.In(varied_[variation - 1]).value == furthest)
        figure.furthest_parent = LeadIn::For(variation, *subject_.job.workload).parent;
    }
    return figure;
  }

  std::span<const RunResult> RunsOfSameWork() const {
    return HasRandomWork(*subject_.job.workload) ? subject_.runs.first(1) : subject_.runs;
  }

  // A figure that merely grows with the bursts has not flipped, so their range is allowed for.
  bool AreFarApart(double low, double high, const Noticeable& noticeable) const {
    const double range_of_bursts = 2 * shake_ / (1 - shake_);
    return low >= 0 &&
           high + noticeable.slack > (low + noticeable.slack) * (noticeable.step + range_of_bursts);
  }

  const FragilitySubject& subject_;
  std::span<const RunResult> varied_;
  double shake_;
};

Fragility FragilityOf(const FragilitySubject& subject, const BatchResult& varied, double shake,
                      const std::optional<Goal>& goal) {
  if (!varied.ok()) {
    const std::string message(varied.status().message());
    return {.shake = shake, .obstacle = message.substr(0, message.find('\n'))};
  }
  Fragility fragility{static_cast<int>(varied->size()), shake};
  if (varied->empty()) return fragility;
  const FlipFinder finder(subject, *varied, shake);
  if (goal) fragility.of_goal = finder.Of(*goal);
  for (const auto& figure : {finder.Of(Goal::Of(Metric::kReal)), finder.OfBusiestGroup()}) {
    if (figure) fragility.of_finish.push_back(*figure);
  }
  return fragility;
}

}  // namespace

absl::StatusOr<std::vector<Fragility>> TestFragility(std::span<const FragilitySubject> subjects,
                                                     const FragilityOptions& options,
                                                     const JobRunner& runner) {
  const double shake = options.shake.value_or(kDefaultVariationShake);
  if (shake == 0 || subjects.empty()) return std::vector<Fragility>(subjects.size());
  const int variations = options.shake ? kMaxVariations : AffordableVariations(subjects);
  std::vector<std::vector<Job>> batches;
  for (const FragilitySubject& subject : subjects) {
    std::vector<Job>& jobs = batches.emplace_back();
    if (!options.goal && !HasFinishTimes(subject)) continue;
    for (int variation = 1; variation <= variations; ++variation)
      jobs.push_back(
          {subject.job.workload, subject.job.contender, subject.job.seed, shake, variation});
  }
  const absl::StatusOr<std::vector<BatchResult>> results = runner.RunBatches(batches);
  // Longer bursts may take a workload past one of its limits, which is not the user's mistake.
  if (!absl::IsInvalidArgument(results.status())) PS_RETURN_IF_ERROR(results.status());
  std::vector<Fragility> outcomes;
  outcomes.reserve(subjects.size());
  for (size_t i = 0; i < subjects.size(); ++i) {
    outcomes.push_back(results.ok()
                           ? FragilityOf(subjects[i], (*results)[i], shake, options.goal)
                           : FragilityOf(subjects[i], results.status(), shake, options.goal));
  }
  return outcomes;
}

}  // namespace plugsched
