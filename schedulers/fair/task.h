// The per-task state that CFS and EEVDF share.
#pragma once

#include <algorithm>
#include <cstdint>

#include "plugsched/sdk.h"
#include "schedulers/fair/pelt.h"
#include "schedulers/fair/timeline.h"
#include "schedulers/fair/weights.h"

namespace plugsched::fair {

using sdk::Cpu;
using sdk::kNoCpu;

class RunQueue;

enum class Standing : uint8_t {
  kNew,       // has never been on a queue
  kMember,    // running, waiting or delayed
  kAsleep,    // left its queue to sleep
  kInTransit  // left it while runnable, for another CPU or for the real-time class
};

// How often a task wakes a different task from the last, which tells a dispatcher from a partner.
struct Wakees {
  ps_task_id last = PS_NO_TASK;
  int64_t flips = 0;
  int64_t halved_ns = 0;
};

struct Task : sdk::Task, TimelineNode {
  static constexpr int64_t kNever = INT64_MIN;

  bool member() const { return standing == Standing::kMember; }
  int64_t load() const { return averages.load(); }
  int64_t util() const { return std::max(averages.util(), util_estimate); }

  // The queue that holds its share of load, even while it sleeps. cpu() is only where it last ran.
  RunQueue* home = nullptr;
  Weight weight;
  Standing standing = Standing::kNew;
  bool idle_policy = false;
  bool delayed = false;  // asleep but still a member, as EEVDF allows
  bool pinned = false;   // allowed only one CPU

  Averages averages;
  int64_t util_estimate = 0;  // its demand, remembered across sleeps

  int64_t last_ran_ns = kNever;
  int64_t woke_neighbour_ns = kNever;  // when it last woke or forked a task onto its own CPU
  int largest_allowed_capacity = 0;
  Cpu destination = kNoCpu;  // where it is to go as soon as it is off its CPU
  Cpu recent_cpu = kNoCpu;   // a second guess for the idle search

  Wakees wakees;
};

}  // namespace plugsched::fair
