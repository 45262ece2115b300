// Writes a comparison of schedulers as text, Markdown, CSV or JSON.
#pragma once

#include <cstddef>
#include <string>

#include "framework/report/table.h"
#include "framework/study/compare/comparison.h"
#include "framework/study/compare/comparison_verdict.h"

namespace plugsched {

std::string ComparisonText(const Comparison& comparison, size_t width = kDefaultWidth);
std::string ComparisonMarkdown(const Comparison& comparison);
std::string ComparisonCsv(const Comparison& comparison);
std::string ComparisonJson(const Comparison& comparison);

// These are the parts of those reports, which the HTML page uses too.
std::string ComparisonTitle(const Comparison& comparison);
std::string ComparisonHeading(const Comparison& comparison);
std::vector<Row> ComparisonRows(const Comparison& comparison);
std::string ComparisonLegend(const Comparison& comparison);
std::vector<Row> BestAndWorstRows(const Comparison& comparison);
const std::optional<Fidelity>& FidelityOf(const Comparison& comparison);

// Gives the table of the comparison's ranking.
std::vector<Row> RankedColumnRows(const Comparison& comparison, const Ranking& ranking);

// Gives the runs that JSON and CSV list: those that the user asked for, by column and then by
// seed. With a goal, the runs that were added for its ranking follow them. The recording comes
// last.
std::vector<RunResult> ReportedRuns(const Comparison& comparison);

// Gives, for each column, its first finding of each kind.
std::vector<std::string> ComparisonFindings(const Comparison& comparison);

}  // namespace plugsched
