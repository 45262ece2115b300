// Writes a sweep for other programs to read.
#pragma once

#include <string>

#include "framework/study/sweep/sweep_result.h"

namespace plugsched {

// Gives a row for each run or, if the sweep kept them, for each group and kind of request in a run.
std::string SweepCsv(const Sweep& sweep);

std::string SweepJson(const Sweep& sweep);

}  // namespace plugsched
