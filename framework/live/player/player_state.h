// The memory and the pipe through which the threads of a played workload inform the process that
// runs it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "framework/live/live_driver.h"
#include "framework/model/event.h"
#include "framework/model/workload.h"
#include "framework/os/descriptor.h"
#include "framework/os/shared_memory.h"

namespace plugsched {

inline constexpr int kMaxLiveThreads = 10'000;

// One task's state, in shared memory. A new thread is named after its slot's index, so that the
// supervisor can identify it.
struct TaskSlot {
  int spec;                               // an index in workload.tasks
  int ordinal;                            // among the tasks of that spec
  std::atomic<ps_sleep_kind> sleep_kind;  // of the sleep that the task is in or about to begin
  std::atomic<bool> exiting;
  std::atomic<int64_t> loops;
  std::atomic<int64_t> periods;
  std::atomic<int64_t> missed_periods;
};

// An event that the supervisor cannot learn from the kernel: a step that the core must carry out
// (yield, exec or a change of properties), the reason why the run is over, or another notice.
struct PlayerMessage {
  enum class Kind : uint8_t {
    kStep,
    kEnd,
    kDeadlock,
    kTooManyThreads,
    kTooManyRequests,
    kRequestEvents,
    kWarmedUp,
    kTooManySwitches,
    kRefused,  // the kernel refused a thread's setting
  };

  Kind kind = Kind::kStep;
  int slot = 0;
  const Step* step = nullptr;  // both processes have the workload at the same address
};

// A ring of request events. A message for each event would wake the supervisor several times for
// each request, so the player sends one message for each batch of events.
struct RequestEventRing {
  static constexpr int64_t kBatch = 256;
  static constexpr int64_t kSize = 256 * kBatch;

  std::atomic<int64_t> written;
  std::atomic<int64_t> read;
  std::array<RequestEvent, kSize> events;
};

// The slots and the message pipe. Create a PlayerState before the fork, so that both processes
// share it.
struct PlayerState {
  PlayerState() { *end = kNever; }

  TaskSlot& operator[](int slot) const { return slots.get()[slot]; }
  void Send(const PlayerMessage& message) const {
    WriteAll(*messages.writer, {reinterpret_cast<const char*>(&message), sizeof(message)});
  }
  void End(PlayerMessage::Kind reason) const {
    *end = std::min(end->load(), MonotonicNow());
    Send({reason});
  }

  // The threads of a native run stop by themselves at this time, which comes from MonotonicNow.
  std::shared_ptr<std::atomic<Time>> end = MapShared<std::atomic<Time>>();
  std::shared_ptr<TaskSlot> slots = MapShared<TaskSlot>(kMaxTasks);
  std::shared_ptr<RequestEventRing> request_events = MapShared<RequestEventRing>(1);
  Channel messages = Channel::Open();
};

}  // namespace plugsched
