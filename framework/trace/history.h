// What each thread of a trace did, with the old scheduler's part taken out: between one action and
// the next there is only an amount of work.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/kernel_event.h"

namespace plugsched {

inline constexpr int kNobody = -1;  // in place of an index in RecordedHistory::threads

struct ThreadAction {
  enum class Kind : uint8_t {
    kSleep,  // which `other` seemed to end, with its action `number`
    kWake,   // `other`
    kFork,   // `other`, once fewer than `number` children are left if that is above 0
    kJoin,   // wait until `number` children are left
    kExec,
    kPriority,  // becomes `number`
  };

  Kind kind = Kind::kSleep;
  KernelEvent::Context context = KernelEvent::Context::kUnknown;  // of a sleep's wake-up
  bool uninterruptible : 1 = false;
  bool from_afar : 1 = false;  // the wake-up came from a CPU other than the sleeper's last
  bool believed : 1 = false;   // of a sleep and its wake: the one depends on the other
  int other = kNobody;
  int number = 0;
  int children = -1;  // that were left, if a child's exit ended the sleep
  Duration work{};    // done just before it
  Time woken{};
  Duration slept{};
};

struct RecordedThread {
  Tid tid = kUnknownTid;
  std::string name;     // its last
  bool chosen = false;  // part of the program, not of the background
  bool kept = false;    // only such a thread has actions
  bool ran = false;
  bool in_process = false;  // it is not its process's first thread
  int parent = kNobody;     // the kept thread that forked it
  std::optional<int> first_priority;
  Time start{};
  Time end{};
  std::vector<ThreadAction> actions;
  Duration last_work{};

  Duration run{};
  Duration wait{};
  Duration wait_beside_room{};  // while some CPU ran no kept thread, and another had its own
  Cpu home = kNoCpu;            // where it ran most
  Duration run_at_home{};       // at least

  bool replayed() const { return kept && ran; }
};

struct RecordedHistory {
  std::deque<RecordedThread> threads;  // in order of first appearance
  std::vector<bool> cpus_used;         // by chosen threads; it has a place for each CPU seen
  int64_t switches = 0;
  int64_t wakes = 0;
  bool has_waking = false;
  bool has_flags = false;
  bool has_exits = false;

  int64_t breaks = 0;  // in the chain of switches, where they concern a kept thread
  Duration unaccounted{};
  int64_t missing_wakes = 0;
  int64_t assumed_joins = 0;
  int64_t cut_off = 0;           // chosen threads whose birth is in the trace, but not their end
  Duration unseen_start{};       // on CPUs whose first event shows a kept thread running
  Duration lost_to_outsiders{};  // that dropped threads ran while chosen ones waited for that CPU
  Duration idle_exit{};          // the mean time from a wake-up to running on a CPU that was idle
  std::optional<int> hz;         // if preemptions show it
};

}  // namespace plugsched
