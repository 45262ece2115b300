// Answers questions about when a recorded thread ran and slept.
#pragma once

#include <vector>

#include "absl/container/node_hash_map.h"
#include "framework/trace/history.h"

namespace plugsched {

// An index of one thread's stints and sleeps. A place in a thread's program is given as the CPU
// time that the thread has used by then, since that does not depend on the scheduler.
class ThreadPast {
 public:
  explicit ThreadPast(const RecordedThread& thread);

  Duration RunBefore(Time time) const;

  // The first stint that ends after `time`, or one at kNever if there is none.
  Stint StintFrom(Time time) const;

  // The last moment up to `time` at which it ran, or Time::min() if it had not run.
  Time LastRanBy(Time time) const;

  // Whether it was running or runnable at some time in this stretch.
  bool WasActive(Time from, Time until) const;

  // Whether it went to sleep after `from`, and no later than `until`.
  bool FellAsleep(Time from, Time until) const;

 private:
  const RecordedThread& thread_;
  std::vector<Duration> run_before_;  // for each stint
  std::vector<Stint> sleeps_;
};

// Makes each thread's ThreadPast when it is first needed. Later changes to the thread's actions do
// not affect it.
class ThreadPasts {
 public:
  explicit ThreadPasts(const RecordedHistory& history) : history_(history) {}

  const ThreadPast& operator[](int thread) {
    return pasts_.try_emplace(thread, history_.threads[thread]).first->second;
  }

 private:
  const RecordedHistory& history_;
  absl::node_hash_map<int, ThreadPast> pasts_;
};

}  // namespace plugsched
