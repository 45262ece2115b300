// The timelines of some runs, as the page's data. However long the runs, it stays within a few MB.
#pragma once

#include <span>

#include "framework/report/html_page.h"
#include "framework/report/json.h"

namespace plugsched {

void WriteTimelines(JsonWriter& json, std::span<const WatchedRun> runs);

}  // namespace plugsched
