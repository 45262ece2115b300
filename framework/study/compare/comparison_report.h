// A comparison of schedulers, for a person and for programs.
#pragma once

#include <cstddef>
#include <string>

#include "framework/report/table.h"
#include "framework/study/compare/comparison.h"

namespace plugsched {

std::string ComparisonText(const Comparison& comparison, size_t width = kDefaultWidth);
std::string ComparisonMarkdown(const Comparison& comparison);
std::string ComparisonJson(const Comparison& comparison);

// Their parts.
std::string ComparisonHeading(const Comparison& comparison);
std::string ComparisonVerdict(const Comparison& comparison);
std::vector<Row> ComparisonRows(const Comparison& comparison);
std::string ComparisonLegend(const Comparison& comparison);

// The first of each kind that each scheduler gave.
std::vector<std::string> ComparisonFindings(const Comparison& comparison);

}  // namespace plugsched
