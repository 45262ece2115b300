// The HTML report of a comparison.
#pragma once

#include <string>
#include <vector>

#include "framework/report/html_page.h"
#include "framework/study/compare/comparison.h"

namespace plugsched {

// `command` is the command line that made the report.
std::string ComparisonHtml(const Comparison& comparison, const std::vector<WatchedRun>& runs,
                           const std::string& command);

}  // namespace plugsched
