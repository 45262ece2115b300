#include "framework/study/compare/comparison_page.h"

#include "absl/strings/str_cat.h"
#include "framework/model/text.h"
#include "framework/report/html_frame.h"
#include "framework/report/timeline_data.h"
#include "framework/study/compare/comparison_report.h"
#include "framework/study/compare/published_case_report.h"
#include "framework/study/ranking_report.h"

namespace plugsched {

std::string ComparisonHtml(const Comparison& comparison, const std::vector<WatchedRun>& runs,
                           const std::string& command) {
  const RunResult& first = comparison.first_run();
  PageFrame frame{.title = first.WorkloadName(),
                  .command = command,
                  .verdict = ComparisonVerdict(comparison),
                  .details = absl::StrCat(ComparisonHeading(comparison), PageCaveats(first)),
                  .findings = ComparisonFindings(comparison)};
  if (const std::optional<Ranking>& ranking = comparison.ranking) {
    frame.tables.push_back({"Ranking on " + Printable(ranking->goal.Label()),
                            RankingRows(*ranking, "scheduler"),
                            RankingLegend(*ranking) + RankingAdvice(*ranking)});
  }
  if (comparison.schedulers.size() > 1) {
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
