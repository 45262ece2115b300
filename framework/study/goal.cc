#include "framework/study/goal.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_replace.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// Smaller differences of time are ignored, because wake-ups on a real machine vary by more than
// this.
constexpr double kLeastRealNanoseconds = 20'000;

// Some metrics have no best value in a table, but a user who names one as a goal has a direction in
// mind.
Better DefaultDirection(const MetricInfo& info) {
  if (info.better != Better::kNeither) return info.better;
  const bool lower = info.metric == Metric::kWait || info.metric == Metric::kFirstFinish ||
                     info.metric == Metric::kPriority;
  return lower ? Better::kLower : Better::kHigher;
}

bool ReallyDiffer(const Placing& one, const Placing& other, Unit unit) {
  if (!one.value || !other.value) return one.value.has_value() != other.value.has_value();
  const double gap = std::abs(one.value->mean - other.value->mean);
  return !one.value->Overlaps(*other.value) &&
         gap > kLeastRealDifference * std::abs(one.value->mean) &&
         (unit != Unit::kTime || gap > kLeastRealNanoseconds);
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
  std::vector<std::string> names;
  for (const MetricInfo& info : AllMetrics()) {
    if (names.emplace_back(info.name) == name ||
        ((name == "p50" || name == "p99") && info.name.ends_with(name))) {
      return Goal{info.metric, better.value_or(DefaultDirection(info)), Trimmed(task)};
    }
  }
  return BadInput(Unknown("goal", name, names), " (a goal is METRIC or METRIC:TASK)");
}

std::string Goal::Text() const {
  const MetricInfo& info = InfoOf(metric);
  const char* direction = better == Better::kLower ? "min:" : "max:";
  return absl::StrCat(better == DefaultDirection(info) ? "" : direction, std::string(info.name),
                      task.empty() ? "" : ":", task);
}

std::string Goal::Label() const {
  const MetricInfo& info = InfoOf(metric);
  const char* direction = better == Better::kLower ? "least " : "most ";
  return absl::StrCat(better == DefaultDirection(info) ? "" : direction, std::string(info.label),
                      task.empty() ? "" : " of ", task);
}

absl::Status Goal::NoValue() const {
  const bool needs_end = metric == Metric::kFinish || metric == Metric::kFirstFinish;
  return BadInput("no run gives the goal ", Quoted(Text()), " a value: ",
                  needs_end ? "some task never ends; name one that does, as in finish:TASK"
                            : "the event that it measures never happens to those tasks");
}

std::optional<double> Goal::In(const RunResult& result) const {
  if (result.cut_short) return std::nullopt;
  std::vector<std::string> names{task};
  if (task.empty()) names = result.fidelity ? result.fidelity->tasks : std::vector<std::string>();
  return Measure(result, metric, TasksNamed(result, names));
}

Ranking Ranking::Of(const Goal& goal, int runs_each, std::vector<Placing> placings) {
  std::ranges::stable_sort(placings, {}, [&](const Placing& placing) {
    const double mean = placing.mean().value_or(0);
    return std::pair(!placing.value, goal.better == Better::kLower ? mean : -mean);
  });
  size_t leader = 0;
  for (size_t i = 0; i < placings.size(); ++i) {
    if (ReallyDiffer(placings[leader], placings[i], InfoOf(goal.metric).unit)) leader = i;
    placings[i].rank = static_cast<int>(leader) + 1;
  }
  return {goal, runs_each, std::move(placings)};
}

}  // namespace plugsched
