// Chooses a CPU for a thread that is being added to a run queue. The end of a slice or a preemption
// does not by itself lead to a new choice.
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
