#include "framework/study/check/conformance.h"

#include <algorithm>

#include "framework/model/status.h"
#include "framework/study/check/scenarios.h"

namespace plugsched {
namespace {

// Long enough for all work to end, and for a lost task to show. An idle machine costs nothing.
constexpr const char* kDuration = "duration = \"5min\"\n";
constexpr int kShrinkBudget = 600;
constexpr int kRandomBatch = 12;

// Every cut that keeps a hang costs this long, and the last is confirmed with full timeout.
constexpr std::chrono::milliseconds kShrinkTimeout{300};

class Checker {
 public:
  Checker(const Contender& contender, const ConformanceOptions& options)
      : contender_(contender), options_(options), isolation_(options.isolation) {
    isolation_.progress = nullptr;
  }

  absl::StatusOr<Conformance> Check() {
    std::vector<Scenario> scenarios = DirectedScenarios();
    // In batches, so that a plugin that hangs on all of them is not waited for each time.
    for (int index = 0; index < options_.random_workloads; ++index) {
      if (index % kRandomBatch == 0) scenarios.push_back({"random workloads"});
      scenarios.back().sketches.push_back(
          RandomSketch((options_.seed - 1) * options_.random_workloads + index));
    }
    for (size_t index = 0; index < scenarios.size() && !report_.breach; ++index) {
      PS_RETURN_IF_ERROR(Run(scenarios[index]));
      if (options_.isolation.progress) {
        options_.isolation.progress(static_cast<double>(index + 1) /
                                    static_cast<double>(scenarios.size()));
      }
    }
    return report_;
  }

 private:
  absl::Status Run(const Scenario& scenario) {
    std::vector<Trial> trials;
    for (const Sketch& sketch : scenario.sketches) {
      PS_ASSIGN_OR_RETURN(const Workload workload, options_.parse(kDuration + sketch.Toml()));
      trials.push_back({workload, scenario.weakness});
    }
    PS_ASSIGN_OR_RETURN(const std::vector<TrialResult> results,
                        RunTrials(trials, contender_, isolation_));
    if (report_.scenarios.empty() || report_.scenarios.back().name != scenario.name) {
      report_.scenarios.push_back({scenario.name});
    }
    ScenarioResult& summary = report_.scenarios.back();
    for (size_t index = 0; index < results.size() && !summary.broken; ++index) {
      const TrialResult& result = results[index];
      PS_RETURN_IF_ERROR(result.status);
      ++summary.runs;
      if (!result.weakness.empty()) summary.weaknesses.push_back(result.weakness);
      summary.broken = result.breach.has_value();
      if (summary.broken) report_.breach = Explain(scenario.sketches[index], result);
    }
    return absl::OkStatus();
  }

  TrialResult Try(const Sketch& sketch, const IsolationOptions& isolation) const {
    const absl::StatusOr<Workload> workload = options_.parse(kDuration + sketch.Toml());
    if (!workload.ok()) return {workload.status()};
    const auto results = RunTrials({{*workload}}, contender_, isolation);
    return results.ok() ? results->front() : TrialResult{results.status()};
  }

  Breach Explain(const Sketch& sketch, TrialResult result) const {
    const Breach first = result.breach.value_or(Breach());
    const auto same = [&](const TrialResult& other) {
      return other.breach && other.breach->kind == first.kind && other.breach->hook == first.hook;
    };
    IsolationOptions hasty = isolation_;
    if (first.kind == "hang") hasty.timeout = std::min(hasty.timeout, kShrinkTimeout);
    Sketch small =
        Shrink(sketch, [&](const Sketch& cut) { return same(Try(cut, hasty)); }, kShrinkBudget);
    if (const TrialResult confirmed = Try(small, isolation_); same(confirmed)) {
      result = confirmed;
    } else {
      small = sketch;
    }

    Breach breach = result.breach.value_or(first);
    breach.workload = kDuration + small.Toml();
    breach.tasks = small.TaskCount();
    breach.tasks_before_shrinking = sketch.TaskCount();
    breach.dump =
        DumpBefore(result.breach_time, options_.parse(breach.workload).value_or(Workload()),
                   contender_, hasty);
    return breach;
  }

  const Contender& contender_;
  const ConformanceOptions& options_;
  IsolationOptions isolation_;
  Conformance report_{contender_.plugin.name()};
};

}  // namespace

absl::StatusOr<Conformance> CheckConformance(const Contender& contender,
                                             const ConformanceOptions& options) {
  return Checker(contender, options).Check();
}

absl::StatusOr<Conformance> CheckOnWorkloads(const Contender& contender,
                                             const std::vector<Workload>& workloads,
                                             const IsolationOptions& options) {
  Conformance report{contender.plugin.name()};
  for (const Workload& workload : workloads) {
    PS_ASSIGN_OR_RETURN(std::vector<TrialResult> results,
                        RunTrials({{workload}}, contender, options));
    PS_RETURN_IF_ERROR(results.front().status);
    report.breach = results.front().breach;
    report.scenarios.push_back({workload.file, 1, report.breach.has_value()});
    if (!report.breach) continue;
    report.breach->dump = DumpBefore(results.front().breach_time, workload, contender, options);
    report.breach->saved_as = workload.file;
    break;
  }
  return report;
}

}  // namespace plugsched
