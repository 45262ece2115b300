#include "framework/study/sweep/sweep_data.h"

#include <cmath>
#include <span>

#include "absl/strings/str_join.h"
#include "framework/report/json.h"
#include "framework/report/table.h"
#include "framework/study/doubts.h"
#include "framework/study/ranking_report.h"
#include "framework/study/sweep/sweep_report.h"
#include "framework/study/sweep/sweep_target.h"

namespace plugsched {
namespace {

// Scripts may find a CSV column by its position, so the metrics that were added later have their
// columns after all the older columns.
std::span<const Metric> OlderMetrics() {
  return std::span(kSweptMetrics).first(SweptIndexOf(Metric::kResponseMean));
}
std::span<const Metric> LaterMetrics() {
  return std::span(kSweptMetrics).subspan(OlderMetrics().size());
}

// A column's name ends in its unit, as the JSON keys of a run do.
std::string ColumnName(Metric metric) {
  const MetricInfo& info = InfoOf(metric);
  const bool has_unit = info.unit == Unit::kTime || info.unit == Unit::kPercent;
  return std::string(info.name) + (has_unit ? "_" + NameOf(info.unit) : "");
}

// The names of the columns whose values are lower bounds.
std::vector<std::string> LowerBoundsOf(const SweepFigures& figures) {
  std::vector<std::string> columns;
  if (figures.goal.at_least) columns.emplace_back("goal");
  for (const Metric metric : kSweptMetrics) {
    if (figures.Of(metric).at_least) columns.push_back(ColumnName(metric));
  }
  return columns;
}

std::string GoalFlawOf(const SweepFigures& figures) {
  return std::string(kFlawNames[static_cast<size_t>(figures.goal.flaw)]);
}

std::string KindOf(const SweepGroup& group) { return group.is_request ? "request" : "group"; }

// `group` is null for the whole run.
std::string GoalNameFor(const Sweep& sweep, const SweepGroup* group) {
  if (!sweep.goal) return "";
  Goal goal = *sweep.goal;
  if (group != nullptr) goal.formula.terms.front().tasks = {group->name};
  return goal.Text();
}

Row CsvHeading(const Sweep& sweep) {
  Row heading{"scheduler"};
  heading.insert(heading.end(), sweep.tunables.begin(), sweep.tunables.end());
  heading.insert(heading.end(), {"cpus", "seed", "cut_short", "goal"});
  for (const Metric metric : OlderMetrics()) heading.push_back(ColumnName(metric));
  heading.insert(heading.end(), {"findings", "at_least", "label"});
  for (const Metric metric : LaterMetrics()) heading.push_back(ColumnName(metric));
  heading.insert(heading.end(), {"goal_name", "goal_flaw", "variant", "machine", "hz"});
  for (const Setting& param : sweep.conditions.front().params)
    heading.push_back("param." + param.name);
  if (!sweep.what_ifs.empty()) heading.emplace_back("what_if");
  if (sweep.per_group) heading.insert(heading.end(), {"kind", "name", "count"});
  if (sweep.target) heading.emplace_back("target");
  return heading;
}

// `group` is null for the whole run.
Row CsvRow(const Sweep& sweep, const SweepSetting& setting, int64_t seed, const SweepRun& run,
           const SweepGroup* group) {
  const SweepCondition& condition = sweep.conditions[setting.condition];
  const SweepFigures& figures = group != nullptr ? group->figures : run.figures;
  Row row{setting.plugin};
  for (const std::string& name : sweep.tunables) row.push_back(setting.ValueOf(name).value_or(""));
  row.insert(row.end(), {absl::StrCat(condition.cpus), absl::StrCat(seed),
                         run.cut_short ? "1" : "0", CsvNumber(figures.goal.value)});
  for (const Metric metric : OlderMetrics()) row.push_back(CsvNumber(figures.Of(metric).value));
  row.insert(row.end(), {absl::StrJoin(run.findings, " "),
                         absl::StrJoin(LowerBoundsOf(figures), " "), setting.scheduler});
  for (const Metric metric : LaterMetrics()) row.push_back(CsvNumber(figures.Of(metric).value));
  row.insert(row.end(), {GoalNameFor(sweep, group), sweep.goal ? GoalFlawOf(figures) : "",
                         condition.variant, condition.machine, absl::StrCat(condition.hz)});
  for (const Setting& param : condition.params) row.push_back(param.value);
  if (!sweep.what_ifs.empty()) row.push_back(absl::StrJoin(sweep.what_ifs, ", "));
  if (group != nullptr)
    row.insert(row.end(), {KindOf(*group), group->name, absl::StrCat(group->count)});
  if (sweep.target) row.push_back(NameOf(OutcomeOfRun(sweep, run)));
  return row;
}

void WriteValues(JsonWriter& json, const char* key, const std::vector<Setting>& settings) {
  json.Key(key).Object([&] {
    for (const Setting& setting : settings) {
      const std::optional<int64_t> whole = ParseInteger(setting.value);
      whole ? json.Field(setting.name, *whole) : json.Field(setting.name, setting.value);
    }
  });
}

void WriteCondition(JsonWriter& json, const SweepCondition& condition) {
  json.Field("cpus", condition.cpus);
  WriteValues(json, "params", condition.params);
  json.Field("variant", condition.variant);
  json.Field("machine", condition.machine);
  json.Field("hz", condition.hz);
}

void WriteSetting(JsonWriter& json, const Sweep& sweep, const SweepSetting& setting) {
  json.Field("scheduler", setting.plugin);
  json.Field("label", setting.scheduler);
  WriteValues(json, "tunables", setting.tunables);
  WriteCondition(json, sweep.conditions[setting.condition]);
}

void WriteFigures(JsonWriter& json, const Sweep& sweep, const SweepFigures& figures) {
  json.Field("goal", figures.goal.value);
  json.Field("goal_flaw", sweep.goal ? std::optional(GoalFlawOf(figures)) : std::nullopt);
  for (const Metric metric : kSweptMetrics) {
    const std::optional<double> value = figures.Of(metric).value;
    const Unit unit = InfoOf(metric).unit;
    json.Key(ColumnName(metric));
    value && (unit == Unit::kTime || unit == Unit::kCount) ? json.Value(std::llround(*value))
                                                           : json.Value(value);
  }
  json.Field("at_least", LowerBoundsOf(figures));
}

void WriteSweptRun(JsonWriter& json, const Sweep& sweep, const SweepRun& run) {
  json.Field("cut_short", run.cut_short);
  WriteFigures(json, sweep, run.figures);
  json.Field("findings", run.findings);
  if (sweep.target) json.Field("target", NameOf(OutcomeOfRun(sweep, run)));
  if (!sweep.per_group) return;
  json.Objects("groups", run.groups, [&](const SweepGroup& group) {
    json.Field("kind", KindOf(group));
    json.Field("name", group.name);
    json.Field("count", group.count);
    WriteFigures(json, sweep, group.figures);
  });
}

void WriteVerdict(JsonWriter& json, const Sweep& sweep, const SweepVerdict& verdict) {
  WriteCondition(json, sweep.conditions[verdict.condition]);
  json.Field("verdict", SweepConclusion(sweep, verdict));
  json.Field("confirmed", verdict.confirmed);
  WriteRanking(json, verdict.ranking, sweep.doubts);
  if (verdict.confirmation.placings.empty()) return;
  json.Key("winner").Object([&] { WriteSetting(json, sweep, verdict.winner); });
  json.Field("originals", verdict.kernel_tunables);
  json.Key("confirmation").Object([&] { WriteRanking(json, verdict.confirmation, sweep.doubts); });
}

void WriteTarget(JsonWriter& json, const Sweep& sweep, const SweepTarget& target) {
  json.Field("bound", target.text);
  json.Field("verdict", TargetSentences(sweep));
  json.Key("settings").Array([&] {
    for (size_t setting = 0; setting < sweep.settings.size(); ++setting) {
      json.Object([&] {
        WriteSetting(json, sweep, sweep.settings[setting]);
        json.Field("outcome", NameOf(OutcomeOfSetting(sweep, setting)));
      });
    }
  });
}

}  // namespace

std::string SweepCsv(const Sweep& sweep) {
  std::vector<Row> rows{CsvHeading(sweep)};
  sweep.ForEachRun([&](const SweepSetting& setting, int64_t seed, const SweepRun& run) {
    if (!sweep.per_group) {
      rows.push_back(CsvRow(sweep, setting, seed, run, nullptr));
      return;
    }
    for (const SweepGroup& group : run.groups)
      rows.push_back(CsvRow(sweep, setting, seed, run, &group));
  });
  return Csv(rows);
}

std::string SweepJson(const Sweep& sweep) {
  return JsonWriter::Document([&](JsonWriter& json) {
    json.Field("workload", sweep.workload);
    json.Field("what_if", sweep.what_ifs);
    json.Field("goal", sweep.goal ? std::optional(sweep.goal->Text()) : std::nullopt);
    WriteVerdictDoubts(json, sweep.doubts);
    json.Key("runs").Array([&] {
      sweep.ForEachRun([&](const SweepSetting& setting, int64_t seed, const SweepRun& run) {
        json.Object([&] {
          WriteSetting(json, sweep, setting);
          json.Field("seed", seed);
          WriteSweptRun(json, sweep, run);
        });
      });
    });
    json.Objects("verdicts", sweep.verdicts,
                 [&](const SweepVerdict& verdict) { WriteVerdict(json, sweep, verdict); });
    if (sweep.target) json.Key("target").Object([&] { WriteTarget(json, sweep, *sweep.target); });
  });
}

}  // namespace plugsched
