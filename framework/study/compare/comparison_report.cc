#include "framework/study/compare/comparison_report.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"
#include "framework/study/compare/published_case_report.h"
#include "framework/study/ranking_report.h"
#include "framework/study/verdict.h"

namespace plugsched {
namespace {

constexpr std::string_view kMarks = " *?!";  // in the order of Mark

Row MetricRow(const std::string& label, const ComparedMetric& metric, bool with_spread) {
  const Unit unit = metric.goal.unit();
  Row row{label + (metric.could_be_chance ? " ~" : "")};
  for (const auto& [value, at_least, mark] : metric.values) {
    std::string cell =
        FormatMeasurement({value ? std::optional(value->mean) : std::nullopt, at_least}, unit);
    if (value && with_spread) cell += " \u00b1 " + FormatValue(value->deviation, unit);
    row.push_back(cell + kMarks[static_cast<size_t>(mark)]);
  }
  return row;
}

std::string LabelOf(const ComparedMetric& metric) {
  return std::string(InfoOf(metric.goal.metric()).label);
}

std::string TitleOf(const ComparedTasks& section) {
  if (!section.group) return "whole run";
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
  const auto shaken =
      std::ranges::find_if(runs, [](const RunResult& run) { return run.shake > 0; });
  if (shaken == runs.end()) return text;
  return absl::StrCat(text, "The work is not random, so from seed ", shaken->seed,
                      " each burst is changed by up to ", 100 * shaken->shake, "%.\n");
}

// A scheduler can do well for some tasks by starving others, so the verdict mentions that.
std::string StarvationCaveat(const Comparison& comparison, const Ranking& ranking) {
  if (!ranking.HasRealDifference() || ranking.goal.better == Better::kNeither) return "";
  const auto starves = [](const RunResult& run) {
    return std::ranges::count(run.findings, "starvation", &Finding::kind) > 0;
  };
  std::vector<std::string> names;
  for (size_t i = 0; i < comparison.schedulers.size(); ++i) {
    const std::string& name = comparison.schedulers[i];
    if (ranking.PlacingOf(name).standing <= Standing::kSame &&
        std::ranges::any_of(comparison.runs[i], starves))
      names.push_back(name);
  }
  return names.empty() ? ""
                       : absl::StrCat(" Note that a task starves under ",
                                      absl::StrJoin(names, ", "), "; see the findings.");
}

std::string RankingNotes(const Ranking& ranking) {
  return RankingLegend(ranking) + RankingAdvice(ranking);
}

std::string Findings(const Comparison& comparison, size_t width) {
  std::string text;
  for (const std::string& finding : ComparisonFindings(comparison))
    text += Wrapped("- ", finding, width);
  return text.empty() ? "" : "\nFindings\n" + text;
}

void WriteMetric(JsonWriter& json, const Comparison& comparison, const ComparedMetric& metric) {
  json.Field("metric", InfoOf(metric.goal.metric()).name);
  json.Field("within_spread", metric.could_be_chance);
  json.Key("schedulers").Object([&] {
    for (size_t i = 0; i < metric.values.size(); ++i) {
      const ComparedValue& cell = metric.values[i];
      if (!cell.value) continue;
      const Spread spread = *cell.value;
      json.Key(comparison.schedulers[i]).Object([&] {
        json.Field("mean", spread.mean);
        json.Field("deviation", spread.deviation);
        json.Field("at_least", cell.at_least);
        json.Field("best", cell.mark == Mark::kBest);
        json.Field("worst", cell.mark == Mark::kWorst);
      });
    }
  });
}

}  // namespace

std::string ComparisonHeading(const Comparison& comparison) {
  const RunResult& first = comparison.first_run();
  std::string text = absl::StrCat(Printable(first.WorkloadName()), ": ", Counted(first.cpus, "CPU"),
                                  ", ", RunsUsed(comparison));
  for (const std::vector<RunResult>& runs : comparison.runs) {
    const std::string tuned = SchedulerWithSettings(runs.front());
    if (tuned != runs.front().scheduler) absl::StrAppend(&text, "with ", tuned, "\n");
  }
  for (const SchedulerFailure& failure : comparison.failures) {
    if (!failure.scheduler) {
      text += "A run for the published figures failed; see the error.\n";
      continue;
    }
    const bool has_column = std::ranges::count(comparison.schedulers, *failure.scheduler) > 0;
    absl::StrAppend(&text, Printable(*failure.scheduler),
                    has_column ? " failed in a further run" : " failed, and is left out",
                    "; see the error.\n");
  }
  return text;
}

std::vector<Row> ComparisonRows(const Comparison& comparison) {
  std::vector<Row> rows{{""}};
  for (const std::string& name : comparison.schedulers) rows.front().push_back(name + " ");
  const bool with_spread = comparison.seeds_asked_for > 1 && !comparison.has_goal;
  if (const std::optional<ComparedMetric>& headline = comparison.headline)
    rows.push_back(MetricRow(headline->goal.Label(), *headline, with_spread));
  for (const ComparedTasks& section : comparison.sections) {
    if (!section.is_shown || section.metrics.empty()) continue;
    const bool one_line = section.metrics.size() == 1;
    if (!one_line) rows.push_back({TitleOf(section)});
    for (const ComparedMetric& metric : section.metrics)
      rows.push_back(MetricRow((one_line ? TitleOf(section) + ": " : "  ") + LabelOf(metric),
                               metric, with_spread));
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
  if (comparison.schedulers.size() > 1 && comparison.seeds() > 1) {
    text +=
        "* best in its row, or tied   ? may be worse   ! worst\n"
        "~ the differences in this row could be chance, or are too small to matter\n";
  }
  const auto has_bound = [](const ComparedMetric& row) {
    return std::ranges::any_of(row.values, &ComparedValue::at_least);
  };
  if ((comparison.headline && has_bound(*comparison.headline)) ||
      std::ranges::any_of(comparison.sections, [&](const ComparedTasks& section) {
        return section.is_shown && std::ranges::any_of(section.metrics, has_bound);
      }))
    text += kAtLeastNote;
  return comparison.ranking ? text + RankingAdvice(*comparison.ranking) : text;
}

std::string ComparisonVerdict(const Comparison& comparison) {
  if (!comparison.ranking) return RunVerdict(comparison.first_run());
  return RankingVerdict(*comparison.ranking) + StarvationCaveat(comparison, *comparison.ranking);
}

std::vector<std::string> ComparisonFindings(const Comparison& comparison) {
  std::vector<std::string> texts;
  for (const std::vector<RunResult>& runs : comparison.runs) {
    std::set<std::string> kinds;
    for (const RunResult& run : runs) {
      for (const Finding& finding : run.findings) {
        if (!kinds.insert(finding.kind).second) continue;
        const std::string seed = runs.size() > 1 ? absl::StrCat(", seed ", run.seed) : "";
        texts.push_back(absl::StrCat(run.Name(), seed, run.shake > 0 ? " with changed bursts" : "",
                                     ": ", FindingText(finding)));
      }
    }
  }
  return texts;
}

std::vector<RunResult> ReportedRuns(const Comparison& comparison) {
  std::vector<RunResult> reported;
  for (const std::vector<RunResult>& runs : comparison.runs)
    reported.insert(reported.end(), runs.begin(), runs.begin() + comparison.seeds_asked_for);
  if (!comparison.has_goal) return reported;
  for (const std::vector<RunResult>& runs : comparison.runs)
    reported.insert(reported.end(), runs.begin() + comparison.seeds_asked_for, runs.end());
  return reported;
}

std::string ComparisonText(const Comparison& comparison, size_t width) {
  const PublishedCase& published = comparison.published;
  const std::string top =
      ComparisonHeading(comparison) + FidelityText(comparison.first_run().fidelity, width);
  if (const std::optional<Ranking>& ranking = comparison.ranking; ranking && comparison.has_goal) {
    return absl::StrCat(top, "\n", Wrapped("", ComparisonVerdict(comparison), width), "\n",
                        Columns(RankingRows(*ranking, "scheduler"), kRankingAlignment), "\n",
                        RankingNotes(*ranking), Findings(comparison, width));
  }
  return absl::StrCat(top, "\n", Wrapped("", ComparisonVerdict(comparison), width), "\n",
                      ColumnsWithin(width, ComparisonRows(comparison), "<>"), "\n",
                      ComparisonLegend(comparison), Findings(comparison, width),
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
      ComparisonHeading(comparison) + FidelityText(comparison.first_run().fidelity, kUnwrapped);
  if (const std::optional<Ranking>& ranking = comparison.ranking; ranking && comparison.has_goal) {
    return absl::StrCat(paragraphs(top + ComparisonVerdict(comparison)),
                        MarkdownTable(RankingRows(*ranking, "scheduler"), kRankingAlignment), "\n",
                        paragraphs(RankingNotes(*ranking) + Findings(comparison, kUnwrapped)));
  }
  return absl::StrCat(paragraphs(top + ComparisonVerdict(comparison)),
                      MarkdownTable(ComparisonRows(comparison), "<>"), "\n",
                      paragraphs(ComparisonLegend(comparison) + Findings(comparison, kUnwrapped)),
                      published.figures.empty() ? "" : PublishedCaseMarkdown(published));
}

std::string ComparisonJson(const Comparison& comparison) {
  return JsonWriter::Document([&](JsonWriter& json) {
    json.Field("verdict", ComparisonVerdict(comparison));
    json.Objects("runs", ReportedRuns(comparison), [&](const RunResult& run) {
      json.Field("format_version", kFormatVersion);
      WriteRun(json, run);
    });
    json.Objects("summary", comparison.sections, [&](const ComparedTasks& section) {
      json.Field("group", section.group);
      json.Objects("metrics", section.metrics,
                   [&](const ComparedMetric& metric) { WriteMetric(json, comparison, metric); });
    });
    if (!comparison.failures.empty()) {
      json.Objects("failures", comparison.failures, [&](const SchedulerFailure& failure) {
        json.Field("scheduler", failure.scheduler);
        json.Field("message", failure.message);
      });
    }
    if (comparison.ranking) WriteRanking(json, *comparison.ranking);
    if (!comparison.published.figures.empty()) WritePublishedCase(json, comparison.published);
  });
}

}  // namespace plugsched
