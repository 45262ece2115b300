// Work stealing: a CPU that has run out of work takes one thread from another CPU.
#pragma once

#include <cstdint>
#include <vector>

#include "schedulers/ule/cpus.h"

namespace plugsched::ule {

class Stealer {
 public:
  explicit Stealer(Cpus& cpus) : cpus_(cpus), activity_(cpus.cpu_count()) {}

  void Start();

  // For every pick, before its choice, with the ps_pick_reason.
  void BeforePick(Cpu cpu, uint32_t reason);

  void Tick(Cpu cpu);

 private:
  // The idle thread tries again whenever the sum of these two counts has changed, which it does
  // for two stat ticks after the last switch. After that the CPU needs no ticks.
  struct Activity {
    int64_t switches = 0;  // in this stat tick
    int64_t earlier_switches = 0;
    bool ticks_when_idle = false;
  };

  void StealWhileSwitching(Cpu thief);
  void StealWhenIdle(Cpu thief);
  void Steal(Cpu thief, Cpu victim);
  void SetIdleTicks(Cpu cpu, bool enabled);

  Cpus& cpus_;
  std::vector<Activity> activity_;
};

}  // namespace plugsched::ule
