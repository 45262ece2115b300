// Writes the timelines of some runs as JSON for the HTML report. The data stays within a few MB,
// however long the runs are.
#pragma once

#include <span>

#include "framework/report/html_page.h"
#include "framework/report/json.h"

namespace plugsched {

void WriteTimelines(JsonWriter& json, std::span<const WatchedRun> runs);

}  // namespace plugsched
