// The figures of a run's cgroups, under the names of cpu.stat, as a table and as JSON.
#pragma once

#include "framework/model/result.h"
#include "framework/report/json.h"
#include "framework/report/run_text.h"

namespace plugsched {

// Has no rows if the run has no cgroups. Unless `every_cgroup` is set, only the busiest of very
// many cgroups are listed.
RunTable CgroupTableOf(const RunResult& result, bool every_cgroup);

// Writes the keys `cgroups` and `realtime_limit`.
void WriteCgroupsAndLimit(JsonWriter& json, const RunResult& result);

// Whether the run has anything that can throttle a task: a quota, a deadline task or the real-time
// limit.
bool CanThrottle(const RunResult& result);

// Returns the innermost cgroup with a quota that the task is in or beneath, or null.
const CgroupResult* QuotaAbove(const RunResult& result, const TaskResult& task);

}  // namespace plugsched
