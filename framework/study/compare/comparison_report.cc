#include "framework/study/compare/comparison_report.h"

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "framework/model/recorded_host.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"
#include "framework/study/compare/published_case_report.h"
#include "framework/study/compare/recorded_column.h"
#include "framework/study/doubts.h"
#include "framework/study/fragility_report.h"
#include "framework/study/ranking_report.h"

namespace plugsched {
namespace {

// These are in the order of Mark.
constexpr std::array<const char*, 5> kMarkSigns{" ", "*", "?", "!", "\u2260"};

Row MetricRow(const std::string& label, const ComparedMetric& metric,
              const Comparison& comparison) {
  const bool with_spread = comparison.seeds_asked_for > 1 && !comparison.has_goal;
  const Unit unit = metric.goal.unit();
  Row row{label + (metric.could_be_chance ? " ~" : "")};
  if (comparison.recorded) row.push_back(FormatMeasurement(metric.recorded, unit) + " ");
  for (const auto& [value, at_least, mark] : metric.values) {
    std::string cell =
        FormatMeasurement({value ? std::optional(value->mean) : std::nullopt, at_least}, unit);
    if (value && with_spread) cell += " \u00b1 " + FormatValue(value->deviation, unit);
    row.push_back(cell + kMarkSigns[static_cast<size_t>(mark)]);
  }
  return row;
}

std::string LabelOf(const ComparedMetric& metric) {
  return metric.goal.formula.terms.front().MetricLabel();
}

std::string TitleOf(const ComparedTasks& section) {
  if (!section.group) return "whole run";
  if (section.is_request) return *section.group + " requests";
  if (section.is_cgroup) return "cgroup " + *section.group;
  return section.count > 1 ? absl::StrCat(*section.group, " x", section.count) : *section.group;
}

// Says which runs the figures come from.
std::string RunsUsed(const Comparison& comparison) {
  const std::vector<RunResult>& runs = comparison.runs.front();
  if (runs.size() == 1) return absl::StrCat("seed ", runs.front().seed, "\n");
  const bool has_spread = comparison.seeds_asked_for > 1 && !comparison.has_goal;
  std::string text =
      absl::StrCat(has_spread ? "mean \u00b1 standard deviation" : "means", " over seeds ",
                   runs.front().seed, " to ", runs.back().seed, "\n");
  const auto is_shaken = [](const std::vector<RunResult>& column) {
    return column.back().shake > 0;
  };
  const auto column = std::ranges::find_if(comparison.runs, is_shaken);
  if (column == comparison.runs.end()) return text;
  const auto shaken =
      std::ranges::find_if(*column, [](const RunResult& run) { return run.shake > 0; });
  return absl::StrCat(
      text,
      std::ranges::all_of(comparison.runs, is_shaken) ? "The work is not random, so"
                                                      : "Where the work is not random,",
      " from seed ", shaken->seed, " each burst is changed by up to ", 100 * shaken->shake, "%.\n");
}

bool ShowsThrottledCgroup(const ComparedTasks& section) {
  return section.is_shown && section.is_cgroup &&
         std::ranges::any_of(section.metrics, [](const ComparedMetric& row) {
           return row.goal.metric() == Metric::kThrottled;
         });
}

std::string RankingNotes(const Ranking& ranking) {
  return RankingLegend(ranking) + RankingAdvice(ranking);
}

std::string FindingsText(const Comparison& comparison, size_t width) {
  std::string text;
  for (const std::string& finding : ComparisonFindings(comparison))
    text += Wrapped("- ", finding, width);
  return text.empty() ? "" : "\nFindings\n" + text;
}

void WriteValue(JsonWriter& json, const std::string& column, const ComparedValue& cell) {
  if (!cell.value) return;
  const Spread spread = *cell.value;
  json.Key(column).Object([&] {
    json.Field("mean", spread.mean);
    json.Field("deviation", spread.deviation);
    json.Field("at_least", cell.at_least);
    json.Field("best", cell.mark == Mark::kBest);
    json.Field("worst", cell.mark == Mark::kWorst);
    if (cell.mark == Mark::kOtherWork) json.Field("other_work", true);
  });
}

void WriteMetric(JsonWriter& json, const Comparison& comparison, const ComparedMetric& metric) {
  json.Field("metric", metric.goal.formula.terms.front().MetricName());
  json.Field("within_spread", metric.could_be_chance);
  json.Key("schedulers").Object([&] {
    for (size_t i = 0; i < metric.values.size(); ++i)
      WriteValue(json, comparison.columns[i].name, metric.values[i]);
    WriteValue(json, kRecordedHost,
               {Spread::Of({metric.recorded.value}), metric.recorded.at_least});
  });
}

void WriteColumns(JsonWriter& json, const Comparison& comparison) {
  json.Objects("columns", comparison.columns, [&](const ComparedColumn& column) {
    const RunResult& run = comparison.runs[&column - comparison.columns.data()].front();
    json.Field("name", column.name);
    json.Field("label", run.Name());
    json.Field("variant", run.variant);
    json.Field("what_if", run.what_ifs);
  });
}

// Gives "2 CPUs", or "1 to 4 CPUs" if the columns' machines differ in size.
std::string CpusUsed(const Comparison& comparison) {
  std::set<int> sizes;
  for (const std::vector<RunResult>& runs : comparison.runs) sizes.insert(runs.front().cpus);
  return absl::StrCat(sizes.size() > 1 ? absl::StrCat(*sizes.begin(), " to ") : "",
                      Counted(*sizes.rbegin(), "CPU"));
}

std::string TunablesUsed(const Comparison& comparison) {
  std::string text;
  for (size_t i = 0; i < comparison.columns.size(); ++i) {
    const RunResult& run = comparison.runs[i].front();
    const std::string tuned = SchedulerWithSettings(run);
    if (tuned == run.scheduler) continue;
    // A variant may have tunables of its own.
    const bool is_shared = std::ranges::all_of(comparison.runs, [&](const auto& runs) {
      return runs.front().Name() != run.Name() || SchedulerWithSettings(runs.front()) == tuned;
    });
    if (!is_shared) {
      absl::StrAppend(&text, "with ", tuned, " in ", comparison.columns[i].name, "\n");
    } else if (i == 0 || comparison.runs[i - 1].front().Name() != run.Name()) {
      absl::StrAppend(&text, "with ", tuned, "\n");
    }
  }
  return text;
}

bool AnyCellShown(const Comparison& comparison,
                  const std::function<bool(const ComparedValue&)>& is_wanted) {
  const auto has_one = [&](const ComparedMetric& row) {
    return std::ranges::any_of(row.values, is_wanted);
  };
  return (comparison.headline && has_one(*comparison.headline)) ||
         std::ranges::any_of(comparison.sections, [&](const ComparedTasks& section) {
           return section.is_shown && std::ranges::any_of(section.metrics, has_one);
         });
}

}  // namespace

std::string ComparisonTitle(const Comparison& comparison) {
  const RunResult& first = comparison.first_run();
  if (!comparison.has_several_workloads) return first.WorkloadName();
  const bool is_one_variant = std::ranges::all_of(
      comparison.runs, [&](const auto& runs) { return runs.front().variant == first.variant; });
  return RunResult{.workload = first.workload, .variant = is_one_variant ? first.variant : ""}
      .WorkloadName();
}

std::vector<Row> RankedColumnRows(const Comparison& comparison, const Ranking& ranking) {
  std::vector<Row> rows =
      RankingRows(ranking, comparison.has_several_workloads ? "scheduler [workload]" : "scheduler");
  AddRecordedRankingRow(comparison, rows);
  return rows;
}

// The what-ifs come last, and only their runs have the caveat that a what-if is a prediction.
const std::optional<Fidelity>& FidelityOf(const Comparison& comparison) {
  return comparison.runs.back().front().fidelity;
}

std::string ComparisonHeading(const Comparison& comparison) {
  std::string text =
      absl::StrCat(Printable(ComparisonTitle(comparison)), ": ", CpusUsed(comparison), ", ",
                   RunsUsed(comparison), TunablesUsed(comparison), RecordedColumnNote(comparison));
  for (const SchedulerFailure& failure : comparison.failures) {
    if (!failure.scheduler) {
      text += "A run for the published figures failed; see the error.\n";
      continue;
    }
    const std::string& name = failure.column.empty() ? *failure.scheduler : failure.column;
    const bool has_column = std::ranges::count(comparison.columns, name, &ComparedColumn::name) > 0;
    absl::StrAppend(&text, Printable(name),
                    has_column ? " failed in a further run" : " failed, and is left out",
                    "; see the error.\n");
  }
  return text;
}

std::vector<Row> ComparisonRows(const Comparison& comparison) {
  std::vector<Row> rows{{""}};
  if (comparison.recorded) rows.front().push_back(comparison.recorded->Name() + " ");
  for (const ComparedColumn& column : comparison.columns) rows.front().push_back(column.name + " ");
  if (const std::optional<ComparedMetric>& headline = comparison.headline)
    rows.push_back(MetricRow(headline->goal.Label(), *headline, comparison));
  for (const ComparedTasks& section : comparison.sections) {
    if (!section.is_shown || section.metrics.empty()) continue;
    const bool one_line = section.metrics.size() == 1;
    if (!one_line) rows.push_back({TitleOf(section)});
    for (const ComparedMetric& metric : section.metrics)
      rows.push_back(MetricRow((one_line ? TitleOf(section) + ": " : "  ") + LabelOf(metric),
                               metric, comparison));
  }
  return rows;
}

std::vector<Row> BestAndWorstRows(const Comparison& comparison) {
  std::vector<Row> rows{{"task", "figure", "best", "worst"}};
  for (const ComparedTasks& section : comparison.sections) {
    if (!section.is_shown) continue;
    const size_t rows_before = rows.size();
    for (const ComparedMetric& metric : section.metrics) {
      if (!metric.best.empty())
        rows.push_back({TitleOf(section), LabelOf(metric), metric.best, metric.worst});
    }
    if (rows.size() == rows_before)
      rows.push_back({TitleOf(section), "", "no real difference was found", ""});
  }
  return rows;
}

std::string ComparisonLegend(const Comparison& comparison) {
  std::string text;
  if (!std::ranges::all_of(comparison.sections, &ComparedTasks::is_shown))
    text += "Only the busiest tasks are shown; --format json has all.\n";
  if (comparison.columns.size() > 1 && comparison.seeds() > 1) {
    text +=
        "* best in its row, or tied   ? may be worse   ! worst\n"
        "~ the differences in this row could be chance, or are too small to matter\n";
  }
  if (AnyCellShown(comparison,
                   [](const ComparedValue& cell) { return cell.mark == Mark::kOtherWork; }))
    text +=
        "\u2260 not judged, because the work is not the same as in the first column that has it\n";
  if (std::ranges::any_of(comparison.sections, ShowsThrottledCgroup)) text += kCgroupThrottledNote;
  if (AnyCellShown(comparison, &ComparedValue::at_least)) text += kAtLeastNote;
  return comparison.ranking ? text + RankingAdvice(*comparison.ranking) : text;
}

std::vector<std::string> ComparisonFindings(const Comparison& comparison) {
  std::vector<std::string> texts;
  for (size_t i = 0; i < comparison.columns.size(); ++i) {
    const std::vector<RunResult>& runs = comparison.runs[i];
    std::set<std::string> kinds;
    for (const RunResult& run : runs) {
      for (const Finding& finding : run.findings) {
        if (!kinds.insert(finding.kind).second) continue;
        const std::string seed = runs.size() > 1 ? absl::StrCat(", seed ", run.seed) : "";
        texts.push_back(absl::StrCat(comparison.columns[i].name, seed,
                                     run.shake > 0 ? " with changed bursts" : "", ": ",
                                     FindingText(finding)));
      }
    }
  }
  if (const std::optional<RunResult>& recorded = comparison.recorded) {
    for (const Finding& finding : recorded->findings)
      texts.push_back(recorded->Name() + ": " + FindingText(finding));
  }
  return texts;
}

std::vector<RunResult> ReportedRuns(const Comparison& comparison) {
  std::vector<RunResult> reported;
  for (const std::vector<RunResult>& runs : comparison.runs)
    reported.insert(reported.end(), runs.begin(), runs.begin() + comparison.seeds_asked_for);
  if (comparison.has_goal) {
    for (const std::vector<RunResult>& runs : comparison.runs)
      reported.insert(reported.end(), runs.begin() + comparison.seeds_asked_for, runs.end());
  }
  if (comparison.recorded) reported.push_back(*comparison.recorded);
  return reported;
}

std::string ComparisonText(const Comparison& comparison, size_t width) {
  const PublishedCase& published = comparison.published;
  const std::string top =
      ComparisonHeading(comparison) + FidelityText(FidelityOf(comparison), width);
  if (const std::optional<Ranking>& ranking = comparison.ranking; ranking && comparison.has_goal) {
    return absl::StrCat(top, "\n", Wrapped("", ComparisonVerdict(comparison), width), "\n",
                        Columns(RankedColumnRows(comparison, *ranking), kRankingAlignment), "\n",
                        RankingNotes(*ranking), FindingsText(comparison, width));
  }
  return absl::StrCat(top, "\n", Wrapped("", ComparisonVerdict(comparison), width), "\n",
                      ColumnsWithin(width, ComparisonRows(comparison), "<>"), "\n",
                      ComparisonLegend(comparison), FindingsText(comparison, width),
                      published.figures.empty() ? "" : "\n" + PublishedCaseText(published, width));
}

std::string ComparisonMarkdown(const Comparison& comparison) {
  const auto paragraphs = [](const std::string& lines) {
    std::string text;
    for (const absl::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
      text += MarkdownText(std::string(line)) + "\n\n";
    }
    return text;
  };
  constexpr size_t kUnwrapped = std::string::npos;
  const PublishedCase& published = comparison.published;
  const std::string top =
      ComparisonHeading(comparison) + FidelityText(FidelityOf(comparison), kUnwrapped);
  if (const std::optional<Ranking>& ranking = comparison.ranking; ranking && comparison.has_goal) {
    return absl::StrCat(paragraphs(top + ComparisonVerdict(comparison)),
                        MarkdownTable(RankedColumnRows(comparison, *ranking), kRankingAlignment),
                        "\n",
                        paragraphs(RankingNotes(*ranking) + FindingsText(comparison, kUnwrapped)));
  }
  return absl::StrCat(
      paragraphs(top + ComparisonVerdict(comparison)),
      MarkdownTable(ComparisonRows(comparison), "<>"), "\n",
      paragraphs(ComparisonLegend(comparison) + FindingsText(comparison, kUnwrapped)),
      published.figures.empty() ? "" : PublishedCaseMarkdown(published));
}

std::string ComparisonCsv(const Comparison& comparison) {
  const std::optional<Ranking>& ranking = comparison.ranking;
  if (!ranking || !comparison.has_goal) return RunsCsv(ReportedRuns(comparison));
  std::vector<Row> rows = RankingCsvRows(*ranking);
  if (comparison.has_several_workloads) {
    const auto scheduler = std::ranges::find(rows.front(), "scheduler") - rows.front().begin();
    rows.front().insert(rows.front().end(), {"variant", "what_if"});
    for (size_t i = 1; i < rows.size(); ++i) {
      const auto column = std::ranges::find(comparison.columns, ranking->placings[i - 1].name,
                                            &ComparedColumn::name);
      const RunResult& run = comparison.runs[column - comparison.columns.begin()].front();
      rows[i][scheduler] = run.Name();
      rows[i].insert(rows[i].end(), {run.variant, run.WhatIfsText()});
    }
  }
  AddRecordedCsvRow(comparison, rows);
  return Csv(rows);
}

std::string ComparisonJson(const Comparison& comparison) {
  return JsonWriter::Document([&](JsonWriter& json) {
    json.Field("verdict", ComparisonVerdict(comparison));
    WriteVerdictDoubts(json, comparison.doubts);
    if (comparison.has_several_workloads) WriteColumns(json, comparison);
    json.Objects("runs", ReportedRuns(comparison), [&](const RunResult& run) {
      json.Field("format_version", kFormatVersion);
      WriteRun(json, run);
    });
    json.Objects("summary", comparison.sections, [&](const ComparedTasks& section) {
      json.Field("group", section.group);
      if (section.is_request) json.Field("request", true);
      if (section.is_cgroup) json.Field("cgroup", true);
      json.Objects("metrics", section.metrics,
                   [&](const ComparedMetric& metric) { WriteMetric(json, comparison, metric); });
    });
    json.Objects("fragility", comparison.columns, [&](const ComparedColumn& column) {
      json.Field("name", column.name);
      WriteFragility(json, column.fragility);
    });
    if (!comparison.failures.empty()) {
      json.Objects("failures", comparison.failures, [&](const SchedulerFailure& failure) {
        json.Field("scheduler", failure.scheduler);
        json.Field("message", failure.message);
        if (!failure.column.empty()) json.Field("column", failure.column);
      });
    }
    if (comparison.ranking) WriteRanking(json, *comparison.ranking, comparison.doubts);
    if (comparison.recorded) json.Field("recorded_goal", RecordedGoal(comparison).value);
    if (!comparison.published.figures.empty()) WritePublishedCase(json, comparison.published);
  });
}

}  // namespace plugsched
