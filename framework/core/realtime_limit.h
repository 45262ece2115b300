// The interface of the two mechanisms that keep real-time tasks from starving all others.
#pragma once

#include <string>
#include <utility>

#include "framework/core/clock.h"
#include "framework/core/cpu_table.h"
#include "framework/core/timer_queue.h"
#include "framework/model/cgroup.h"

namespace plugsched {

// A limit only decides from which CPUs real-time tasks are barred. The real-time class then holds
// back the tasks that last ran there, and the core returns those CPUs to the plugin.
class RealtimeLimit {
 public:
  // The parts of the core that a limit uses. Its timers belong to TimerOwner::kRealtimeLimit.
  struct Context {
    const Clock& clock;
    const CpuTable& cpus;
    TimerQueue& timers;
  };

  RealtimeLimit(Context context, Bandwidth limit, std::string reason)
      : context_(context),
        limit_(limit),
        reason_(std::move(reason)),
        barred_(context.cpus.size()) {}
  RealtimeLimit(const RealtimeLimit&) = delete;
  RealtimeLimit& operator=(const RealtimeLimit&) = delete;
  virtual ~RealtimeLimit() = default;

  // ---- What the classes read ----

  CpuSpan barred() const { return barred_.span(); }
  const std::string& reason() const { return reason_; }  // in the words of a kThrottled event

  // A deadline task may run on the CPU only if its deadline is no later than this.
  virtual Time DeadlineOn(Cpu /*cpu*/) const { return kNever; }

  // ---- What the core reports ----

  // Is called just before a real-time or deadline task starts or stops on the CPU.
  virtual void Charge(Cpu cpu) = 0;
  // Charges every CPU. Returns whether that is needed at the next tick too.
  virtual bool Tick() = 0;
  virtual void OnTimer(const Timer& timer) = 0;
  virtual void OnRealtimeTaskRunnable() {}
  // The plugin's root queue on the CPU has gained its first task, or lost its last.
  virtual void SetOccupied(Cpu /*cpu*/, bool /*occupied*/) {}

  // Is called before each pick. Returns whether the classes must place their tasks again.
  virtual bool Review() { return std::exchange(has_changed_, false); }

 protected:
  Time now() const { return context_.clock.now(); }
  const CpuTable& cpus() const { return context_.cpus; }
  Bandwidth limit() const { return limit_; }

  // Returns the timer's serial number, which is never 0.
  uint64_t SetTimer(Time due, uint64_t key) const {
    return context_.timers.Add(std::max(due, now()), TimerOwner::kRealtimeLimit, key);
  }

  void SetBarred(Cpu cpu, bool barred) {
    has_changed_ = has_changed_ || barred || barred_.Contains(cpu);
    barred_.Assign(cpu, barred);
  }

 private:
  Context context_;
  Bandwidth limit_;
  std::string reason_;
  CpuSet barred_;
  bool has_changed_ = true;  // after a handover, the last limit may have barred other CPUs
};

}  // namespace plugsched
