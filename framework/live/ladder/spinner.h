// A thread that spins between the chosen thread's rung and the waiting ones, so that they do not
// run when it blocks, or when the plugin leaves the CPU idle.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "framework/live/ladder/rungs.h"
#include "framework/live/proc.h"

namespace plugsched {

class Spinner {
 public:
  explicit Spinner(Cpu kernel_cpu) : thread_([this, kernel_cpu] { Stand(kernel_cpu); }) {
    state_.wait(State::kNew);
  }
  ~Spinner() { Set(State::kDismissed); }

  void SetNeeded(bool needed) { Set(needed ? State::kSpinning : State::kAsleep); }

 private:
  enum class State : int32_t { kNew, kAsleep, kSpinning, kDismissed };

  void Set(State state) {
    if (state_.exchange(state) != state) state_.notify_all();
  }

  void Stand(Cpu kernel_cpu) {
    SetAffinity(0, {kernel_cpu});
    SetFifoPriority(0, kSpinnerRung);
    Set(State::kAsleep);
    while (state_ != State::kDismissed) state_.wait(State::kAsleep);
  }

  std::atomic<State> state_ = State::kNew;
  std::jthread thread_;
};

}  // namespace plugsched
