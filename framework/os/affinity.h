// The CPUs on which the operating system lets a thread run.
#pragma once

#include <sys/types.h>

#include <vector>

#include "framework/model/task.h"

namespace plugsched {

// The CPUs are in rising order. Thread 0 is the calling thread.
std::vector<Cpu> AllowedCpus(pid_t thread = 0);

}  // namespace plugsched
