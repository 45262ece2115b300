// The per-thread state of ULE.
#pragma once

#include <cstdint>
#include <optional>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/thread.h"
#include "schedulers/ule/formulas.h"

namespace plugsched::ule {

enum class Lane : uint8_t { kFast, kRing, kIdle };

struct Thread : freebsd::Thread {
  History history;
  UsageWindow window;
  int64_t slice_used = 0;  // stat ticks

  int64_t slept_at = 0;            // hz tick
  std::optional<int64_t> left_at;  // the hz tick at which it last left a CPU; none if cold

  sdk::Cpu home = 0;           // whose load counts it while it is runnable
  Lane lane = Lane::kFast;     // which of that CPU's queues holds it
  bool chooses_again = false;  // the balancer wants it placed afresh at its next switch
};

}  // namespace plugsched::ule
