// A report as one HTML file that needs no network. The sources of the page are in page/.
#pragma once

#include <optional>
#include <string>

#include "framework/model/result.h"
#include "framework/observe/explanation.h"
#include "framework/observe/timeline.h"

namespace plugsched {

struct WatchedRun {
  RunResult result;
  Timeline timeline;
  std::optional<Explanation> explanation;
};

// The lines that go under a page's verdict: the fidelity of a replay, and the run's warnings.
std::string PageCaveats(const RunResult& result);

// `command` is the one that made the report.
std::string RunHtml(const WatchedRun& run, const std::string& command);

}  // namespace plugsched
