#include "framework/study/sweep/sweep_report.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "framework/report/html_frame.h"
#include "framework/study/doubts.h"
#include "framework/study/ranking_report.h"
#include "framework/study/sweep/sweep_overview.h"
#include "framework/study/sweep/sweep_target.h"
#include "framework/study/verdict.h"

namespace plugsched {
namespace {

constexpr size_t kMaxPlacingsShown = 20;
constexpr size_t kMaxRunsBesideRanking = 30;
constexpr size_t kMaxRankingsBesideOverview = 3;

std::string SweepHeading(const Sweep& sweep) {
  const auto conditions = std::ssize(sweep.conditions);
  const std::string what_ifs =
      sweep.what_ifs.empty() ? "" : " [" + absl::StrJoin(sweep.what_ifs, ", ") + "]";
  return absl::StrCat(Printable(sweep.workload + what_ifs), ": ",
                      Counted(std::ssize(sweep.settings) / conditions, "setting"), " x ",
                      conditions > 1 ? Counted(conditions, "condition") + " x " : "",
                      Counted(std::ssize(sweep.seeds), "seed"));
}

// Gives the metrics that the table of runs shows after the goal. Where there are response times,
// they take the place of the real time and the fairness.
std::vector<Metric> MetricsShown(const Sweep& sweep) {
  const bool has_responses = std::ranges::any_of(sweep.runs, [](const SweepRun& run) {
    return run.figures.Of(Metric::kResponseP99).value.has_value();
  });
  std::vector<Metric> shown =
      has_responses ? std::vector{Metric::kResponseP99, Metric::kUtilisation}
                    : std::vector{Metric::kReal, Metric::kUtilisation, Metric::kFairness};
  shown.insert(shown.end(), {Metric::kLatencyP99, Metric::kSwitches, Metric::kMigrations});
  std::erase_if(shown, [&](Metric metric) { return sweep.IsGoal(metric); });
  return shown;
}

std::vector<Row> RunRows(const Sweep& sweep) {
  const std::vector<Metric> shown = MetricsShown(sweep);
  Row heading{"setting"};
  for (const Setting& axis : sweep.conditions.front().swept) heading.push_back(axis.name);
  heading.insert(heading.end(), {"CPUs", "seed"});
  if (sweep.goal) heading.push_back(sweep.goal->Text());
  for (const Metric metric : shown) heading.emplace_back(InfoOf(metric).label);
  std::vector<Row> rows{heading};
  sweep.ForEachRun([&](const SweepSetting& setting, int64_t seed, const SweepRun& run) {
    const SweepCondition& condition = sweep.conditions[setting.condition];
    Row& row = rows.emplace_back(Row{setting.Name()});
    for (const Setting& axis : condition.swept) row.push_back(axis.value);
    row.insert(row.end(), {absl::StrCat(condition.cpus), absl::StrCat(seed)});
    if (sweep.goal) row.push_back(FormatMeasurement(run.figures.goal, sweep.goal->unit()));
    for (const Metric metric : shown)
      row.push_back(FormatMeasurement(run.figures.Of(metric), InfoOf(metric).unit));
    const std::string remark = FlawWords(run.figures.goal.flaw, {&run, 1});
    if (!remark.empty()) {
      row.push_back(remark);
      rows.front().resize(row.size());  // Markdown drops a cell that has no heading
    }
  });
  return rows;
}

PageTable PlacingsTable(const Sweep& sweep, const SweepVerdict& verdict) {
  Ranking best = verdict.ranking;
  const auto more = std::ssize(best.placings) - static_cast<int64_t>(kMaxPlacingsShown);
  if (more > 0) best.placings.resize(kMaxPlacingsShown);
  return {"Ranking " + sweep.conditions[verdict.condition].Where(), RankingRows(best, "setting"),
          (more > 0 ? absl::StrCat("And ", more, " more. ") : "") + RankingLegend(best)};
}

std::string Originals(const SweepVerdict& verdict) {
  return verdict.kernel_tunables.empty()
             ? ""
             : "In the original: " + Printable(absl::StrJoin(verdict.kernel_tunables, " ")) + "\n";
}

PageTable ConfirmationTable(const SweepVerdict& verdict) {
  return {absl::StrCat("Again, on ", verdict.confirmation.seeds.size(),
                       " fresh seeds, with each burst changed by up to 1%"),
          RankingRows(verdict.confirmation, "setting"), RankingAdvice(verdict.confirmation)};
}

std::string MarkdownSection(const PageTable& table, std::string_view alignment) {
  return absl::StrCat("\n## ", MarkdownText(table.title), "\n\n",
                      MarkdownTable(table.rows, alignment), table.note.empty() ? "" : "\n",
                      table.note);
}

std::string PlainConclusion(const Sweep& sweep, const SweepVerdict& verdict) {
  const std::string goal = Printable(verdict.ranking.goal.Label());
  std::string where = sweep.conditions[verdict.condition].Where();
  where.front() = absl::ascii_toupper(where.front());
  const Ranking& again = verdict.confirmation;
  if (again.placings.empty()) {
    return absl::StrCat(where, " no setting can be ranked on ", goal, ".",
                        FlawSentences(verdict.ranking));
  }
  const std::string winner = verdict.winner.Name();
  const std::string details = " " + RankingVerdict(again);
  if (!verdict.confirmed)
    return absl::StrCat(where, ", on fresh seeds:", details, " In the sweep itself ", winner,
                        " came first, but that is not confirmed.");
  if (std::ranges::count(again.placings, 1, &Placing::rank) == 1)
    return absl::StrCat(where, " the best for ", goal, " is ", winner,
                        ", confirmed on fresh seeds.", GapSentences(again), FlawSentences(again));
  return absl::StrCat(where, " no one setting is best for ", goal, ": ", winner,
                      " comes first, but on fresh seeds it ",
                      again.IsSettled() ? "ties with others." : "cannot be told from others.",
                      details);
}

}  // namespace

std::string SweepConclusion(const Sweep& sweep, const SweepVerdict& verdict) {
  return WithDoubts(PlainConclusion(sweep, verdict), sweep.doubts);
}

std::string SweepSummary(const Sweep& sweep, size_t width) {
  std::string text = SweepHeading(sweep) + "\n";
  if (sweep.target) absl::StrAppend(&text, "\n", Wrapped("", TargetSentences(sweep), width));
  const std::optional<PageTable> overview = OverviewTable(sweep);
  if (overview) {
    absl::StrAppend(&text, "\n", Wrapped("", OverviewSentences(sweep), width), "\n",
                    ColumnsWithin(width, overview->rows, "<>"), overview->note);
    if (HasNothingToRank(sweep)) return text;
  }
  const bool is_brief = overview && sweep.verdicts.size() > kMaxRankingsBesideOverview;
  for (const SweepVerdict& verdict : sweep.verdicts) {
    absl::StrAppend(&text, "\n", Wrapped("", SweepConclusion(sweep, verdict), width),
                    Originals(verdict));
    if (is_brief || verdict.confirmation.placings.empty()) continue;
    const PageTable placings = PlacingsTable(sweep, verdict);
    const PageTable again = ConfirmationTable(verdict);
    absl::StrAppend(&text, "\n", Columns(placings.rows, kRankingAlignment), placings.note, "\n",
                    again.title, "\n", Columns(again.rows, kRankingAlignment), again.note);
  }
  return is_brief ? text + "\n--format markdown and --html give each condition's ranking.\n" : text;
}

std::string SweepText(const Sweep& sweep, size_t width) {
  const bool listed = !sweep.goal || sweep.runs.size() <= kMaxRunsBesideRanking;
  return SweepSummary(sweep, width) + "\n" +
         (listed ? Columns(RunRows(sweep), "<>") : "--format csv gives a row for each run.\n");
}

PageFrame SweepFrame(const Sweep& sweep) {
  constexpr size_t kMaxRunsListed = 2000;
  PageFrame frame{.title = sweep.workload, .details = SweepHeading(sweep) + "\n"};
  if (const std::optional<PageTable> overview = OverviewTable(sweep))
    frame.tables.push_back(*overview);
  for (const SweepVerdict& verdict : sweep.verdicts) {
    PageTable placings = PlacingsTable(sweep, verdict);
    PageTable again = ConfirmationTable(verdict);
    if (sweep.verdicts.size() == 1) {
      frame.verdict = SweepConclusion(sweep, verdict);
      frame.details += Originals(verdict);
    } else {
      placings.note = SweepConclusion(sweep, verdict) + "\n" + Originals(verdict) + placings.note;
      again.note = again.title + ".\n" + again.note;
      again.title = "Again " + sweep.conditions[verdict.condition].Where();
    }
    frame.tables.push_back(placings);
    if (!verdict.confirmation.placings.empty()) frame.tables.push_back(again);
  }
  if (sweep.verdicts.size() > 1) frame.verdict = OverviewSentences(sweep);
  if (sweep.target) frame.verdict = TargetSentences(sweep) + " " + frame.verdict;
  if (!sweep.goal) {
    frame.verdict = WithDoubts("These settings are not ranked, because no --goal was given.",
                               sweep.doubts, "every figure");
  }
  if (sweep.runs.size() <= kMaxRunsListed) frame.tables.push_back({"Runs", RunRows(sweep), ""});
  return frame;
}

std::string SweepMarkdown(const Sweep& sweep) {
  std::string text = MarkdownText(SweepHeading(sweep)) + "\n";
  if (sweep.target) absl::StrAppend(&text, "\n", MarkdownText(TargetSentences(sweep)), "\n");
  if (const std::optional<PageTable> overview = OverviewTable(sweep)) {
    absl::StrAppend(&text, "\n", MarkdownText(OverviewSentences(sweep)), "\n",
                    MarkdownSection(*overview, "<>"));
  }
  for (const SweepVerdict& verdict : sweep.verdicts) {
    const std::string conclusion = SweepConclusion(sweep, verdict) + " " + Originals(verdict);
    absl::StrAppend(&text, "\n", MarkdownText(Trimmed(conclusion)), "\n");
    if (verdict.confirmation.placings.empty()) continue;
    for (const PageTable& table : {PlacingsTable(sweep, verdict), ConfirmationTable(verdict)})
      text += MarkdownSection(table, kRankingAlignment);
  }
  return text + MarkdownSection({"Runs", RunRows(sweep), ""}, "<>");
}

}  // namespace plugsched
