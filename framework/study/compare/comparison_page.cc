#include "framework/study/compare/comparison_page.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "framework/model/text.h"
#include "framework/report/html_frame.h"
#include "framework/report/timeline_data.h"
#include "framework/study/compare/comparison_report.h"
#include "framework/study/compare/published_case_report.h"
#include "framework/study/ranking_report.h"

namespace plugsched {
namespace {

// Each workload may have warnings of its own, such as what a removal takes away.
std::string CaveatsOf(const Comparison& comparison) {
  RunResult all{.fidelity = FidelityOf(comparison)};
  for (const std::vector<RunResult>& runs : comparison.runs) {
    for (const std::string& warning : runs.front().warnings) {
      if (std::ranges::count(all.warnings, warning) == 0) all.warnings.push_back(warning);
    }
  }
  return PageCaveats(all);
}

}  // namespace

std::string ComparisonHtml(const Comparison& comparison, const std::vector<WatchedRun>& runs,
                           const std::string& command) {
  PageFrame frame{.title = ComparisonTitle(comparison),
                  .command = command,
                  .verdict = ComparisonVerdict(comparison),
                  .details = absl::StrCat(ComparisonHeading(comparison), CaveatsOf(comparison)),
                  .findings = ComparisonFindings(comparison)};
  if (const std::optional<Ranking>& ranking = comparison.ranking) {
    frame.tables.push_back({"Ranking on " + Printable(ranking->goal.Label()),
                            RankedColumnRows(comparison, *ranking),
                            RankingLegend(*ranking) + RankingAdvice(*ranking)});
  }
  if (comparison.columns.size() > 1) {
    frame.tables.push_back({"Best and worst for each task", BestAndWorstRows(comparison),
                            "Only figures with a real difference are listed."});
  }
  frame.tables.push_back({"Figures", ComparisonRows(comparison), ComparisonLegend(comparison)});
  return HtmlPage(frame, [&](JsonWriter& json) {
    WriteTimelines(json, runs);
    if (!comparison.published.figures.empty()) WritePublishedCase(json, comparison.published);
  });
}

}  // namespace plugsched
