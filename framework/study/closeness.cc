#include "framework/study/closeness.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "absl/strings/str_format.h"
#include "framework/report/step_text.h"

namespace plugsched {
namespace {

using namespace std::chrono_literals;

// Linux reports idle time to 10 ms, so a shorter run could not show a disturbance of this size.
constexpr double kMaterialPercent = 2;
constexpr Duration kShortestRun = 1s;

// A real wake-up takes tens of microseconds, and more on a CPU that was idle. The model's is free.
constexpr Duration kWakeUpCost = 200us;

// The mean of fewer latencies than this is mostly chance.
constexpr int64_t kFewestSamples = 50;

constexpr std::array kTaskMetrics{Metric::kShare,       Metric::kReal,       Metric::kWait,
                                  Metric::kLatencyMean, Metric::kLatencyP99, Metric::kMissedShare};
constexpr std::array kRequestMetrics{Metric::kResponseMean, Metric::kResponseP99};

double Nanoseconds(Duration duration) { return static_cast<double>(duration.count()); }

// The tasks of one group, or one kind of request, in one run.
struct Subject {
  Measurement Measure(Metric metric) const { return MeasurementOf(result, metric, selection); }

  int64_t Samples() const {
    return selection.requests.empty() ? selection.latencies.front()->count
                                      : selection.requests.front()->response.All().count();
  }

  Duration Lifetimes() const {
    Duration total{};
    for (const TaskResult* task : selection.tasks) total += task->run + task->wait + task->sleep;
    return total;
  }

  bool HasEndedTask() const {
    return std::ranges::any_of(selection.tasks,
                               [](const TaskResult* task) { return task->end.has_value(); });
  }

  const RunResult& result;
  Selection selection;
};

// A percentile is not judged, since it can jump by a whole tick for the slightest cause.
std::optional<double> ToleranceFor(Metric metric, const Subject& kernel, const Subject& model) {
  const double expected = model.Measure(metric).value.value_or(0);
  switch (metric) {
    case Metric::kShare: return 0.5 + 0.03 * expected;
    case Metric::kReal: return Nanoseconds(10ms) + 0.03 * expected;
    case Metric::kWait: return Nanoseconds(1ms) + 0.03 * Nanoseconds(model.Lifetimes());
    case Metric::kMissedShare: return 3;
    case Metric::kLatencyMean:
    case Metric::kResponseMean:
      if (std::min(kernel.Samples(), model.Samples()) < kFewestSamples) return std::nullopt;
      return Nanoseconds(kWakeUpCost) + 0.25 * expected;
    default: return std::nullopt;
  }
}

void AddFigure(const std::string& name, Metric metric, const Subject& kernel, const Subject& model,
               std::vector<FigurePair>& figures, const std::string& settings = "") {
  // Tasks that outlast both runs have the same real time, whatever the scheduler does.
  if (metric == Metric::kReal && !kernel.HasEndedTask() && !model.HasEndedTask()) return;
  FigurePair pair{name,
                  IsResponseTime(metric),
                  metric,
                  kernel.Measure(metric),
                  model.Measure(metric),
                  ToleranceFor(metric, kernel, model),
                  settings};
  if (pair.kernel.value || pair.model.value) figures.push_back(std::move(pair));
}

std::map<std::string, Selection> BySettings(const Selection& group) {
  std::map<std::string, Selection> parts;
  for (const TaskResult* task : group.tasks) {
    std::string settings = PolicyText(task->policy);
    if (task->policy.kind == PS_POLICY_NORMAL) settings = absl::StrCat("nice ", task->nice);
    if (task->policy.kind == PS_POLICY_BATCH) absl::StrAppend(&settings, ", nice ", task->nice);
    parts[settings].tasks.push_back(task);
  }
  return parts;
}

// A group's total would hide how the CPU is divided among tasks that are not equal.
void AddSharesOfParts(const std::string& name, const Subject& kernel, const Subject& model,
                      std::vector<FigurePair>& figures) {
  const std::map<std::string, Selection> kernel_parts = BySettings(kernel.selection);
  const std::map<std::string, Selection> model_parts = BySettings(model.selection);
  if (model_parts.size() < 2) return;
  for (const auto& [settings, tasks] : model_parts) {
    // A task that changes its settings may have ended the two runs with different ones.
    const auto same = kernel_parts.find(settings);
    if (same == kernel_parts.end() || same->second.tasks.size() != tasks.tasks.size()) continue;
    AddFigure(name, Metric::kShare, {kernel.result, same->second}, {model.result, tasks}, figures,
              settings);
  }
}

// Tasks are compared by group, because it is chance which of several equal tasks gets what.
std::vector<FigurePair> FiguresOf(const RunResult& kernel, const RunResult& model) {
  std::vector<FigurePair> figures;
  const std::vector<Selection> kernel_groups = EachGroup(kernel);
  const std::vector<Selection> model_groups = EachGroup(model);
  for (size_t i = 0; i < std::min(kernel_groups.size(), model_groups.size()); ++i) {
    for (const Metric metric : kTaskMetrics) {
      AddFigure(kernel.groups[i].name, metric, {kernel, kernel_groups[i]}, {model, model_groups[i]},
                figures);
    }
    AddSharesOfParts(kernel.groups[i].name, {kernel, kernel_groups[i]}, {model, model_groups[i]},
                     figures);
  }
  for (size_t i = 0; i < std::min(kernel.requests.size(), model.requests.size()); ++i) {
    for (const Metric metric : kRequestMetrics) {
      AddFigure(kernel.requests[i].name, metric, {kernel, {.requests = {&kernel.requests[i]}}},
                {model, {.requests = {&model.requests[i]}}}, figures);
    }
  }
  return figures;
}

// Returns the reason why the runs cannot be compared, or nothing.
std::string ObstacleTo(const RunResult& kernel, const RunResult& model,
                       const Disturbance& disturbance) {
  if (kernel.cut_short) return "the run was cut short";
  if (model.cut_short) return "the model's run was cut short";
  if (kernel.elapsed < kShortestRun)
    return "a run of less than " + FormatDuration(kShortestRun) + " is too short to judge";
  if (!disturbance.outsiders) return "the CPU time of other processes could not be measured";
  if (const double taken = PercentOfCpus(*disturbance.outsiders, kernel);
      taken > kMaterialPercent) {
    return absl::StrFormat(
        "other processes took %.1f%% of the CPU time; try again when the machine is quiet", taken);
  }
  if (PercentOfCpus(disturbance.stalled * kernel.cpus, kernel) > kMaterialPercent) {
    return "for " + FormatRoughly(disturbance.stalled) +
           " no task ran although some were runnable, as under a CPU quota, a busy hypervisor or "
           "Linux's limit on real-time tasks";
  }
  if (disturbance.arrival_delay > kWakeUpCost) {
    return "requests were delivered " + FormatRoughly(disturbance.arrival_delay.value_or(0ns)) +
           " late on average; leave a CPU free for them, or run as root";
  }
  return "";
}

}  // namespace

double FigurePair::Distance() const {
  if (!tolerance) return 0;
  if (!kernel.value || !model.value) return std::numeric_limits<double>::infinity();
  return std::abs(*kernel.value - *model.value) / *tolerance;
}

Closeness ClosenessOf(const RunResult& kernel, const RunResult& model,
                      const Disturbance& disturbance) {
  Closeness closeness{.obstacle = ObstacleTo(kernel, model, disturbance),
                      .figures = FiguresOf(kernel, model)};
  if (closeness.obstacle.empty() && closeness.figures.empty()) closeness.obstacle = "no task ran";
  if (!closeness.obstacle.empty()) {
    for (FigurePair& figure : closeness.figures) figure.tolerance.reset();
    return closeness;
  }
  const bool is_far = std::ranges::any_of(closeness.figures, &FigurePair::IsFar);
  closeness.verdict = is_far ? Closeness::Verdict::kFar : Closeness::Verdict::kClose;
  return closeness;
}

double PercentOfCpus(Duration part, const RunResult& result) {
  return 100 * Nanoseconds(part) / Nanoseconds(std::max(Duration(1), result.elapsed * result.cpus));
}

}  // namespace plugsched
