#include "framework/report/run_text.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "framework/model/measurement.h"
#include "framework/model/recorded_host.h"
#include "framework/report/cgroup_report.h"
#include "framework/report/control_report.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/top_report.h"

namespace plugsched {
namespace {

constexpr size_t kLargestUnfolded = 12;
constexpr size_t kMaxGroups = 40;

struct Column {
  const char* heading;
  Metric metric;
};

std::string Shown(const RunResult& result, Metric metric, const Selection& selection) {
  // The table says what happened, so it has values even for a run that was cut short.
  Measurement measurement = MeasurementOf(result, metric, selection);
  if (result.cut_short) measurement.value = Measure(result, metric, selection);
  return FormatMeasurement(measurement, InfoOf(metric).unit);
}

bool HasLowerBound(const std::vector<Row>& rows) {
  return std::ranges::any_of(rows, [](const Row& row) {
    return std::ranges::any_of(row.begin() + 1, row.end(),
                               [](const std::string& cell) { return cell.starts_with("\u2265"); });
  });
}

std::string DumpsText(const RunResult& result) {
  std::string text;
  for (const Dump& dump : result.dumps) {
    absl::StrAppend(&text, "The scheduler's dump at ", FormatDuration(dump.time), ":\n");
    for (const absl::string_view line : absl::StrSplit(dump.text, '\n', absl::SkipEmpty()))
      absl::StrAppend(&text, "  ", Printable(std::string(line)), "\n");
    text += "\n";
  }
  return text;
}

std::string RangeOf(const Selection& selection, int TaskResult::* field) {
  const auto [least, most] = std::ranges::minmax(selection.tasks, {}, field);
  if (least->*field == most->*field) return absl::StrCat(least->*field);
  return absl::StrCat(least->*field, "..", most->*field);
}

std::vector<Column> ColumnsFor(const RunResult& result) {
  std::vector<Column> columns{{"%CPU", Metric::kShare},          {"REAL", Metric::kReal},
                              {"CPU TIME", Metric::kCpuTime},    {"WAIT", Metric::kWait},
                              {"WAKE p50", Metric::kLatencyP50}, {"p99", Metric::kLatencyP99},
                              {"max", Metric::kLatencyMax},      {"SWITCHES", Metric::kSwitches},
                              {"MIGR", Metric::kMigrations}};
  if (CanThrottle(result)) {
    const auto wait = std::ranges::find(columns, Metric::kWait, &Column::metric);
    columns.insert(wait + 1, {"THROTTLED", Metric::kThrottled});
  }
  if (Measure(result, Metric::kMissed, AllTasks(result)))
    columns.push_back({"MISSED", Metric::kMissed});
  const auto is_late = [](const TaskResult& task) { return task.start > Time(0); };
  if (std::ranges::any_of(result.tasks, is_late))
    columns.push_back({"START", Metric::kStartLatencyMax});
  return columns;
}

// Returns what `text_of` gives for every selected task, or "several" if the tasks differ.
std::string CommonText(const Selection& selection, std::string (*text_of)(const TaskResult&)) {
  const std::string first = text_of(*selection.tasks.front());
  const auto is_same = [&](const TaskResult* task) { return text_of(*task) == first; };
  return std::ranges::all_of(selection.tasks, is_same) ? first : "several";
}

std::string CgroupOf(const TaskResult& task) { return task.cgroup; }

std::string ReservationOf(const TaskResult& task) {
  const auto& [runtime, deadline, period] = task.policy.reservation;
  if (!task.policy.deadline()) return "-";
  return absl::StrJoin({FormatDuration(runtime), FormatDuration(deadline), FormatDuration(period)},
                       " ");
}

bool HasEarlyDeadline(const TaskResult& task) {
  return task.periods > 0 && task.policy.reservation.deadline < task.policy.reservation.period;
}

bool HasRealtimeUnderQuota(const RunResult& result) {
  return std::ranges::any_of(result.tasks, [&](const TaskResult& task) {
    return task.policy.ahead_of_plugin() && QuotaAbove(result, task) != nullptr;
  });
}

// Whether a reader would wrongly expect nice to decide between some tasks.
bool HasNiceAcrossCgroups(const RunResult& result) {
  if (!result.knows_cgroups || result.cgroups.empty()) return false;
  std::set<std::string_view> cgroups;
  std::set<int> nices;
  for (const TaskResult& task : result.tasks) {
    if (task.policy.ahead_of_plugin()) continue;
    cgroups.insert(task.cgroup);
    nices.insert(task.nice);
  }
  return cgroups.size() > 1 && nices.size() > 1;
}

std::string WithSettings(const std::string& scheduler, const std::vector<Tunable>& tunables) {
  std::vector<std::string> given;
  for (const Tunable& tunable : tunables) {
    if (tunable.given) given.push_back(tunable.name + "=" + tunable.Format(tunable.value));
  }
  return given.empty() ? scheduler : absl::StrCat(scheduler, " (", absl::StrJoin(given, " "), ")");
}

}  // namespace

std::string SchedulerWithSettings(const RunResult& result) {
  std::string text = WithSettings(result.scheduler, result.tunables);
  if (!result.label.empty()) text = absl::StrCat(result.label, " = ", text);
  for (const Handover& next : result.handovers) {
    absl::StrAppend(&text, ", from ", FormatDuration(next.time), " ",
                    WithSettings(next.scheduler, next.tunables));
  }
  return text;
}

std::string FindingText(const Finding& finding) {
  return absl::StrCat(absl::StrReplaceAll(finding.kind, {{"_", " "}, {"cpu", "CPU"}}), " at ",
                      FormatRoughly(finding.time), ": ", finding.message);
}

std::string ConditionsText(const RunResult& result) {
  std::string text;
  for (const auto& [name, value] : result.params)
    absl::StrAppend(&text, ", ", Printable(name), "=", Printable(value));
  if (result.warmup > Duration(0))
    absl::StrAppend(&text, ", warm-up ", FormatDuration(result.warmup));
  const auto sets_limit = [](const auto& param) { return param.first == "realtime_limit"; };
  if (result.realtime_limit && std::ranges::none_of(result.params, sets_limit))
    absl::StrAppend(&text, ", realtime_limit ", result.realtime_limit->Text());
  return text;
}

std::string UnderText(const RunResult& result) {
  return IsRecorded(result) ? "In the recording" : "Under " + result.Name();
}

std::string RunHeading(const RunResult& result) {
  if (IsRecorded(result))
    return absl::StrCat(Printable(result.workload), ": as recorded on ",
                        Counted(result.cpus, "CPU"));
  return absl::StrCat(Printable(result.WorkloadName()), ": ", SchedulerWithSettings(result), " on ",
                      Counted(result.cpus, "CPU"), ", seed ", result.seed, ConditionsText(result));
}

std::string RunSummary(const RunResult& result) {
  const Selection all = AllTasks(result);
  std::string text = RunHeading(result) + "\n";
  absl::StrAppend(&text, "elapsed ", FormatRoughly(result.elapsed));
  for (const Metric metric :
       {Metric::kUtilisation, Metric::kFairness, Metric::kSwitches, Metric::kMigrations}) {
    absl::StrAppend(&text, "   ", std::string(InfoOf(metric).label), " ",
                    Shown(result, metric, all));
  }
  if (result.overhead > Duration(0)) {
    absl::StrAppend(&text, IsRecorded(result) ? "   other CPU time " : "   overhead ",
                    FormatRoughly(result.overhead));
  }
  return text + "\n" + ControlText(result);
}

std::string RunVerdict(const RunResult& result) {
  const Selection all = AllTasks(result);
  const char* ending = result.unfinished ? "does not finish in " : "takes ";
  if (result.cut_short) ending = "is cut short after ";
  std::string text =
      absl::StrCat(UnderText(result), " the run ", ending, FormatRoughly(result.elapsed),
                   ", with the CPUs ", Shown(result, Metric::kUtilisation, all), " busy.");
  if (all.tasks.empty()) return text;
  const TaskResult& worst = *std::ranges::max(all.tasks, {}, &TaskResult::longest_wait);
  if (worst.longest_wait == Duration(0)) return text + " No task waits for a CPU.";
  const std::string throttled =
      worst.throttled == Duration(0)
          ? ""
          : absl::StrCat(
                ", and is throttled for ",
                FormatValue(100 * std::chrono::duration<double>(worst.throttled) / worst.wait,
                            Unit::kPercent),
                " of its waiting time");
  return absl::StrCat(text, " ", Printable(worst.name), " has the longest wait for a CPU, ",
                      worst.longest_wait == worst.unfinished_wait ? "at least " : "",
                      FormatRoughly(worst.longest_wait), throttled, ".");
}

double BusiestThreshold(std::vector<double> cpu_times, size_t count) {
  std::ranges::sort(cpu_times, std::greater());
  return cpu_times.size() > count ? cpu_times[count - 1] : 0;
}

const char* ThrottledNote(const RunResult& result) {
  return IsRecorded(result)
             ? "THROTTLED is the part of WAIT in which the kernel left the task's CPU idle, as "
               "a quota does.\n"
             : "THROTTLED is the part of WAIT that a quota, a deadline budget or realtime_limit "
               "imposed.\n";
}

RunTable TableOf(const RunResult& result, bool every_task) {
  const std::vector<Column> columns = ColumnsFor(result);
  std::vector<Row> rows{{"TASK", "PR", "NI"}};
  for (const Column& column : columns) rows.front().emplace_back(column.heading);
  const bool has_deadlines =
      std::ranges::any_of(result.tasks, &Policy::deadline, &TaskResult::policy);
  if (has_deadlines) rows.front().emplace_back("DEADLINE");
  if (!result.cgroups.empty()) rows.front().emplace_back("CGROUP");
  const auto add_row = [&](const std::string& name, const Selection& selection) {
    Row row{name, RangeOf(selection, &TaskResult::priority), RangeOf(selection, &TaskResult::nice)};
    for (const Column& column : columns) {
      std::string& cell = row.emplace_back(Shown(result, column.metric, selection));
      if (cell.ends_with('%')) cell.pop_back();
    }
    if (has_deadlines) row.push_back(CommonText(selection, ReservationOf));
    if (!result.cgroups.empty()) row.push_back(CommonText(selection, CgroupOf));
    rows.push_back(row);
  };

  bool folded = false;
  const std::vector<Selection> groups = EachGroup(result);
  std::vector<double> cpu_times(groups.size());
  std::ranges::transform(groups, cpu_times.begin(), [&](const Selection& group) {
    return Measure(result, Metric::kCpuTime, group).value_or(0);
  });
  const double threshold = every_task ? 0 : BusiestThreshold(cpu_times, kMaxGroups);
  int64_t unlisted = 0;
  for (const Selection& group : groups) {
    if (cpu_times[&group - groups.data()] < threshold) {
      unlisted += std::ssize(group.tasks);
      continue;
    }
    if (every_task || group.tasks.size() <= kLargestUnfolded) {
      for (const TaskResult* task : group.tasks) add_row(task->name, OneTask(*task));
      continue;
    }
    folded = true;
    add_row(absl::StrCat(result.groups[group.tasks.front()->group].name, " x", group.tasks.size()),
            group);
    const auto [least, most] = std::ranges::minmax(group.tasks, {}, &TaskResult::run);
    add_row("  least CPU", OneTask(*least));
    add_row("  most CPU", OneTask(*most));
  }

  std::string note =
      folded ? "A row marked xN sums up a group of N tasks; --all-tasks lists each of them.\n" : "";
  if (unlisted > 0)
    absl::StrAppend(&note, "--all-tasks lists ", Counted(unlisted, "more task"),
                    ", which used less CPU time than those shown.\n");
  if (CanThrottle(result)) note += ThrottledNote(result);
  if (has_deadlines) note += "DEADLINE gives a deadline task's runtime, deadline and period.\n";
  if (std::ranges::any_of(result.tasks, HasEarlyDeadline))
    note += "MISSED counts overrun periods. It does not count a missed deadline within a period.\n";
  if (HasRealtimeUnderQuota(result))
    note += "A cgroup's max does not limit its real-time and deadline tasks.\n";
  if (HasNiceAcrossCgroups(result))
    note += "NI counts only within a task's own cgroup. Between cgroups, their weights decide.\n";
  if (HasLowerBound(rows)) note += kAtLeastNote;
  return {rows, note};
}

RunTable ResponseTableOf(const RunResult& result) {
  std::vector<Row> rows{
      {"RESPONSE TIME OF", "FINISHED", "UNFINISHED", "mean", "p50", "p99", "p99.9", "max"}};
  const auto add_row = [&](const std::string& name, const Selection& selection) {
    const ResponseTimes times = ResponsesOf(result, selection);
    if (selection.requests.empty() && times.All().count() == 0) return;
    Row& row = rows.emplace_back(Row{name});
    for (const int64_t count : {times.finished.count(), times.unfinished.count()})
      row.push_back(FormatValue(static_cast<double>(count), Unit::kCount));
    for (const Quantity& quantity :
         {Quantity{Metric::kResponseMean}, Quantity{Metric::kResponseP50},
          Quantity{Metric::kResponseP99},
          Quantity{.metric = Metric::kResponsePercentile, .percentile = 99.9},
          Quantity{Metric::kResponseMax}}) {
      Measurement measurement = MeasurementOf(result, quantity, selection);
      if (result.cut_short)
        measurement = {StatisticOf(times.All(), quantity.metric, quantity.percentile),
                       times.unfinished.count() > 0};
      row.push_back(FormatMeasurement(measurement, Unit::kTime));
    }
  };
  for (const RequestResult& request : result.requests)
    add_row("request " + request.name, {.requests = {&request}});
  if (!result.task_responses.empty()) {
    const std::vector<Selection> groups = EachGroup(result);
    for (size_t i = 0; i < groups.size(); ++i) add_row("task " + result.groups[i].name, groups[i]);
  }
  if (rows.size() == 1) return {};
  return {rows, HasLowerBound(rows) ? kAtLeastNote : ""};
}

std::string RunText(const RunResult& result, bool every_task, size_t width) {
  auto [rows, note] = TableOf(result, every_task);
  const std::string alignment =
      "<" + std::string(rows.front().size() - 2, '>') + (result.cgroups.empty() ? ">" : "<");
  const std::string doubt = DoubtSentence(result);
  std::string text = absl::StrCat(doubt.empty() ? "" : Wrapped("", doubt, width) + "\n",
                                  DumpsText(result), SnapshotsText(result), RunSummary(result),
                                  TraceText(result, width), "\n", Columns(rows, alignment));
  const RunTable cgroups = CgroupTableOf(result, every_task);
  if (!cgroups.rows.empty()) absl::StrAppend(&text, "\n", Columns(cgroups.rows, "<>"));
  const RunTable responses = ResponseTableOf(result);
  if (!responses.rows.empty()) absl::StrAppend(&text, "\n", Columns(responses.rows, "<>"));
  if (!note.ends_with(responses.note)) note += responses.note;
  note += cgroups.note;
  if (!note.empty()) absl::StrAppend(&text, "\n", note);
  if (!result.findings.empty()) text += "\nFindings\n";
  for (const Finding& finding : result.findings) text += Wrapped("- ", FindingText(finding), width);
  return text;
}

}  // namespace plugsched
