// What the threads that play a workload share with the supervisor.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "framework/live/shared_memory.h"
#include "framework/model/descriptor.h"
#include "framework/model/workload.h"

namespace plugsched {

inline constexpr int kMostLiveThreads = 10'000;

// One task. Its thread is born with the number of its part as its name.
struct Part {
  int spec;
  int ordinal;
  std::atomic<ps_sleep_kind> sleep_kind;  // of the sleep that it is in or about to begin
  std::atomic<bool> leaving;
  std::atomic<int64_t> loops;
  std::atomic<int64_t> periods;
  std::atomic<int64_t> missed_periods;
};

// What the kernel cannot tell the supervisor.
struct Cue {
  enum class Kind : uint8_t { kStep, kEnd, kDeadlock, kTooManyThreads };

  Kind kind = Kind::kStep;
  int part = 0;
  const Step* step = nullptr;  // both processes have the workload at the same address
};

struct Cast {
  Part& operator[](int part) const { return parts.get()[part]; }
  void Send(const Cue& cue) const {
    WriteAll(*cues.writer, {reinterpret_cast<const char*>(&cue), sizeof(cue)});
  }

  std::shared_ptr<Part> parts = MapShared<Part>(kMostTasks);
  Channel cues = Channel::Open();
};

}  // namespace plugsched
