#include "framework/report/top_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "framework/report/table.h"

namespace plugsched {
namespace {

double PercentOf(Duration part, Duration whole) {
  return 100 * std::chrono::duration<double>(part) / whole;
}

std::optional<double> EstimatedPercent(const Snapshot::Task& task) {
  return task.usage_estimate ? std::optional(*task.usage_estimate / 1e4) : std::nullopt;
}

std::string SnapshotText(const Snapshot& snapshot, const RunResult& result) {
  const bool estimated = std::ranges::any_of(
      snapshot.tasks, [](const Snapshot::Task& task) { return task.usage_estimate.has_value(); });
  std::vector<Row> rows{
      {"TASK", "STATE", "CPU", "PR", "NI", "CPU TIME", "%CPU", estimated ? "ESTIMATE" : ""}};
  for (const Snapshot::Task& task : snapshot.tasks) {
    const std::optional<double> estimate = EstimatedPercent(task);
    rows.push_back({task.name, task.state, absl::StrCat(task.cpu), absl::StrCat(task.priority),
                    absl::StrCat(task.nice), FormatRoughly(task.run),
                    absl::StrFormat("%.1f", PercentOf(task.recent_run, snapshot.interval)),
                    estimate ? absl::StrFormat("%.1f", *estimate) : ""});
  }
  return absl::StrFormat(
      "top at %s: %d running, %d waiting%s, %d asleep; CPUs %.1f%% busy\n%s\n",
      FormatDuration(snapshot.time), snapshot.running, snapshot.waiting,
      snapshot.throttled > 0 ? absl::StrCat(" (", snapshot.throttled, " throttled)") : "",
      snapshot.sleeping, PercentOf(snapshot.busy, snapshot.interval * result.cpus),
      Columns(rows, "<<>"));
}

}  // namespace

std::string SnapshotsText(const RunResult& result) {
  std::string text;
  for (const Snapshot& snapshot : result.snapshots) text += SnapshotText(snapshot, result);
  if (text.empty()) return text;
  const bool estimated = text.find("ESTIMATE\n") != std::string::npos;
  return absl::StrCat(text, "%CPU is the actual CPU use since the previous snapshot. ",
                      estimated ? "ESTIMATE is the scheduler's estimate of it."
                                : "The scheduler keeps no estimate of it.",
                      "\n\n");
}

std::string SnapshotsCsv(const RunResult& result) {
  std::vector<Row> rows{{"time_ns", "name", "state", "cpu", "priority", "nice", "run_ns",
                         "cpu_percent", "estimate_percent"}};
  for (const Snapshot& snapshot : result.snapshots) {
    for (const Snapshot::Task& task : snapshot.tasks) {
      rows.push_back({absl::StrCat(snapshot.time.count()), task.name, task.state,
                      absl::StrCat(task.cpu), absl::StrCat(task.priority), absl::StrCat(task.nice),
                      absl::StrCat(task.run.count()),
                      CsvNumber(PercentOf(task.recent_run, snapshot.interval)),
                      CsvNumber(EstimatedPercent(task))});
    }
  }
  return Csv(rows);
}

void WriteSnapshots(JsonWriter& json, const RunResult& result) {
  json.Objects("snapshots", result.snapshots, [&](const Snapshot& snapshot) {
    json.Field("time_ns", snapshot.time);
    json.Field("running", snapshot.running);
    json.Field("waiting", snapshot.waiting);
    json.Field("throttled", snapshot.throttled);
    json.Field("sleeping", snapshot.sleeping);
    json.Objects("tasks", snapshot.tasks, [&](const Snapshot::Task& task) {
      json.Field("name", task.name);
      json.Field("state", task.state);
      json.Field("cpu", task.cpu);
      json.Field("priority", task.priority);
      json.Field("nice", task.nice);
      json.Field("run_ns", task.run);
      json.Field("cpu_percent", PercentOf(task.recent_run, snapshot.interval));
      json.Field("estimate_percent", EstimatedPercent(task));
    });
  });
}

}  // namespace plugsched
