// The rule for when a CPU's idle thread tries to steal. It tries whenever it runs and finds that
// the CPU's count of recent context switches differs from the count that it last saw.
#pragma once

#include <cstdint>
#include <utility>

namespace plugsched::ule {

class IdleThread {
 public:
  void CountSwitch() { ++switches_; }

  // Accounts for a stat tick that found the CPU busy.
  void BusyTick(int64_t tick, int load) {
    IdleUntil(tick - 1);
    earlier_switches_ = std::exchange(switches_, load);
    tick_ = tick;
  }

  // Catches up with the stat ticks that the CPU has spent idle, so that an idle CPU needs no tick
  // events. Returns whether the idle thread tried to steal after the last of those ticks.
  bool IdleUntil(int64_t tick) {
    if (tick <= tick_) return tried_at_tick_;
    const int64_t whole_cycles = (tick - tick_) / kCycleTicks;
    if (whole_cycles > 1) tick_ += (whole_cycles - 1) * kCycleTicks;
    for (; tick_ < tick; ++tick_) {
      earlier_switches_ = std::exchange(switches_, 0);
      tried_at_tick_ = Resume();
    }
    return tried_at_tick_;
  }

  // Runs the idle thread, after an interrupt or because the CPU has run out of work. Returns
  // whether it tries to steal.
  bool Resume() {
    const bool was_halted = std::exchange(halted_, true);
    const int64_t count = switches_ + earlier_switches_;
    if (std::exchange(count_seen_, count) != count) return true;
    // An interrupt that changed nothing is counted as a switch. Later ticks shift that switch out
    // of the count again, which is why the idle thread never stops trying.
    if (was_halted) {
      ++switches_;
      ++count_seen_;
    }
    return false;
  }

  // After a steal the idle thread gives up the CPU by itself, without halting.
  void NoteSteal() { halted_ = false; }

 private:
  // The counts of an undisturbed CPU settle within this many ticks, and then repeat with this
  // period. The idle thread tries at two ticks of each cycle.
  static constexpr int64_t kCycleTicks = 4;

  int64_t switches_ = 0;          // since the last stat tick
  int64_t earlier_switches_ = 0;  // between the last two stat ticks
  int64_t count_seen_ = 0;
  int64_t tick_ = 0;  // the last stat tick that the counts include
  bool tried_at_tick_ = false;
  bool halted_ = true;  // it last stopped running to wait for an interrupt
};

}  // namespace plugsched::ule
