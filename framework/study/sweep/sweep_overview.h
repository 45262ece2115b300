// Sums up a sweep that ranks its settings in several conditions.
#pragma once

#include <optional>
#include <string>

#include "framework/report/html_frame.h"
#include "framework/study/sweep/sweep_result.h"

namespace plugsched {

// Whether the sweep varies only the conditions, so that there is no setting to rank against
// another.
bool HasNothingToRank(const Sweep& sweep);

// Says in which conditions each setting is the confirmed winner, and in which none is.
std::string OverviewSentences(const Sweep& sweep);

// Gives the goal's mean, with a row for each condition and a column for each setting. Gives nothing
// if the sweep has one condition, no goal, or too many settings to put side by side.
std::optional<PageTable> OverviewTable(const Sweep& sweep);

}  // namespace plugsched
