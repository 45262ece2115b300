#include "framework/study/compare/comparison_verdict.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/model/text.h"
#include "framework/report/run_text.h"
#include "framework/study/doubts.h"
#include "framework/study/fragility_report.h"
#include "framework/study/verdict.h"

namespace plugsched {
namespace {

bool HasFinding(const std::vector<RunResult>& runs, const char* kind) {
  return std::ranges::any_of(runs, [&](const RunResult& run) {
    return std::ranges::count(run.findings, kind, &Finding::kind) > 0;
  });
}

// A scheduler can do well for some tasks by starving others, so the verdict mentions that.
std::string StarvationCaveat(const Comparison& comparison, const Ranking& ranking) {
  if (!ranking.HasRealDifference() || ranking.goal.better == Better::kNeither) return "";
  std::vector<std::string> names;
  for (size_t i = 0; i < comparison.columns.size(); ++i) {
    const std::string& name = comparison.columns[i].name;
    if (ranking.PlacingOf(name).standing <= Standing::kSame &&
        HasFinding(comparison.runs[i], "starvation"))
      names.push_back(name);
  }
  return names.empty() ? ""
                       : absl::StrCat(" Note that a task starves under ",
                                      absl::StrJoin(names, ", "), "; see the findings.");
}

// A backlog casts doubt on any verdict. If it is the ranking's own flaw, the verdict has said so.
std::string BacklogCaveat(const Comparison& comparison) {
  std::vector<std::string> names;
  for (size_t i = 0; i < comparison.columns.size(); ++i) {
    const std::string& name = comparison.columns[i].name;
    const bool is_said =
        comparison.ranking && comparison.ranking->PlacingOf(name).flaw == Flaw::kBacklog;
    if (!is_said && HasFinding(comparison.runs[i], "backlog")) names.push_back(name);
  }
  if (names.empty()) return "";
  const bool in_all = names.size() > 2 && names.size() == comparison.columns.size();
  return absl::StrCat(" Note that work arrives faster than it is done under ",
                      in_all ? "all of them" : absl::StrJoin(names, ", "), "; see the findings.");
}

// A scheduler that ignores the weights of cgroups answers another question than the workload asks.
std::string WeightsCaveat(const Comparison& comparison) {
  const auto is_about_weights = [](const std::string& warning) {
    return absl::StrContains(warning, " knows no cgroups");
  };
  std::vector<std::string> names;
  for (const std::vector<RunResult>& runs : comparison.runs) {
    const RunResult& run = runs.front();
    if (std::ranges::any_of(run.warnings, is_about_weights) &&
        std::ranges::count(names, run.Name()) == 0)
      names.push_back(run.Name());
  }
  if (names.empty()) return "";
  return absl::StrCat(" Note that the weights of cgroups were ignored under ",
                      absl::StrJoin(names, ", "), ".");
}

// Gives the range of the verdict's own figure for each column in which it flips, or else that of
// one finish time. The findings give the other fragile figures.
std::string FragilitySentence(const Comparison& comparison) {
  std::vector<std::string> ranges;
  for (const ComparedColumn& column : comparison.columns) {
    if (const std::optional<FragileFigure>& figure = column.fragility.of_goal)
      ranges.push_back(absl::StrCat(column.name, " gives ", FragileRange(*figure)));
  }
  const auto fragile =
      std::ranges::find_if(comparison.columns, &Fragility::IsFragile, &ComparedColumn::fragility);
  if (fragile == comparison.columns.end()) return "";
  const std::string variations = VariationsText(fragile->fragility);
  if (!ranges.empty())
    return absl::StrCat(" This verdict is fragile: ", variations, ", ", ListedWithAnd(ranges), ".");
  const FragileFigure& figure = fragile->fragility.of_finish.front();
  return absl::StrCat(" The ", Printable(figure.goal.Label()), " is fragile: ", variations, ", ",
                      fragile->name, " gives ", FragileRange(figure), ".");
}

}  // namespace

std::string ComparisonVerdict(const Comparison& comparison) {
  const std::optional<Ranking>& ranking = comparison.ranking;
  std::string verdict = ranking ? RankingVerdict(*ranking) + StarvationCaveat(comparison, *ranking)
                                : RunVerdict(comparison.first_run());
  verdict.insert(FirstSentenceLength(verdict), FragilitySentence(comparison));
  return WithDoubts(verdict, comparison.doubts) + BacklogCaveat(comparison) +
         WeightsCaveat(comparison);
}

}  // namespace plugsched
