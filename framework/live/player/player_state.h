// What the threads that play a workload share with the supervisor.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "framework/model/workload.h"
#include "framework/os/descriptor.h"
#include "framework/os/shared_memory.h"

namespace plugsched {

inline constexpr int kMaxLiveThreads = 10'000;

// One task. Its thread is born with the number of its part as its name.
struct TaskSlot {
  int spec;
  int ordinal;
  std::atomic<ps_sleep_kind> sleep_kind;  // of the sleep that it is in or about to begin
  std::atomic<bool> leaving;
  std::atomic<int64_t> loops;
  std::atomic<int64_t> periods;
  std::atomic<int64_t> missed_periods;
};

// What the kernel cannot tell the supervisor.
struct PlayerMessage {
  enum class Kind : uint8_t { kStep, kEnd, kDeadlock, kTooManyThreads };

  Kind kind = Kind::kStep;
  int slot = 0;
  const Step* step = nullptr;  // both processes have the workload at the same address
};

struct PlayerState {
  TaskSlot& operator[](int slot) const { return slots.get()[slot]; }
  void Send(const PlayerMessage& message) const {
    WriteAll(*messages.writer, {reinterpret_cast<const char*>(&message), sizeof(message)});
  }

  std::shared_ptr<TaskSlot> slots = MapShared<TaskSlot>(kMaxTasks);
  Channel messages = Channel::Open();
};

}  // namespace plugsched
