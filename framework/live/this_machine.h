// What Linux says of the machine that this runs on.
#pragma once

#include <sys/types.h>

#include <vector>

#include "framework/model/kernel_event.h"

namespace plugsched {

// In rising order; for 0, those of this thread.
std::vector<Cpu> AllowedCpus(pid_t thread = 0);

TracedMachine ThisMachine();

// Each CPU takes several descriptors. Returns with the limit as high as it may be.
void RaiseDescriptorLimit();

}  // namespace plugsched
