// Work stealing: a CPU that has run out of work takes one thread from another CPU.
#pragma once

#include <vector>

#include "schedulers/ule/cpus.h"
#include "schedulers/ule/idle_thread.h"

namespace plugsched::ule {

class Stealer {
 public:
  explicit Stealer(Cpus& cpus) : cpus_(cpus), idle_threads_(cpus.cpu_count()) {}

  // For every pick, before its choice, with the ps_pick_reason.
  void BeforePick(Cpu cpu, uint32_t reason) {
    const bool was_idle = reason == PS_PICK_SOFT && cpus_.IsIdle(cpu);
    idle_threads_[cpu].IdleUntil(cpus_.ticks());
    // Neither an exit nor a switch away from the idle thread is counted.
    if (!was_idle && reason != PS_PICK_EXITED) idle_threads_[cpu].CountSwitch();
    if (cpus_.Load(cpu) == 0) LookForWork(cpu, reason, was_idle);
  }

  // For the stat tick of a busy CPU, after its running thread has been charged. Idle CPUs get no
  // tick events, so a CPU that has a thread to spare wakes the idle CPUs that try at this tick.
  void Tick(Cpu cpu, const Thread* running);

  // For a timer or a device that has woken a thread from this CPU.
  void AfterInterrupt(Cpu cpu) {
    if (cpus_.IsPickPending(cpu) || !cpus_.IsIdle(cpu)) return;
    idle_threads_[cpu].IdleUntil(cpus_.ticks());
    if (idle_threads_[cpu].Resume() && cpus_.AnyQueued()) cpus_.Reschedule(cpu);
  }

 private:
  void LookForWork(Cpu cpu, uint32_t reason, bool was_idle);
  void WakeThieves(Cpu victim, const Thread* running);
  void StealWhileSwitching(Cpu thief);
  void StealWhenIdle(Cpu thief);
  void Steal(Cpu thief, Cpu victim);

  Cpus& cpus_;
  std::vector<IdleThread> idle_threads_;
};

}  // namespace plugsched::ule
