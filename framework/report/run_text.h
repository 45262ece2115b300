// What `plugsched run` prints for a person to read. The columns follow the commands top and time.
#pragma once

#include <cstddef>
#include <string>

#include "framework/model/result.h"
#include "framework/report/table.h"

namespace plugsched {

inline constexpr const char* kAtLeastNote =
    "\u2265 at least: it counts a wait or a task that had not finished when the run ended.\n";

inline constexpr const char* kCgroupThrottledNote =
    "A cgroup's throttled time adds up over the CPUs, as in cpu.stat, so it can exceed the "
    "elapsed time.\n";

// Returns the whole report. Unless `every_task` is set, a large group of tasks is folded into a
// row.
std::string RunText(const RunResult& result, bool every_task = false, size_t width = kDefaultWidth);

// The parts of RunText, which other reports reuse. RunHeading is the first line of RunSummary.
struct RunTable {
  std::vector<Row> rows;
  std::string note;
};
RunTable TableOf(const RunResult& result, bool every_task);
RunTable ResponseTableOf(const RunResult& result);  // has no rows if none were measured
std::string RunHeading(const RunResult& result);
std::string RunSummary(const RunResult& result);

// Returns the parameters, the warm-up and the real-time limit, as in ", gap=500us, warm-up 1s".
std::string ConditionsText(const RunResult& result);

// Returns "Under ule" or "In the recording", to begin a sentence.
std::string UnderText(const RunResult& result);

// Sums up the run in a sentence or two, for the top of an HTML report.
std::string RunVerdict(const RunResult& result);

// Returns the scheduler and the tunables that the user set, such as "ule (slice=25)".
std::string SchedulerWithSettings(const RunResult& result);

// Returns a line such as "starvation at 2.5s: ...", without a newline.
std::string FindingText(const Finding& finding);

// Returns the CPU time that a group needs to be among the `count` busiest in `cpu_times`.
double BusiestThreshold(std::vector<double> cpu_times, size_t count);

}  // namespace plugsched
