// The part of the player that only a native run needs. With no supervisor, the threads have to
// make their own scheduling calls and to measure themselves.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "framework/live/cpu_usage.h"
#include "framework/live/player/sync_objects.h"

namespace plugsched {

// What a native run and its player share. Create it before the fork.
class NativeThreads {
 public:
  // What the player leaves for the run, besides the log.
  struct Outcome {
    Time start;                      // by MonotonicNow
    CpuUsage usage;                  // just before the start
    std::atomic<Duration> main_cpu;  // the CPU time of the main thread, which is not a task
    std::atomic<int64_t> arrivals;
    std::atomic<Duration> arrival_delay;  // summed over the arrivals
    std::atomic<bool> is_refused;
    std::array<char, 1024> refusal;  // says which setting the kernel refused
  };

  // `kernel_cpus` gives Linux's number for each of the run's CPUs.
  NativeThreads(const Workload& workload, const PlayerState& state, std::vector<Cpu> kernel_cpus);

  const ThreadLog& log() const { return log_; }
  const Outcome& outcome() const { return *outcome_; }

  // Moves the calling thread to the CPUs that the run leaves free, if there are any.
  void LeaveRunsCpus() const;

  // ---- The remaining methods are called in the player's process. ----

  // Chooses the settings with which a new task starts.
  void Inherit(PlayerThread& thread) const;
  void NoteCreation(const PlayerThread& thread, Time time) const;

  // Gives a new thread its settings. Both the thread and its creator call this, since either may
  // keep the other from running.
  void SetUp(PlayerThread& thread, pthread_t id) const;

  // Applies workload.changes[change] to a thread.
  void Change(PlayerThread& thread, int change) const;

  // The main thread calls this once `threads` threads are ready. Returns the start of the run.
  Time Start(int64_t threads) const;
  void NoteArrival(Duration delay) const;

 private:
  void Apply(PlayerThread& thread, std::optional<ThreadSettings> before) const;
  TaskOrdinal OrdinalOf(const PlayerThread& thread) const;

  const Workload& workload_;
  const PlayerState& state_;
  std::vector<Cpu> kernel_cpus_;
  std::vector<Cpu> spare_cpus_;
  ThreadLog log_{state_};
  std::shared_ptr<Outcome> outcome_ = MapShared<Outcome>();
};

}  // namespace plugsched
