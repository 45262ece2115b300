// The metrics that the reference rows for several CPUs use.
#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "framework/model/result.h"
#include "tests/support/testing.h"

namespace plugsched {

// The sums over some tasks, with times in seconds.
struct Totals {
  void Add(const TaskResult& task, Time end_of_run) {
    const Time end = task.end.value_or(end_of_run);
    ++tasks;
    run += Seconds(task.run);
    least_run = std::min(least_run, task.run);
    most_run = std::max(most_run, task.run);
    wait += Seconds(task.wait);
    life += Seconds(end - task.start);
    first_end = std::min(first_end, end);
    last_end = std::max(last_end, end);
    loops += static_cast<double>(task.loops);
    migrations += static_cast<double>(task.migrations);
    dispatches += static_cast<double>(task.dispatches);
    periods += static_cast<double>(task.periods);
    missed_periods += static_cast<double>(task.missed_periods);
    wake_ups += static_cast<double>(task.wake_latency.count);
    latency += static_cast<double>(task.wake_latency.count) * Seconds(task.wake_latency.mean);
  }

  int tasks = 0;
  double run = 0;
  Duration least_run = kNever;
  Duration most_run{};
  double wait = 0;
  double life = 0;
  Time first_end = kNever;
  Time last_end{};
  double loops = 0;
  double migrations = 0;
  double dispatches = 0;
  double periods = 0;
  double missed_periods = 0;
  double wake_ups = 0;
  double latency = 0;
};

// The figures of cpu.stat.
inline double CgroupMetric(const RunResult& result, const std::string& path,
                           const std::string& metric) {
  const auto cgroup = std::ranges::find(
      result.cgroups, path, [](const CgroupResult& each) { return each.settings.path; });
  REQUIRE_MESSAGE(cgroup != result.cgroups.end(), "there is no cgroup ", path);
  const auto periods = static_cast<double>(cgroup->nr_periods);
  const std::map<std::string, double> metrics{
      {"nr_periods", periods},
      {"nr_throttled_pct", 100 * static_cast<double>(cgroup->nr_throttled) / periods},
      {"throttled_pct", 100 * Seconds(cgroup->throttled) / Seconds(result.elapsed)}};
  return metrics.at(metric);
}

// `subject` is a group of tasks, a cgroup's path or "all". Sums are over its tasks, and 100% is one
// CPU.
inline double ReferenceMetric(const RunResult& result, const std::string& subject,
                              const std::string& metric) {
  if (metric == "nr_periods" || metric.ends_with("throttled_pct"))
    return CgroupMetric(result, subject, metric);
  Totals sum;
  for (const TaskResult& task : result.tasks) {
    if (subject == "all" || subject == result.groups[task.group].name ||
        IsInCgroup(task.cgroup, subject))
      sum.Add(task, result.elapsed);
  }
  REQUIRE_MESSAGE(sum.tasks > 0, "no task is in ", subject);
  const double elapsed = Seconds(result.elapsed);
  const std::map<std::string, double> metrics{
      {"share_pct", 100 * sum.run / elapsed},
      {"min_share_pct", 100 * Seconds(sum.least_run) / elapsed},
      {"max_share_pct", 100 * Seconds(sum.most_run) / elapsed},
      {"idle_pct", 100 * Seconds(result.idle) / elapsed / result.cpus},
      {"wait_pct", 100 * sum.wait / sum.life},
      {"missed_pct", 100 * sum.missed_periods / std::max(1.0, sum.periods)},
      {"loops", sum.loops},
      {"first_end_s", Seconds(sum.first_end)},
      {"last_end_s", Seconds(sum.last_end)},
      {"migrations_per_s", sum.migrations / elapsed},
      {"switches_per_s", sum.dispatches / elapsed},
      {"latency_mean_ms", 1000 * sum.latency / std::max(1.0, sum.wake_ups)}};
  return metrics.at(metric);
}

}  // namespace plugsched
