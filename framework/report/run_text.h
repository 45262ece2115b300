// One run as a table for a person, in the terms of top and time.
#pragma once

#include <cstddef>
#include <string>

#include "framework/model/result.h"
#include "framework/report/table.h"

namespace plugsched {

// Unless `every_task` is set, a large group of like tasks gets one row.
std::string RunText(const RunResult& result, bool every_task = false, size_t width = kDefaultWidth);

// Its parts. The heading is the summary's first line.
struct RunTable {
  std::vector<Row> rows;
  std::string note;
};
RunTable TableOf(const RunResult& result, bool every_task);
std::string RunHeading(const RunResult& result);
std::string RunSummary(const RunResult& result);

// The run in one sentence.
std::string RunVerdict(const RunResult& result);

// "ule (slice=25)".
std::string SchedulerWithSettings(const RunResult& result);

// "starvation at 2.5s: ...", without a line end.
std::string FindingText(const Finding& finding);

// The least CPU time that puts a group among the `most` busiest of these.
double BusiestThreshold(std::vector<double> cpu_times, size_t most);

}  // namespace plugsched
