// A report as one HTML file that needs no network. The sources of the page are in page/.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/model/comparison.h"
#include "framework/model/explanation.h"
#include "framework/model/matrix.h"
#include "framework/model/timeline.h"

namespace plugsched {

struct WatchedRun {
  RunResult result;
  Timeline timeline;
  std::optional<Explanation> explanation;
};

// `command` is the one that made the report.
std::string RunHtml(const WatchedRun& run, const std::string& command);
std::string ComparisonHtml(const Comparison& comparison, const std::vector<WatchedRun>& runs,
                           const std::string& command);
std::string MatrixHtml(const Matrix& matrix, const std::string& command);

}  // namespace plugsched
