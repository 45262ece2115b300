// What Linux says of the machine that this runs on.
#pragma once

#include "framework/model/kernel_event.h"

namespace plugsched {

TracedMachine ThisMachine();

// Each CPU takes several descriptors. Returns with the limit as high as it may be.
void RaiseDescriptorLimit();

}  // namespace plugsched
