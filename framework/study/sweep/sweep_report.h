// Writes a sweep as text, Markdown, CSV or JSON.
#pragma once

#include <string>

#include "framework/report/html_frame.h"
#include "framework/study/sweep/sweep_result.h"

namespace plugsched {

// Gives the heading, and the rankings if the sweep has a goal.
std::string SweepSummary(const Sweep& sweep, size_t width);

// Gives the summary, followed by the runs if they are few or there is no goal.
std::string SweepText(const Sweep& sweep, size_t width);

std::string SweepMarkdown(const Sweep& sweep);
std::string SweepCsv(const Sweep& sweep);
std::string SweepJson(const Sweep& sweep);

// Gives the verdict and the tables for the HTML page.
PageFrame SweepFrame(const Sweep& sweep);

}  // namespace plugsched
