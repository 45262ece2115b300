// Says which tasks a hunt may present as victims. A task is no victim of the scheduler if the
// workload itself asks for it to get little: through its policy, its nice value, its cgroup's
// weight or a quota.
#pragma once

#include <cstdint>

#include "framework/core/plugin.h"
#include "framework/model/result.h"

namespace plugsched {

// Which of a hunt's two schedulers honour the weights of cgroups.
enum class CgroupWeights : uint8_t { kIgnoredByBoth, kHonouredByOne, kHonouredByBoth };

CgroupWeights CgroupWeightsUnder(const Plugin& tested, const Plugin& reference);

// Whether tasks of different cgroups may have competed for a CPU.
bool SpansCgroups(const RunResult& run);

// Whether the task's cgroup, or an ancestor, is idle.
bool IsInIdleCgroup(const RunResult& run, const TaskResult& task);

// Whether the task lived for too short a time for its share to mean anything.
bool IsShortLived(const RunResult& run, const TaskResult& task);

// The per cent of a CPU that the task would get by weight, if every task were always runnable.
double ShareByWeight(const RunResult& run, const TaskResult& task, CgroupWeights weights);

// The sum of the deadline tasks' runtimes. Any scheduler may have to keep a task waiting that long.
Duration ReservedRuntime(const RunResult& run);

}  // namespace plugsched
