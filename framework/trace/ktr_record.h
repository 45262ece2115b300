// One record of a FreeBSD scheduler trace, as far as a replay needs it.
#pragma once

#include <cstdint>

#include "framework/model/kernel_event.h"
#include "framework/trace/name_table.h"

namespace plugsched {

struct KtrRecord {
  enum class Kind : uint8_t {
    kRunning,   // the thread gets this CPU
    kYielding,  // it leaves the CPU, and stays runnable
    kSleep,     // it leaves the CPU, and waits for `cause`
    kIdle,      // it is an idle thread, and leaves the CPU
    kExit,
    kQueued,    // it is put on a run queue, while `linked` is on this CPU
    kDequeued,  // it is taken off a run queue, to be moved
    kStatTick,
  };
  // What ends a sleep, as far as its state and its wait message show.
  enum class Cause : uint8_t { kUnknown, kTimer, kInterrupt, kPipe, kChild, kLock, kDisk };

  int64_t time = 0;  // in cycles or nanoseconds, as in the file
  Tid tid = kUnknownTid;
  Tid linked = kUnknownTid;
  NameTable::Id name = NameTable::kNoName;
  Cpu cpu = 0;
  Kind kind = Kind::kRunning;
  Cause cause = Cause::kUnknown;
};

}  // namespace plugsched
