// The choice of a CPU for a thread that is being added. Slice ends and preemptions make none.
#pragma once

#include <cstdint>

#include "schedulers/ule/cpus.h"
#include "schedulers/ule/thread.h"

namespace plugsched::ule {

enum class Occasion : uint8_t {
  kAdded,
  kWokenByInterrupt,
  kSwitchingOut  // its home still counts it
};

// `now` is the hz tick.
Cpu ChooseCpu(Cpus& cpus, const Thread& thread, Cpu here, Occasion occasion, int64_t now);

}  // namespace plugsched::ule
