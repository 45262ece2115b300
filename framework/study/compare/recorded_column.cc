#include "framework/study/compare/recorded_column.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "framework/model/text.h"

namespace plugsched {

void AddRecordedColumn(RunResult recorded, Comparison& comparison) {
  const RunResult& run = comparison.recorded.emplace(std::move(recorded));
  if (std::optional<ComparedMetric>& headline = comparison.headline)
    headline->recorded = headline->goal.In(run);
  std::map<std::optional<std::string>, Selection> selections{{std::nullopt, AllTasks(run)}};
  const std::vector<Selection> groups = EachGroup(run);
  for (size_t i = 0; i < groups.size(); ++i) selections[run.groups[i].name] = groups[i];
  for (ComparedTasks& section : comparison.sections) {
    const auto found = selections.find(section.group);
    if (section.is_request || section.is_cgroup || found == selections.end()) continue;
    for (ComparedMetric& row : section.metrics) row.recorded = row.goal.In(run, found->second);
  }
}

std::string RecordedColumnNote(const Comparison& comparison) {
  if (!comparison.recorded) return "";
  return absl::StrCat(
      "\"", comparison.recorded->Name(), "\" is what the traced kernel did on its own ",
      Counted(comparison.recorded->cpus, "CPU"),
      comparison.has_several_workloads ? ", with no what-if" : "", ". It is not ranked.\n");
}

Measurement RecordedGoal(const Comparison& comparison) {
  if (!comparison.recorded || !comparison.ranking) return {};
  return comparison.ranking->goal.In(*comparison.recorded);
}

void AddRecordedRankingRow(const Comparison& comparison, std::vector<Row>& rows) {
  if (!comparison.recorded || !comparison.ranking) return;
  rows.push_back({"-", comparison.recorded->Name(),
                  FormatMeasurement(RecordedGoal(comparison), comparison.ranking->goal.unit()), "",
                  "", "not ranked"});
}

void AddRecordedCsvRow(const Comparison& comparison, std::vector<Row>& rows) {
  if (!comparison.recorded || !comparison.ranking) return;
  const Goal& goal = comparison.ranking->goal;
  const Measurement measured = RecordedGoal(comparison);
  std::map<std::string, std::string> cells{{"scheduler", comparison.recorded->Name()},
                                           {"goal", goal.Text()},
                                           {"mean", CsvNumber(measured.value)},
                                           {"unit", NameOf(goal.unit())},
                                           {"runs", "1"},
                                           {"at_least", measured.at_least ? "1" : "0"},
                                           {"standing", "unranked"},
                                           {"note", "is what the traced kernel did"}};
  Row row;
  for (const std::string& heading : rows.front()) row.push_back(cells[heading]);
  rows.push_back(row);
}

}  // namespace plugsched
