// The HTML report of a sweep.
#pragma once

#include <string>

#include "framework/study/sweep/sweep_result.h"

namespace plugsched {

// `command` is the command line that made the report.
std::string SweepHtml(const Sweep& sweep, const std::string& command);

}  // namespace plugsched
