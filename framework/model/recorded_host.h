// Tells the result of a trace's own schedule from that of a simulation or a live run.
#pragma once

#include <cstdint>

#include "framework/model/result.h"

namespace plugsched {

// Such a result has this name as its `host` and as its `scheduler`.
inline constexpr const char* kRecordedHost = "recorded";

// The observers of a recording also see "bystanders", which are not in the result. Only their time
// on a CPU is known. This is the `value` of a task's kCreated event.
enum class Bystander : uint8_t {
  kNo,
  kDropped,  // a thread that the replay drops
  kGap,      // stands for whatever a CPU did while its events are missing
};

// A recording may begin while a task sleeps, so a task's first kRunnable event need not be its
// start. A kRunnable event that is a wake-up has this `value`.
inline constexpr int64_t kRecordedWakeUp = 1;

inline bool IsRecorded(const RunResult& result) { return result.host == kRecordedHost; }

}  // namespace plugsched
