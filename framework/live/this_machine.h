// Queries and limits of the machine that plugsched is running on.
#pragma once

#include "framework/model/kernel_event.h"

namespace plugsched {

// Describes the CPUs, the kernel's version and its tick rate, for the header of a recording.
TracedMachine ThisMachine();

// Raises the limit on open files as far as is allowed, since tracing takes several for each CPU.
void RaiseDescriptorLimit();

}  // namespace plugsched
