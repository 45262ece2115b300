#include "framework/report/run_data.h"

#include <algorithm>

#include "framework/model/metric.h"
#include "framework/report/cgroup_report.h"
#include "framework/report/control_report.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/table.h"
#include "framework/report/top_report.h"

namespace plugsched {
namespace {

std::optional<Duration> IfSampled(const LatencySummary& latency, Duration value) {
  return latency.count > 0 ? std::optional(value) : std::nullopt;
}

// JSON and CSV give the same fields under the same names.
template <class Visitor>
void VisitLatency(const LatencySummary& latency, Visitor visit) {
  visit("count", latency.count);
  visit("mean", IfSampled(latency, latency.mean));
  visit("p50", IfSampled(latency, latency.p50));
  visit("p99", IfSampled(latency, latency.p99));
  visit("max", IfSampled(latency, latency.max));
}

template <class Visitor>
void VisitTask(const RunResult& result, const TaskResult& task, Visitor visit) {
  visit("name", task.name);
  visit("group", result.groups[task.group].name);
  visit("policy", std::string(PolicyName(task.policy.kind)));
  visit("nice", task.nice);
  visit("priority", task.priority);
  visit("start_ns", task.start);
  visit("end_ns", task.end);
  visit("run_ns", task.run);
  visit("wait_ns", task.wait);
  visit("sleep_ns", task.sleep);
  visit("longest_wait_ns", task.longest_wait);
  visit("dispatches", task.dispatches);
  visit("migrations", task.migrations);
  visit("loops", task.loops);
  visit("periods", task.periods);
  visit("missed_periods", task.missed_periods);
  visit("usage_estimate_ppm", task.usage_estimate);
}

// In CSV these come after the wake latency, so that the other columns keep their positions.
template <class Visitor>
void VisitStartAndEnd(const TaskResult& task, Visitor visit) {
  visit("start_latency_ns", task.start_latency);
  visit("unfinished_wait_ns", task.unfinished_wait);
  visit("unfinished", task.unfinished);
}

// CSV has no rows for cgroups, so each task's row has the figures of the quota that applies to it.
template <class Visitor>
void VisitLimits(const RunResult& result, const TaskResult& task, Visitor visit) {
  const CgroupResult* quota = QuotaAbove(result, task);
  const auto of_quota = [&](auto CgroupResult::* figure) {
    return quota != nullptr ? std::optional(quota->*figure) : std::nullopt;
  };
  visit("cgroup", task.cgroup);
  visit("throttled_ns", task.throttled);
  visit("quota_cgroup", quota != nullptr ? quota->settings.path : std::string());
  visit("quota_run_ns", of_quota(&CgroupResult::run));
  visit("quota_nr_periods", of_quota(&CgroupResult::nr_periods));
  visit("quota_nr_throttled", of_quota(&CgroupResult::nr_throttled));
  visit("quota_throttled_ns", of_quota(&CgroupResult::throttled));
}

void WriteReservation(JsonWriter& json, const Reservation& reservation) {
  json.Key("reservation").Object([&] {
    json.Field("runtime_ns", reservation.runtime);
    json.Field("deadline_ns", reservation.deadline);
    json.Field("period_ns", reservation.period);
  });
}

std::string CellText(const std::string& text) { return text; }
std::string CellText(int64_t number) { return std::to_string(number); }
std::string CellText(Duration duration) { return CellText(duration.count()); }
template <class Inner>
std::string CellText(const std::optional<Inner>& value) {
  return value ? CellText(*value) : "";
}

template <class Visitor>
void VisitResponseTimes(const ResponseTimes& times, Visitor visit) {
  const LatencyHistogram all = times.All();
  const LatencySummary summary = all.Summary();
  visit("mean", IfSampled(summary, summary.mean));
  visit("p50", IfSampled(summary, summary.p50));
  visit("p99", IfSampled(summary, summary.p99));
  visit("p999", IfSampled(summary, all.Percentile(99.9)));
  visit("max", IfSampled(summary, summary.max));
}

// Unlike the count of a wake latency, this count leaves the unfinished ones out.
void WriteResponses(JsonWriter& json, const ResponseTimes& times) {
  json.Field("count", times.finished.count());
  json.Field("unfinished", times.unfinished.count());
  json.Key("response_ns").Object([&] {
    VisitResponseTimes(times, [&](const char* key, const auto& value) { json.Field(key, value); });
  });
}

}  // namespace

void WriteLatency(JsonWriter& json, const LatencySummary& latency, const char* name) {
  json.Key(name).Object([&] {
    VisitLatency(latency, [&](const char* key, const auto& value) { json.Field(key, value); });
    json.Field("unfinished", latency.unfinished);
  });
}

void WriteTunableValue(JsonWriter& json, const Tunable& tunable) {
  tunable.type == PS_TUNABLE_CHOICE ? json.Value(tunable.Format(tunable.value))
                                    : json.Value(tunable.value);
}

void WriteTunables(JsonWriter& json, const std::vector<Tunable>& tunables) {
  json.Key("tunables").Object([&] {
    for (const Tunable& tunable : tunables) WriteTunableValue(json.Key(tunable.name), tunable);
  });
}

void WriteFindings(JsonWriter& json, const std::vector<Finding>& findings) {
  json.Objects("findings", findings, [&](const Finding& finding) {
    json.Field("kind", finding.kind);
    json.Field("time_ns", finding.time);
    json.Field("tasks", finding.tasks);
    json.Field("message", finding.message);
  });
}

void WriteHostAndWorkload(JsonWriter& json, const RunResult& result) {
  json.Field("host", result.host);
  json.Field("workload", result.workload);
  json.Field("variant", result.variant);
  json.Field("what_if", result.what_ifs);
}

void WriteRun(JsonWriter& json, const RunResult& result) {
  WriteHostAndWorkload(json, result);
  if (!result.params.empty()) {
    json.Key("params").Object([&] {
      for (const auto& [name, value] : result.params) json.Key(name).Value(value);
    });
  }
  json.Field("scheduler", result.scheduler);
  json.Field("label", result.Name());
  WriteTunables(json, result.tunables);
  json.Objects("handovers", result.handovers, [&](const Handover& handover) {
    json.Field("time_ns", handover.time);
    json.Field("scheduler", handover.scheduler);
    WriteTunables(json, handover.tunables);
  });
  json.Field("seed", result.seed);
  if (result.shake > 0) json.Field("shake", result.shake);
  json.Field("hz", result.hz);
  json.Field("cpus", result.cpus);
  json.Field("cut_short", result.cut_short);
  json.Field("unfinished", result.unfinished);
  json.Field("elapsed_ns", result.elapsed);
  if (result.warmup > Duration(0)) json.Field("warmup_ns", result.warmup);
  json.Field("idle_ns", result.idle);
  json.Field("overhead_ns", result.overhead);
  json.Field("switches", result.switches);
  json.Field("migrations", result.migrations);
  const Selection all = AllTasks(result);
  json.Field("utilisation_percent", Measure(result, Metric::kUtilisation, all));
  json.Field("fairness", Measure(result, Metric::kFairness, all));
  WriteLatency(json, result.wake_latency);
  WriteLatency(json, StartLatency(all), "start_latency_ns");
  json.Objects("tasks", result.tasks, [&](const TaskResult& task) {
    const auto write = [&](const char* key, const auto& value) { json.Field(key, value); };
    VisitTask(result, task, write);
    WriteLatency(json, task.wake_latency);
    VisitStartAndEnd(task, write);
    json.Field("cgroup", task.cgroup);
    json.Field("throttled_ns", task.throttled);
    if (task.policy.deadline()) WriteReservation(json, task.policy.reservation);
    if (result.task_responses.empty()) return;
    json.Key("responses").Object([&] { WriteResponses(json, ResponsesOf(result, OneTask(task))); });
  });
  WriteCgroupsAndLimit(json, result);
  json.Objects("requests", result.requests, [&](const RequestResult& request) {
    json.Field("name", request.name);
    WriteResponses(json, request.response);
    json.Field("backlog_grows", request.backlog_grows);
  });
  if (!result.dumps.empty()) {
    json.Objects("dumps", result.dumps, [&](const Dump& dump) {
      json.Field("time_ns", dump.time);
      json.Field("text", dump.text);
    });
  }
  WriteFindings(json, result.findings);
  if (!result.snapshots.empty()) WriteSnapshots(json, result);
  if (result.fidelity) WriteFidelity(json, *result.fidelity);
  WriteControl(json, result);
  json.Field("warnings", result.warnings);
}

std::string RunJson(const RunResult& result) {
  return JsonWriter::Document([&](JsonWriter& json) { WriteRun(json, result); });
}

std::string RunsCsv(std::span<const RunResult> results) {
  // The variant and the what-ifs are there only if they are needed to tell the runs apart, or to
  // show that the workload was changed.
  const bool names_workloads = std::ranges::any_of(results, [&](const RunResult& result) {
    return !result.what_ifs.empty() || result.variant != results.front().variant;
  });
  const bool has_limits = std::ranges::any_of(results, [](const RunResult& result) {
    return !result.cgroups.empty() || CanThrottle(result);
  });
  const bool has_responses = std::ranges::any_of(
      results, [](const RunResult& result) { return !result.task_responses.empty(); });
  const auto visit_row = [&](const RunResult& result, const TaskResult& task, auto visit) {
    visit("scheduler", result.scheduler);
    visit("seed", static_cast<int64_t>(result.seed));
    visit("cpus", result.cpus);
    visit("elapsed_ns", result.elapsed);
    VisitTask(result, task, visit);
    VisitLatency(task.wake_latency, [&](const std::string& key, const auto& value) {
      visit("wake_latency_" + key + (key == "count" ? "" : "_ns"), value);
    });
    VisitStartAndEnd(task, visit);
    visit("label", result.Name());
    if (names_workloads) {
      visit("variant", result.variant);
      visit("what_if", result.WhatIfsText());
    }
    if (has_limits) VisitLimits(result, task, visit);
    if (!has_responses) return;
    const ResponseTimes times =
        result.task_responses.empty() ? ResponseTimes() : ResponsesOf(result, OneTask(task));
    visit("response_count", times.finished.count());
    visit("response_unfinished", times.unfinished.count());
    VisitResponseTimes(times, [&](const std::string& key, const auto& value) {
      visit("response_" + key + "_ns", value);
    });
  };
  Row heading;
  visit_row({.groups = {{}}}, {},
            [&](const std::string& key, const auto&) { heading.push_back(key); });
  std::string text = Csv({heading});
  for (const RunResult& result : results) {
    for (const TaskResult& task : result.tasks) {
      Row row;
      visit_row(result, task,
                [&](const std::string&, const auto& value) { row.push_back(CellText(value)); });
      text += Csv({row});
    }
  }
  return text;
}

}  // namespace plugsched
