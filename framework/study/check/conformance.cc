#include "framework/study/check/conformance.h"

#include <algorithm>

#include "framework/model/status.h"
#include "framework/study/check/limit_scenarios.h"
#include "framework/study/check/scenarios.h"
#include "framework/study/generate/edit.h"
#include "framework/study/generate/random_workload.h"
#include "framework/study/generate/shrink.h"

namespace plugsched {
namespace {

// This is long enough for all work to end, and for a lost task to show. An idle machine costs
// nothing to simulate.
constexpr Duration kTrialDuration = std::chrono::minutes(5);
constexpr int kMaxShrinkTrials = 600;

// Random workloads run in batches, so that a plugin that hangs on all of them is not waited for on
// every one.
constexpr int kRandomBatch = 12;

// While a hang is being shrunk, every workload that still hangs costs this long. The final workload
// is confirmed with the full timeout.
constexpr std::chrono::milliseconds kShrinkTimeout{300};

// Runs the scenarios and the random workloads for one plugin, and collects the results.
class Checker {
 public:
  Checker(const Contender& contender, const ConformanceOptions& options)
      : contender_(contender), options_(options), isolation_(options.isolation) {
    isolation_.progress = nullptr;
  }

  absl::StatusOr<Conformance> Check() {
    std::vector<Scenario> fixed = FixedScenarios();
    for (const Scenario& scenario : LimitScenarios(contender_.plugin.knows_cgroups()))
      fixed.push_back(scenario);
    // The scenarios that look for weaknesses are slow, so a broken rule is found before they run.
    std::ranges::stable_partition(fixed, [](const Scenario& one) { return !one.find_weakness; });
    const auto fixed_count = static_cast<int>(fixed.size());
    const int total = fixed_count + (options_.random_workloads + kRandomBatch - 1) / kRandomBatch;
    for (int index = 0; index < total && !report_.violation; ++index) {
      PS_RETURN_IF_ERROR(
          Run(index < fixed_count ? fixed[index] : RandomBatch(index - fixed_count)));
      if (options_.isolation.progress)
        options_.isolation.progress(static_cast<double>(index + 1) / total);
    }
    return report_;
  }

 private:
  Scenario RandomBatch(int batch) const {
    Scenario scenario{"random workloads"};
    const int end = std::min((batch + 1) * kRandomBatch, options_.random_workloads);
    for (int index = batch * kRandomBatch; index < end; ++index) {
      scenario.workloads.push_back(
          RandomWorkload((options_.seed - 1) * options_.random_workloads + index));
    }
    return scenario;
  }

  absl::Status Run(const Scenario& scenario) {
    std::vector<Trial> trials;
    for (Workload workload : scenario.workloads) {
      workload.duration = kTrialDuration;
      PS_ASSIGN_OR_RETURN(workload, ReadBack(workload));
      trials.push_back({workload, scenario.find_weakness});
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
      AddNewTexts(result.warnings, report_.warnings);
      if (!result.weakness.empty()) summary.weaknesses.push_back(result.weakness);
      summary.broken = result.violation.has_value();
      if (summary.broken) report_.violation = ShrinkViolation(trials[index].workload, result);
    }
    return absl::OkStatus();
  }

  TrialResult RunOne(const Workload& workload, const IsolationOptions& isolation) const {
    const auto results = RunTrials({{workload}}, contender_, isolation);
    return results.ok() ? results->front() : TrialResult{results.status()};
  }

  // Returns the violation as a smaller workload shows it, with the plugin's dump.
  Violation ShrinkViolation(const Workload& workload, TrialResult result) const {
    const Violation first = result.violation.value_or(Violation());
    const auto is_same = [&](const TrialResult& other) {
      return other.violation && other.violation->kind == first.kind &&
             other.violation->hook == first.hook;
    };
    IsolationOptions quick = isolation_;
    if (first.kind == "hang")
      quick.timeout = quick.timeout_outside_hooks = std::min(quick.timeout, kShrinkTimeout);
    const auto still_fails = [&](const Workload& smaller) {
      return is_same(RunOne(smaller, quick));
    };
    Workload shrunk = Shrink(workload, still_fails, kMaxShrinkTrials);
    if (const TrialResult confirmed = RunOne(shrunk, isolation_); is_same(confirmed)) {
      result = confirmed;
    } else {
      shrunk = workload;
    }

    Violation violation = result.violation.value_or(first);
    violation.shrunk = shrunk;
    violation.tasks_before_shrinking = TaskCount(workload);
    violation.dump = DumpBefore(result.violation_time, shrunk, contender_, quick);
    return violation;
  }

  const Contender& contender_;
  const ConformanceOptions& options_;
  IsolationOptions isolation_;
  Conformance report_{contender_.plugin.name(), contender_.Name()};
};

}  // namespace

absl::StatusOr<Conformance> CheckConformance(const Contender& contender,
                                             const ConformanceOptions& options) {
  return Checker(contender, options).Check();
}

absl::StatusOr<Conformance> CheckOnWorkloads(const Contender& contender,
                                             const std::vector<Workload>& workloads,
                                             const IsolationOptions& options) {
  Conformance report{contender.plugin.name(), contender.Name()};
  for (const Workload& workload : workloads) {
    PS_ASSIGN_OR_RETURN(const std::vector<TrialResult> results,
                        RunTrials({{workload}}, contender, options));
    const TrialResult& result = results.front();
    PS_RETURN_IF_ERROR(result.status);
    AddNewTexts(result.warnings, report.warnings);
    report.violation = result.violation;
    report.scenarios.push_back({workload.file, 1, report.violation.has_value()});
    if (!report.violation) continue;
    report.violation->dump = DumpBefore(result.violation_time, workload, contender, options);
    report.violation->file = workload.file;
    break;
  }
  return report;
}

}  // namespace plugsched
