#include "framework/study/goal.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// Some metrics have no best value in a table, but a user who names one as a goal has a direction in
// mind.
Better DefaultDirection(const MetricInfo& info) {
  if (info.better != Better::kNeither) return info.better;
  const bool lower = info.metric == Metric::kWait || info.metric == Metric::kFirstFinish ||
                     info.metric == Metric::kPriority;
  return lower ? Better::kLower : Better::kHigher;
}

bool IsSameFigure(const Formula& one, const Formula& other) {
  return std::ranges::equal(one.terms, other.terms, [](const Quantity& a, const Quantity& b) {
    return a.metric == b.metric && a.percentile == b.percentile && a.tasks == b.tasks;
  });
}

// The CPU time that some tasks gain is lost to others, so the most of it need not be the best.
bool IsZeroSum(const Quantity& term) {
  return !term.tasks.empty() &&
         (term.metric == Metric::kShare || term.metric == Metric::kLeastShare ||
          term.metric == Metric::kMostShare || term.metric == Metric::kCpuTime);
}

std::string LabelOf(const Quantity& term) {
  // Without a name, a response time is that of the requests, or of the tasks if there are none.
  const char* all = IsResponseTime(term.metric) ? "" : " of all tasks";
  return absl::StrCat(term.MetricLabel(),
                      term.tasks.empty() ? all : " of " + absl::StrJoin(term.tasks, " + "),
                      term.variant.empty() ? "" : " with ", term.variant);
}

// A run that did not get its work done had fewer chances to switch, migrate, wait or miss a period.
Measurement MeasureForRanking(const RunResult& result, const Quantity& term,
                              const Selection& selection) {
  Measurement measurement = MeasurementOf(result, term, selection);
  const Metric metric = term.metric;
  const bool grows_with_work = metric == Metric::kSwitches || metric == Metric::kMigrations ||
                               metric == Metric::kWait || metric == Metric::kMissed ||
                               metric == Metric::kThrottled || metric == Metric::kNrThrottled;
  if (!grows_with_work || !result.unfinished || !measurement.value) return measurement;
  return {measurement.value, false, Flaw::kUnfinished,
          "did not finish in " + FormatRoughly(result.elapsed)};
}

// Whether the user has asked for the opposite of the usual direction.
bool IsReversed(const Goal& goal) {
  return !goal.is_headline() && goal.better != Better::kNeither &&
         goal.better != DefaultDirection(InfoOf(goal.metric()));
}

}  // namespace

absl::StatusOr<Goal> Goal::Parse(const std::string& text) {
  std::string rest = Trimmed(text);
  std::optional<Better> better;
  if (Lowercase(rest).starts_with("min:")) better = Better::kLower;
  if (Lowercase(rest).starts_with("max:")) better = Better::kHigher;
  if (better) rest.erase(0, rest.find(':') + 1);

  // A goal may also be written "metric of task", as in a check, or "metric(task)".
  if (const size_t of = Lowercase(rest).find(" of "); of < rest.find_first_of(":("))
    rest.replace(of, 4, ":");
  const size_t end = rest.find_first_of(":(");
  std::string task = end == std::string::npos ? "" : rest.substr(end + 1);
  if (end != std::string::npos && rest[end] == '(' && task.ends_with(')')) task.pop_back();
  const std::string name =
      absl::StrReplaceAll(Lowercase(Trimmed(rest.substr(0, end))), {{"-", "_"}});
  const bool is_short = name == "p50" || name == "p99";
  if (std::optional<Quantity> term = Quantity::OfMetricNamed(is_short ? "latency_" + name : name)) {
    if (!Trimmed(task).empty()) term->tasks = {Trimmed(task)};
    return Goal{{.terms = {*term}}, better.value_or(DefaultDirection(InfoOf(term->metric)))};
  }
  std::vector<std::string> names;
  for (const MetricInfo& info : AllMetrics()) names.emplace_back(info.name);
  return BadInput(Unknown("goal", name, names), " (a goal is METRIC or METRIC:TASK)");
}

Goal Goal::Of(Metric metric, const std::string& task) {
  Quantity term{metric};
  if (!task.empty()) term.tasks = {task};
  return {{.terms = {term}}, InfoOf(metric).better};
}

Goal Goal::Of(const Formula& formula, const Claims& claims) {
  if (formula.terms.size() == 1 && InfoOf(formula.terms.front().metric).better != Better::kNeither)
    return {formula, InfoOf(formula.terms.front().metric).better};
  if (std::ranges::any_of(formula.terms, IsZeroSum)) return {formula, Better::kNeither};
  bool has_floor = false;
  bool has_ceiling = false;
  for (const Expectation& expectation : claims.expectations) {
    if (!IsSameFigure(expectation.formula, formula)) continue;
    has_floor |= std::isfinite(expectation.bound.low);
    has_ceiling |= std::isfinite(expectation.bound.high);
  }
  if (has_floor == has_ceiling) return {formula, Better::kNeither};
  return {formula, has_floor ? Better::kHigher : Better::kLower};
}

std::string Goal::Text() const {
  if (is_headline()) return formula.text;
  const char* direction = better == Better::kLower ? "min:" : "max:";
  return absl::StrCat(IsReversed(*this) ? direction : "", formula.terms.front().MetricName(),
                      Task().empty() ? "" : ":", Task());
}

std::string Goal::Label() const {
  const auto names_settings = [](const Quantity& term) {
    return !term.scheduler.empty() || !term.tunables.empty();
  };
  if (std::ranges::any_of(formula.terms, names_settings)) return formula.text;
  const char* direction = better == Better::kLower ? "least " : "most ";
  std::string label = (IsReversed(*this) ? direction : "") + LabelOf(formula.terms.front());
  if (formula.terms.size() > 1) label += " / " + LabelOf(formula.terms.back());
  return label;
}

std::string Goal::Task() const {
  const std::vector<std::string>& tasks = formula.terms.front().tasks;
  return tasks.empty() ? "" : tasks.front();
}

absl::Status Goal::NoValue() const {
  const bool needs_end = metric() == Metric::kFinish || metric() == Metric::kFirstFinish;
  return BadInput("no run gives the goal ", Quoted(Text()), " a value: ",
                  needs_end ? "some task never ends; name one that does, as in finish:TASK"
                            : "the event that it measures never happens to those tasks");
}

Measurement Goal::In(const std::function<const RunResult&(const Quantity&)>& run_of) const {
  const auto measure = [&](const Quantity& term) {
    const RunResult& result = run_of(term);
    // The whole of a replay means the program that was recorded, without its background load.
    const bool whole_replay = term.tasks.empty() && result.fidelity;
    return MeasureForRanking(
        result, term, TasksNamed(result, whole_replay ? result.fidelity->tasks : term.tasks));
  };
  const Measurement first = measure(formula.terms.front());
  return formula.terms.size() == 1 ? first : RatioOf(first, measure(formula.terms.back()));
}

Measurement Goal::In(const RunResult& result, const Selection& selection) const {
  return MeasureForRanking(result, formula.terms.front(), selection);
}

Measurement Goal::In(const RunResult& result) const {
  return In([&](const Quantity& /*term*/) { return std::cref(result); });
}

}  // namespace plugsched
