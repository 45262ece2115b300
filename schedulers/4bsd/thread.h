// The per-thread state of 4BSD.
#pragma once

#include <cstdint>

#include "plugsched/sdk.h"
#include "schedulers/4bsd/usage.h"
#include "schedulers/freebsd/thread.h"

namespace plugsched::bsd {

class SweepOrder;

struct Thread : freebsd::Thread, sdk::Link<SweepOrder> {
  int64_t usage = 0;         // stat ticks, decayed
  int64_t slice_left = 1;    // stat ticks; a new thread gets only one
  int64_t idle_seconds = 0;  // sweeps in a row that found it inactive
  bool has_run = false;      // since the last sweep
  PercentCpu percent_cpu;

  sdk::Cpu last_cpu = sdk::kNoCpu;
  sdk::Cpu private_queue = sdk::kNoCpu;  // while queued; kNoCpu is the global queue
};

}  // namespace plugsched::bsd
