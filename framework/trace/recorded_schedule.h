// The schedule that the traced kernel chose: which thread ran and waited, where and when.
// ScheduleLog writes it, and RecordedResult turns it into a result.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "framework/trace/history.h"

namespace plugsched {

// One change in the state of a thread or of a CPU. A trace has millions, so this is kept small.
struct ScheduleChange {
  enum class Kind : uint8_t {
    kRun,   // the thread gets `cpu`
    kWait,  // the thread is on the run queue of `cpu`: it is new, woken, preempted or moved
    kSleep,
    kDiskSleep,
    kLost,  // events are missing, so the thread's state is unknown
    kExit,
    kThrottle,
    kUnthrottle,
    // The remaining kinds are logged only if RecordedRun::has_dropped_threads is set.
    kRunDropped,  // a thread that the replay drops gets `cpu`
    kIdle,        // `cpu` goes idle
    kUnknown,     // events are missing, so what runs on `cpu` is unknown
  };

  Time time{};
  int32_t thread = kNobody;  // an index in RecordedRun::threads
  int16_t cpu = kNoCpu;      // the kernel's number for it
  Kind kind = Kind::kRun;
  int8_t priority = 0;  // the thread's kernel priority, less kKernelNiceZero
};

// The parts of a wait for a CPU that a replay cannot reproduce, by what that CPU did meanwhile.
struct WaitCauses {
  WaitCauses& operator+=(const WaitCauses& other) {
    dropped += other.dropped;
    idle += other.idle;
    unknown += other.unknown;
    return *this;
  }

  Duration dropped{};  // it ran threads that the replay drops
  Duration idle{};
  Duration unknown{};
};

struct RecordedRun {
  struct Thread {
    Tid tid = kUnknownTid;
    std::string name;   // if the thread is replayed, the name of its task
    std::string group;  // the group of its task; empty if it is not replayed
    int parent = kNobody;
    bool in_process = false;
    bool chosen = false;  // see RecordedThread
    // Its first policy and cgroup, which only plugsched's own recordings show in full.
    Policy policy;
    std::string cgroup;
    Time last_active{};  // when it last ran or became runnable
    WaitCauses wait_causes;
  };

  std::vector<Thread> threads;         // indexed like RecordedHistory::threads
  std::deque<ScheduleChange> changes;  // in order of time
  std::vector<Cpu> cpus;               // the kernel's number for each of the replay's CPUs
  Time origin{};                       // the time that is 0 in the replay
  Time end{};
  Duration unaccounted{};     // see RecordedHistory
  Duration dropped_run{};     // the CPU time of the dropped threads on `cpus`
  Duration background_run{};  // that of the threads that are replayed as background load
  bool has_dropped_threads = false;
};

}  // namespace plugsched
