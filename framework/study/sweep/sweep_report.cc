#include "framework/study/sweep/sweep_report.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "framework/report/html_frame.h"
#include "framework/study/ranking_report.h"
#include "framework/study/verdict.h"

namespace plugsched {
namespace {

constexpr size_t kMaxPlacingsShown = 20;
constexpr size_t kMaxRunsBesideRanking = 30;

std::string SweepHeading(const Sweep& sweep) {
  return absl::StrCat(Printable(sweep.workload), ": ",
                      Counted(std::ssize(sweep.settings), "setting"), " x ",
                      Counted(std::ssize(sweep.seeds), "seed"));
}

// A column's name ends in its unit, as the JSON keys of a run do.
std::string ColumnName(const MetricInfo& info) {
  const bool has_unit = info.unit == Unit::kTime || info.unit == Unit::kPercent;
  return std::string(info.name) + (has_unit ? "_" + NameOf(info.unit) : "");
}

template <class Visitor>
void ForEachRun(const Sweep& sweep, Visitor visit) {
  for (size_t setting = 0; setting < sweep.settings.size(); ++setting) {
    for (size_t seed = 0; seed < sweep.seeds.size(); ++seed)
      visit(sweep.settings[setting], sweep.seeds[seed], sweep.RunOf(setting, seed));
  }
}

std::vector<Row> RunRows(const Sweep& sweep) {
  constexpr std::array kShown{Metric::kReal,       Metric::kUtilisation, Metric::kFairness,
                              Metric::kLatencyP99, Metric::kSwitches,    Metric::kMigrations};
  std::vector<Row> rows{{"setting", "CPUs", "seed"}};
  for (const Metric metric : kShown) rows[0].emplace_back(InfoOf(metric).label);
  ForEachRun(sweep, [&](const SweepSetting& setting, int64_t seed, const SweepRun& run) {
    Row& row =
        rows.emplace_back(Row{setting.Name(), absl::StrCat(setting.cpus), absl::StrCat(seed)});
    for (const Metric metric : kShown) {
      const MetricInfo& info = InfoOf(metric);
      const auto index = std::ranges::find(kSweptMetrics, metric) - kSweptMetrics.begin();
      row.push_back(FormatMeasurement(
          {run.values[index], std::ranges::count(run.at_least, info.name) > 0}, info.unit));
    }
    if (run.cut_short) row.emplace_back("cut short");
  });
  return rows;
}

// The names of a run's columns whose values are lower bounds.
std::vector<std::string> LowerBoundsOf(const SweepRun& run) {
  std::vector<std::string> columns;
  if (run.goal.at_least) columns.emplace_back("goal");
  for (const Metric metric : kSweptMetrics) {
    if (std::ranges::count(run.at_least, InfoOf(metric).name) > 0)
      columns.push_back(ColumnName(InfoOf(metric)));
  }
  return columns;
}

PageTable PlacingsTable(const SweepVerdict& verdict) {
  Ranking best = verdict.ranking;
  const auto more = std::ssize(best.placings) - static_cast<int64_t>(kMaxPlacingsShown);
  if (more > 0) best.placings.resize(kMaxPlacingsShown);
  return {"Ranking on " + Counted(verdict.cpus, "CPU"), RankingRows(best, "setting"),
          (more > 0 ? absl::StrCat("And ", more, " more. ") : "") + RankingLegend(best)};
}

// Says whether the sweep's winner held up, and then gives the verdict of the fresh runs.
std::string Conclusion(const SweepVerdict& verdict) {
  const std::string goal = Printable(verdict.ranking.goal.Label());
  const std::string where = "On " + Counted(verdict.cpus, "CPU");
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

}  // namespace

std::string SweepSummary(const Sweep& sweep, size_t width) {
  std::string text = SweepHeading(sweep) + "\n";
  for (const SweepVerdict& verdict : sweep.verdicts) {
    absl::StrAppend(&text, "\n", Wrapped("", Conclusion(verdict), width), Originals(verdict));
    if (verdict.confirmation.placings.empty()) continue;
    const PageTable placings = PlacingsTable(verdict);
    const PageTable again = ConfirmationTable(verdict);
    absl::StrAppend(&text, "\n", Columns(placings.rows, kRankingAlignment), placings.note, "\n",
                    again.title, "\n", Columns(again.rows, kRankingAlignment), again.note);
  }
  return text;
}

std::string SweepText(const Sweep& sweep, size_t width) {
  const bool listed = !sweep.goal || sweep.runs.size() <= kMaxRunsBesideRanking;
  return SweepSummary(sweep, width) + "\n" +
         (listed ? Columns(RunRows(sweep), "<>") : "--format csv gives a row for each run.\n");
}

PageFrame SweepFrame(const Sweep& sweep) {
  constexpr size_t kMaxRunsListed = 2000;
  PageFrame frame{.title = sweep.workload, .details = SweepHeading(sweep) + "\n"};
  for (const SweepVerdict& verdict : sweep.verdicts) {
    absl::StrAppend(&frame.verdict, Conclusion(verdict), " ");
    frame.details += Originals(verdict);
    if (verdict.confirmation.placings.empty()) continue;
    frame.tables.insert(frame.tables.end(), {PlacingsTable(verdict), ConfirmationTable(verdict)});
  }
  if (!sweep.goal) frame.verdict = "These settings are not ranked, because no --goal was given.";
  if (sweep.runs.size() <= kMaxRunsListed) frame.tables.push_back({"Runs", RunRows(sweep), ""});
  return frame;
}

std::string SweepMarkdown(const Sweep& sweep) {
  std::string text = MarkdownText(SweepHeading(sweep)) + "\n";
  for (const SweepVerdict& verdict : sweep.verdicts) {
    absl::StrAppend(&text, "\n",
                    MarkdownText(Trimmed(Conclusion(verdict) + " " + Originals(verdict))), "\n");
    if (verdict.confirmation.placings.empty()) continue;
    for (const PageTable& table : {PlacingsTable(verdict), ConfirmationTable(verdict)}) {
      absl::StrAppend(&text, "\n## ", table.title, "\n\n",
                      MarkdownTable(table.rows, kRankingAlignment), table.note.empty() ? "" : "\n",
                      table.note);
    }
  }
  return text + "\n## Runs\n\n" + MarkdownTable(RunRows(sweep), "<>");
}

std::string SweepCsv(const Sweep& sweep) {
  Row heading{"scheduler"};
  heading.insert(heading.end(), sweep.tunables.begin(), sweep.tunables.end());
  heading.insert(heading.end(), {"cpus", "seed", "cut_short", "goal"});
  for (const Metric metric : kSweptMetrics) heading.push_back(ColumnName(InfoOf(metric)));
  heading.insert(heading.end(), {"findings", "at_least", "label"});
  std::vector<Row> rows{heading};
  ForEachRun(sweep, [&](const SweepSetting& setting, int64_t seed, const SweepRun& run) {
    Row& row = rows.emplace_back(Row{setting.plugin});
    for (const std::string& name : sweep.tunables)
      row.push_back(setting.ValueOf(name).value_or(""));
    row.insert(row.end(), {absl::StrCat(setting.cpus), absl::StrCat(seed),
                           run.cut_short ? "1" : "0", CsvNumber(run.goal.value)});
    for (const std::optional<double>& value : run.values) row.push_back(CsvNumber(value));
    row.insert(row.end(), {absl::StrJoin(run.findings, " "), absl::StrJoin(LowerBoundsOf(run), " "),
                           setting.scheduler});
  });
  return Csv(rows);
}

std::string SweepJson(const Sweep& sweep) {
  return JsonWriter::Document([&](JsonWriter& json) {
    const auto number = [&](const std::string& key, std::optional<double> value, Unit unit) {
      const bool whole = value && (unit == Unit::kTime || unit == Unit::kCount);
      whole ? json.Field(key, std::llround(*value)) : json.Field(key, value);
    };
    const auto write_setting = [&](const SweepSetting& setting) {
      json.Field("scheduler", setting.plugin);
      json.Field("label", setting.scheduler);
      json.Key("tunables").Object([&] {
        for (const Setting& tunable : setting.tunables) {
          const std::optional<int64_t> whole = ParseInteger(tunable.value);
          whole ? json.Field(tunable.name, *whole) : json.Field(tunable.name, tunable.value);
        }
      });
      json.Field("cpus", setting.cpus);
    };
    json.Field("workload", sweep.workload);
    json.Field("goal", sweep.goal ? std::optional(sweep.goal->Text()) : std::nullopt);
    json.Key("runs").Array([&] {
      ForEachRun(sweep, [&](const SweepSetting& setting, int64_t seed, const SweepRun& run) {
        json.Object([&] {
          write_setting(setting);
          json.Field("seed", seed);
          json.Field("cut_short", run.cut_short);
          json.Field("goal", run.goal.value);
          for (size_t i = 0; i < kSweptMetrics.size(); ++i)
            number(ColumnName(InfoOf(kSweptMetrics[i])), run.values[i],
                   InfoOf(kSweptMetrics[i]).unit);
          json.Field("findings", run.findings);
          json.Field("at_least", LowerBoundsOf(run));
        });
      });
    });
    json.Objects("verdicts", sweep.verdicts, [&](const SweepVerdict& verdict) {
      json.Field("cpus", verdict.cpus);
      json.Field("verdict", Conclusion(verdict));
      json.Field("confirmed", verdict.confirmed);
      WriteRanking(json, verdict.ranking);
      if (verdict.confirmation.placings.empty()) return;
      json.Key("winner").Object([&] { write_setting(verdict.winner); });
      json.Field("originals", verdict.kernel_tunables);
      json.Key("confirmation").Object([&] { WriteRanking(json, verdict.confirmation); });
    });
  });
}

}  // namespace plugsched
