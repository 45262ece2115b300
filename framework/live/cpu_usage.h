// Reads how some CPUs have spent their time, with no privilege.
#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

// Running totals at one moment. The difference between two readings shows how much time went to
// neither idling nor the process.
struct CpuUsage {
  Time time{};                   // by MonotonicNow
  std::optional<Duration> idle;  // summed over the CPUs; Linux rounds each CPU's total to 10 ms
  Duration process{};            // the CPU time of all the process's threads
};

// The CPUs go by Linux's numbers.
CpuUsage CpuUsageOf(pid_t process, const std::vector<Cpu>& cpus);

// The calling thread's CPU time. Reading it makes the kernel's scheduler charge the thread.
Duration OwnCpuTime();

}  // namespace plugsched
