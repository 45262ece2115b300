// How the threads of a native run measure themselves, with no privilege and no tracing.
//
// A thread that is on a CPU reads the monotonic clock all the time, so a gap between two readings
// shows that it was taken off. It never reads its CPU clock, because Linux would then charge it
// between ticks, and so end its slices sooner.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "framework/live/player/player_state.h"

namespace plugsched {

inline constexpr int kNoSlot = -1;

// One thing that happened to one thread.
struct ThreadRecord {
  // The comments say what `value` holds.
  enum class Kind : uint8_t {
    kUnwritten,
    kCreated,     // the parent's slot
    kWoken,       // the waker's slot
    kDispatched,  // Linux's number for the CPU
    kResumed,     // the same; the thread went on without a context switch
    kPreempted,
    kBlocked,  // the ps_sleep_kind
    kChanged,  // an index in Workload::changes
    kExited,
  };

  Time time{};
  int slot = 0;
  int value = 0;
  Kind kind = Kind::kUnwritten;
};

// The records of all the threads, in shared memory. All times come from MonotonicNow.
class ThreadLog {
 public:
  static constexpr int64_t kMaxRecords = 10'000'000;

  // A thread writes a record only when it next runs. This is what is known of it until then. It
  // fills a cache line, since the thread writes to it constantly.
  struct alignas(64) Latest {
    std::atomic<Time> seen;   // its last reading of the clock
    std::atomic<Time> woken;  // when its present sleep ends, or kNever if that is not known
    std::atomic<int> waker;
  };

  // Create a ThreadLog before the fork, so that both processes share it.
  explicit ThreadLog(const PlayerState& state) : state_(state) {}

  // Ends the run if the log is full.
  void Add(const ThreadRecord& record) const;

  std::span<ThreadRecord> records() const;
  Latest& LatestOf(int slot) const { return latest_.get()[slot]; }
  Time end() const { return *state_.end; }

 private:
  const PlayerState& state_;
  std::shared_ptr<std::atomic<int64_t>> count_ = MapShared<std::atomic<int64_t>>();
  std::shared_ptr<ThreadRecord> records_ = MapShared<ThreadRecord>(kMaxRecords);
  std::shared_ptr<Latest> latest_ = MapShared<Latest>(kMaxTasks);
};

// Writes one thread's records. Only that thread may call its methods, except for NoteWake. Without
// a log, as in a run under a plugin, the methods do nothing.
class ThreadWatch {
 public:
  ThreadWatch(const ThreadLog* log, int slot) : log_(log), slot_(slot) {}

  // The thread runs for the first time.
  void Begin();

  // Reads the clock, and records any time that the thread has spent off its CPU. Once the run is
  // over this never returns, so that even a real-time thread gives up its CPU.
  void Look();

  // The thread is about to sleep until `due`, or until another thread wakes it.
  void Block(ps_sleep_kind kind, Time due = kNever);
  void NoteWake(int waker) const;
  void Resume();

  void Exit();

  // The thread's time on a CPU, up to its last reading of the clock.
  Duration ran() const { return ran_; }

 private:
  void CatchUp();
  void Add(Time time, ThreadRecord::Kind kind, int value = 0) const;

  const ThreadLog* log_;
  int slot_;
  Time seen_{};
  Duration ran_{};
  int64_t switches_ = -1;  // as the kernel counts them
};

}  // namespace plugsched
