#include "framework/study/fragility_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace plugsched {
namespace {

// The goal may be one of the finish times.
std::vector<FragileFigure> DistinctFigures(const Fragility& fragility) {
  std::vector<FragileFigure> figures;
  if (fragility.of_goal) figures.push_back(*fragility.of_goal);
  for (const FragileFigure& figure : fragility.of_finish) {
    if (!fragility.of_goal || figure.goal.Label() != fragility.of_goal->goal.Label())
      figures.push_back(figure);
  }
  return figures;
}

}  // namespace

std::string FragileRange(const FragileFigure& figure) {
  const Unit unit = figure.goal.unit();
  return absl::StrCat(FormatValue(figure.low, unit), " to ", FormatValue(figure.high, unit));
}

std::string VariationsText(const Fragility& fragility) {
  return absl::StrCat("with bursts changed by up to ", 100 * fragility.shake,
                      "% or another starting history");
}

void NoteFragility(const Fragility& fragility, RunResult& result) {
  if (!fragility.obstacle.empty()) {
    result.warnings.push_back(absl::StrCat(
        "it is not known whether the result under ", result.Name(), " is fragile, because a run ",
        VariationsText(fragility), " failed: ", fragility.obstacle));
  }
  if (!fragility.IsFragile()) return;
  Finding finding{kFragileFinding, result.elapsed};
  std::vector<std::string> ranges;
  const std::vector<FragileFigure> figures = DistinctFigures(fragility);
  for (const FragileFigure& figure : figures) {
    const std::string task = figure.goal.Task();
    if (!task.empty() && std::ranges::count(finding.tasks, task) == 0)
      finding.tasks.push_back(task);
    ranges.push_back(
        absl::StrCat("the ", figure.goal.Label(), " ranges from ", FragileRange(figure)));
  }
  finding.message = absl::StrCat(VariationsText(fragility), ", ", absl::StrJoin(ranges, ", and "));
  if (const std::string parent(figures.front().furthest_parent); !parent.empty())
    finding.message += "; the result changed most when the tasks were started by " + parent;
  result.findings.push_back(finding);
}

void WriteFragility(JsonWriter& json, const Fragility& fragility) {
  json.Field("runs", fragility.runs);
  json.Field("shake", fragility.shake);
  json.Field("fragile", fragility.IsFragile());
  json.Objects("figures", DistinctFigures(fragility), [&](const FragileFigure& figure) {
    json.Field("goal", figure.goal.Text());
    json.Field("unit", NameOf(figure.goal.unit()));
    json.Field("low", figure.low);
    json.Field("high", figure.high);
  });
}

}  // namespace plugsched
