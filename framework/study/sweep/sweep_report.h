// Writes a sweep for people to read: as text, as Markdown, or as the tables of a page.
#pragma once

#include <string>

#include "framework/report/html_frame.h"
#include "framework/study/sweep/sweep_result.h"

namespace plugsched {

// Says whether the winner in one condition held up, and then gives the verdict of the fresh runs.
std::string SweepConclusion(const Sweep& sweep, const SweepVerdict& verdict);

// Gives the heading, and the rankings if the sweep has a goal.
std::string SweepSummary(const Sweep& sweep, size_t width);

// Gives the summary, followed by the runs if they are few or there is no goal.
std::string SweepText(const Sweep& sweep, size_t width);

std::string SweepMarkdown(const Sweep& sweep);

// Gives the verdict and the tables for the HTML page.
PageFrame SweepFrame(const Sweep& sweep);

}  // namespace plugsched
