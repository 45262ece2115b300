// Queries and limits of the machine that plugsched is running on.
#pragma once

#include <optional>

#include "framework/model/cgroup.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

// Describes the CPUs, the kernel's version and its tick rate, for the header of a recording.
TracedMachine ThisMachine();

// How much of each CPU the kernel lets real-time tasks take from the others, if it limits them.
std::optional<Bandwidth> RealtimeLimitOfThisMachine();

// Whether the ids of our PID namespace are the kernel's own.
bool InFirstPidNamespace();

// Whether the ids in /proc are those of our PID namespace.
bool ProcShowsOurNamespace();

// Raises the limit on open files as far as is allowed, since tracing takes several for each CPU.
void RaiseDescriptorLimit();

}  // namespace plugsched
