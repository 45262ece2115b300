// The HTML report of one run, as a single file that needs no network. Its scripts are in page/.
#pragma once

#include <optional>
#include <string>

#include "framework/model/result.h"
#include "framework/observe/explanation.h"
#include "framework/observe/timeline.h"

namespace plugsched {

// A run's result, with what the observers recorded for its report.
struct WatchedRun {
  RunResult result;
  Timeline timeline;
  std::optional<Explanation> explanation;
};

// The lines that go under a page's verdict: the fidelity of a replay, and the run's warnings.
std::string PageCaveats(const RunResult& result);

// `command` is the command line that made the report. The page shows it.
std::string RunHtml(const WatchedRun& run, const std::string& command);

}  // namespace plugsched
