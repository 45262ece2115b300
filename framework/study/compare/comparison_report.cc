#include "framework/study/compare/comparison_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"
#include "framework/study/compare/published_case_report.h"
#include "framework/study/ranking_report.h"

namespace plugsched {
namespace {

constexpr size_t kMaxGroupsCompared = 40;
constexpr size_t kMaxTracedGroups = 6;

Row MetricRow(const std::string& label, const ComparedMetric& metric, bool with_spread) {
  const Unit unit = InfoOf(metric.metric).unit;
  Row row{label + (metric.within_spread ? " ~" : "")};
  for (size_t i = 0; i < metric.values.size(); ++i) {
    const std::optional<Spread>& value = metric.values[i];
    std::string cell = FormatValue(value ? std::optional(value->mean) : std::nullopt, unit);
    if (value && with_spread) cell += " \u00b1 " + FormatValue(value->deviation, unit);
    row.push_back(cell + (metric.best[i] ? "*" : " "));
  }
  return row;
}

// A trace may have hundreds of groups, so only groups with at least this much CPU time get rows.
double ThresholdForRows(const Comparison& comparison) {
  std::vector<double> cpu_times;
  for (const ComparedTasks& section : comparison.sections) {
    if (section.group) cpu_times.push_back(section.cpu_time);
  }
  return BusiestThreshold(cpu_times,
                          comparison.runs.front().fidelity ? kMaxTracedGroups : kMaxGroupsCompared);
}

// If the workload ends by itself, the scheduler that finishes first wins.
std::string Winner(const Comparison& comparison, const ComparedMetric& real) {
  std::vector<double> means;
  std::vector<std::string> winners;
  for (size_t i = 0; i < real.values.size(); ++i) {
    means.push_back(real.values[i].value_or(Spread()).mean);
    if (real.best[i]) winners.push_back(comparison.schedulers[i]);
  }
  if (real.within_spread)
    return "The differences in finishing time are within the spread over seeds.";
  if (winners.empty()) return "All finish at the same time.";
  const auto [least, most] = std::ranges::minmax_element(means);
  return absl::StrCat(absl::StrJoin(winners, ", "), winners.size() == 1 ? " finishes" : " finish",
                      " first, in ", FormatValue(*least, Unit::kTime), "; ",
                      comparison.schedulers[most - means.begin()], " takes ",
                      FormatValue(100 * (*most / *least - 1), Unit::kPercent), " longer.");
}

// If the workload has a fixed duration, the verdict gives the extremes of a metric that users
// notice.
std::string Extremes(const Comparison& comparison, const ComparedMetric& metric) {
  const MetricInfo& info = InfoOf(metric.metric);
  std::vector<std::pair<double, std::string>> values;
  for (size_t i = 0; i < metric.values.size(); ++i) {
    if (const std::optional<Spread>& value = metric.values[i])
      values.emplace_back(value->mean, comparison.schedulers[i]);
  }
  const auto [least, most] = std::ranges::minmax(values);
  if (least.first == most.first)
    return absl::StrCat("The ", std::string(info.label), " is ",
                        FormatValue(least.first, info.unit), " under all.");
  return absl::StrCat("The ", std::string(info.label), " is least under ", least.second, ", at ",
                      FormatValue(least.first, info.unit), ", and most under ", most.second,
                      ", at ", FormatValue(most.first, info.unit), ".");
}

std::string Findings(const Comparison& comparison, size_t width) {
  std::string text;
  for (const std::string& finding : ComparisonFindings(comparison))
    text += Wrapped("- ", finding, width);
  return text.empty() ? "" : "\nFindings\n" + text;
}

void WriteMetric(JsonWriter& json, const Comparison& comparison, const ComparedMetric& metric) {
  json.Field("metric", InfoOf(metric.metric).name);
  json.Field("within_spread", metric.within_spread);
  json.Key("schedulers").Object([&] {
    for (size_t i = 0; i < metric.values.size(); ++i) {
      const std::optional<Spread>& value = metric.values[i];
      if (!value) continue;
      json.Key(comparison.schedulers[i]).Object([&] {
        json.Field("mean", value->mean);
        json.Field("deviation", value->deviation);
        json.Field("best", static_cast<bool>(metric.best[i]));
      });
    }
  });
}

}  // namespace

std::string ComparisonHeading(const Comparison& comparison) {
  const RunResult& first = comparison.runs.front();
  std::string text =
      absl::StrCat(Printable(first.WorkloadName()), ": ", Counted(first.cpus, "CPU"), ", ");
  if (comparison.seeds == 1) {
    absl::StrAppend(&text, "seed ", first.seed, "\n");
  } else {
    absl::StrAppend(&text, "mean \u00b1 standard deviation over seeds ", first.seed, " to ",
                    first.seed + comparison.seeds - 1, "\n");
  }
  for (size_t run = 0; run < comparison.runs.size(); run += comparison.seeds) {
    const std::string tuned = SchedulerWithSettings(comparison.runs[run]);
    if (tuned != comparison.runs[run].scheduler) absl::StrAppend(&text, "with ", tuned, "\n");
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
  const double threshold = ThresholdForRows(comparison);
  for (const ComparedTasks& section : comparison.sections) {
    if (section.group && section.cpu_time < threshold) continue;
    std::string title = section.group.value_or("whole run");
    if (section.group && section.count > 1) absl::StrAppend(&title, " x", section.count);
    const bool one_line = section.metrics.size() == 1;
    if (!one_line) rows.push_back({title});
    for (const ComparedMetric& metric : section.metrics) {
      const std::string label(InfoOf(metric.metric).label);
      rows.push_back(
          MetricRow((one_line ? title + ": " : "  ") + label, metric, comparison.seeds > 1));
    }
  }
  return rows;
}

std::string ComparisonLegend(const Comparison& comparison) {
  const std::string cut = ThresholdForRows(comparison) > 0
                              ? "Only the busiest tasks are shown; --format json has all.\n"
                              : "";
  if (comparison.schedulers.size() == 1) return cut;
  if (comparison.seeds == 1) {
    return absl::StrCat(cut, "* best in its row. ",
                        comparison.runs.front().fidelity ? "--goal finish" : "--seeds 20",
                        " shows how much is chance.\n");
  }
  return cut +
         "* best in its row, or within the spread of the best\n"
         "~ no real difference: it is within the spread over seeds\n";
}

std::string ComparisonVerdict(const Comparison& comparison) {
  if (comparison.ranking) return RankingVerdict(*comparison.ranking);
  if (comparison.schedulers.size() == 1) return RunVerdict(comparison.runs.front());
  if (std::ranges::any_of(comparison.runs, &RunResult::cut_short))
    return "Some runs were cut short; see the findings.";
  const std::vector<ComparedMetric>& metrics = comparison.sections.front().metrics;
  for (const Metric wanted : {Metric::kReal, Metric::kLatencyP99, Metric::kLongestWait}) {
    const auto metric = std::ranges::find(metrics, wanted, &ComparedMetric::metric);
    if (metric != metrics.end())
      return (wanted == Metric::kReal ? Winner : Extremes)(comparison, *metric);
  }
  return "No task ran.";
}

std::vector<std::string> ComparisonFindings(const Comparison& comparison) {
  std::vector<std::string> texts;
  std::vector<std::string> kinds;
  for (size_t index = 0; index < comparison.runs.size(); ++index) {
    const RunResult& run = comparison.runs[index];
    if (index % comparison.seeds == 0) kinds.clear();
    for (const Finding& finding : run.findings) {
      if (std::ranges::count(kinds, finding.kind) > 0) continue;
      kinds.push_back(finding.kind);
      const std::string seed = comparison.seeds > 1 ? absl::StrCat(", seed ", run.seed) : "";
      texts.push_back(absl::StrCat(run.scheduler, seed, ": ", FindingText(finding)));
    }
  }
  return texts;
}

std::string ComparisonText(const Comparison& comparison, size_t width) {
  const PublishedCase& published = comparison.published;
  const std::string top =
      ComparisonHeading(comparison) + FidelityText(comparison.runs.front().fidelity, width);
  if (const std::optional<Ranking>& ranking = comparison.ranking) {
    return absl::StrCat(top, "\n", Wrapped("", RankingVerdict(*ranking), width), "\n",
                        Columns(RankingRows(*ranking, "scheduler"), "<<>"), "\n",
                        RankingLegend(*ranking), Findings(comparison, width));
  }
  return absl::StrCat(top, Wrapped("", ComparisonVerdict(comparison), width), "\n",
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
      ComparisonHeading(comparison) + FidelityText(comparison.runs.front().fidelity, kUnwrapped);
  if (const std::optional<Ranking>& ranking = comparison.ranking) {
    return absl::StrCat(paragraphs(top + RankingVerdict(*ranking)),
                        MarkdownTable(RankingRows(*ranking, "scheduler"), "<<>"), "\n",
                        paragraphs(RankingLegend(*ranking) + Findings(comparison, kUnwrapped)));
  }
  return absl::StrCat(paragraphs(top + ComparisonVerdict(comparison)),
                      MarkdownTable(ComparisonRows(comparison), "<>"), "\n",
                      paragraphs(ComparisonLegend(comparison) + Findings(comparison, kUnwrapped)),
                      published.figures.empty() ? "" : PublishedCaseMarkdown(published));
}

std::string ComparisonJson(const Comparison& comparison) {
  return JsonWriter::Document([&](JsonWriter& json) {
    json.Objects("runs", comparison.runs, [&](const RunResult& run) {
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
