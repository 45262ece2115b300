// Works out what the threads that already existed were doing when a recording began. No event says
// so, but each thread's first event implies it.
#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/live/perf/cpu_logs.h"
#include "framework/live/perf/task_watcher.h"

namespace plugsched {

struct OpeningState {
  // The kernel's id of each thread that ran, by its id in our PID namespace.
  absl::flat_hash_map<Tid, Tid> kernel_ids;
  // Context switches at the start, which take no time, and which leave each CPU with the threads
  // that it had running and waiting.
  std::vector<KernelEvent> switches;
};

OpeningState OpeningStateOf(const CpuLogs& logs, const SchedEvents& events,
                            const std::vector<ExistingThread>& existing, Time start, Time end);

// A context switch that leaves `from` runnable.
KernelEvent Preemption(Time time, Cpu cpu, const TracedTask& from, const TracedTask& to);

TracedTask IdleTask(Cpu cpu);

}  // namespace plugsched
