#include "framework/report/html_page.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/report/comparison_report.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/html_frame.h"
#include "framework/report/matrix_data.h"
#include "framework/report/matrix_text.h"
#include "framework/report/ranking_report.h"
#include "framework/report/replay_report.h"
#include "framework/report/run_text.h"
#include "framework/report/timeline_data.h"

namespace plugsched {
namespace {

constexpr size_t kUnwrapped = std::string::npos;

std::string Warnings(const RunResult& result) {
  std::string text;
  for (const std::string& warning : result.warnings)
    absl::StrAppend(&text, "Warning: ", Printable(warning), "\n");
  return text;
}

}  // namespace

std::string RunHtml(const WatchedRun& run, const std::string& command) {
  const RunResult& result = run.result;
  const RunTable table = TableOf(result, false);
  PageFrame frame{
      .title = result.WorkloadName(),
      .command = command,
      .verdict = RunVerdict(result),
      .details = absl::StrCat(RunSummary(result), FidelityText(result.fidelity, kUnwrapped),
                              Warnings(result)),
      .tables = {{"Tasks", table.rows, table.note}}};
  for (const Finding& finding : result.findings) frame.findings.push_back(FindingText(finding));
  return HtmlPage(frame, [&](JsonWriter& json) { WriteTimelines(json, {&run, 1}); });
}

std::string ComparisonHtml(const Comparison& comparison, const std::vector<WatchedRun>& runs,
                           const std::string& command) {
  const RunResult& first = comparison.runs.front();
  PageFrame frame{
      .title = first.WorkloadName(),
      .command = command,
      .verdict = ComparisonVerdict(comparison),
      .details = absl::StrCat(ComparisonHeading(comparison),
                              FidelityText(first.fidelity, kUnwrapped), Warnings(first)),
      .findings = ComparisonFindings(comparison)};
  if (const std::optional<Ranking>& ranking = comparison.ranking) {
    frame.tables.push_back(
        {"Ranking", RankingRows(*ranking, "scheduler"), RankingLegend(*ranking)});
  }
  frame.tables.push_back({"Figures", ComparisonRows(comparison), ComparisonLegend(comparison)});
  return HtmlPage(frame, [&](JsonWriter& json) {
    WriteTimelines(json, runs);
    if (!comparison.replay.figures.empty()) WriteReplay(json, comparison.replay);
  });
}

std::string MatrixHtml(const Matrix& matrix, const std::string& command) {
  constexpr size_t kMostListed = 50;
  constexpr size_t kMostCells = 4000;
  PageFrame frame{.title = "The matrix", .command = command, .verdict = MatrixSummary(matrix)};
  const size_t rows = matrix.cells.size() / matrix.seeds;
  const size_t seeds_kept =
      std::clamp<size_t>(kMostCells / std::max<size_t>(rows, 1), 1, matrix.seeds);
  std::vector<Cell> cells;
  for (auto square = matrix.cells.begin(); square != matrix.cells.end(); square += matrix.seeds) {
    std::vector<Cell> seeds(square, square + matrix.seeds);
    std::ranges::stable_sort(seeds, std::greater(), &Cell::outcome);
    cells.insert(cells.end(), seeds.begin(), seeds.begin() + static_cast<ptrdiff_t>(seeds_kept));
    if (IsUnexpected(seeds.front().outcome) && frame.findings.size() < kMostListed) {
      frame.findings.push_back(absl::StrCat(Printable(seeds.front().Name()), ": ",
                                            absl::StrJoin(Complaints(seeds.front()), "; ")));
    }
  }
  if (seeds_kept < static_cast<size_t>(matrix.seeds)) {
    frame.details = absl::StrCat("Each square shows the worst ", seeds_kept, " of its ",
                                 matrix.seeds, " seeds.");
  }
  return HtmlPage(frame, [&](JsonWriter& json) {
    json.Field("schedulers", matrix.schedulers);
    json.Objects("cells", cells, [&](const Cell& cell) { WriteCell(json, cell); });
  });
}

}  // namespace plugsched
