// Writes a comparison of schedulers as text, Markdown or JSON.
#pragma once

#include <cstddef>
#include <string>

#include "framework/report/table.h"
#include "framework/study/compare/comparison.h"

namespace plugsched {

std::string ComparisonText(const Comparison& comparison, size_t width = kDefaultWidth);
std::string ComparisonMarkdown(const Comparison& comparison);
std::string ComparisonJson(const Comparison& comparison);

// These are the parts of those reports, which the HTML page uses too.
std::string ComparisonHeading(const Comparison& comparison);
std::string ComparisonVerdict(const Comparison& comparison);
std::vector<Row> ComparisonRows(const Comparison& comparison);
std::string ComparisonLegend(const Comparison& comparison);
std::vector<Row> BestAndWorstRows(const Comparison& comparison);

// Gives the runs that JSON and CSV list: those that the user asked for, by scheduler and then by
// seed. With a goal, the runs that were added for its ranking follow them.
std::vector<RunResult> ReportedRuns(const Comparison& comparison);

// Gives, for each scheduler, its first finding of each kind.
std::vector<std::string> ComparisonFindings(const Comparison& comparison);

}  // namespace plugsched
