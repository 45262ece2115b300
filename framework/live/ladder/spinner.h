// Keeps waiting threads off a CPU when the chosen thread blocks, or the plugin leaves the CPU idle.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "framework/live/ladder/rungs.h"
#include "framework/live/proc.h"

namespace plugsched {

// A thread that is pinned to one CPU, on a rung between the chosen thread and the waiting threads.
// It busy-loops while it is needed, and sleeps otherwise.
class Spinner {
 public:
  explicit Spinner(Cpu kernel_cpu) : thread_([this, kernel_cpu] { Spin(kernel_cpu); }) {
    state_.wait(State::kNew);
  }
  ~Spinner() { Set(State::kStopping); }

  void SetNeeded(bool needed) { Set(needed ? State::kSpinning : State::kAsleep); }

 private:
  enum class State : int32_t { kNew, kAsleep, kSpinning, kStopping };

  void Set(State state) {
    if (state_.exchange(state) != state) state_.notify_all();
  }

  void Spin(Cpu kernel_cpu) {
    SetAffinity(0, {kernel_cpu});
    SetFifoPriority(0, kSpinnerRung);
    Set(State::kAsleep);
    // In the state kSpinning the wait returns at once, so this loop spins.
    while (state_ != State::kStopping) state_.wait(State::kAsleep);
  }

  std::atomic<State> state_ = State::kNew;
  std::jthread thread_;
};

}  // namespace plugsched
