// Reads tracepoints through perf_event_open. The kernel frees the events and their buffers when the
// process ends, however it ends, so no tracing is ever left switched on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/task.h"
#include "framework/model/time.h"
#include "framework/os/descriptor.h"

namespace plugsched {

// One record from a ring buffer: a tracepoint's sample, a fork, or a count of lost records.
struct PerfRecord {
  // Parses the first record and removes it from `bytes`. Returns nothing if it is incomplete.
  static std::optional<PerfRecord> Take(std::string_view& bytes);

  // The thread that was on the CPU. The ids are those of our PID namespace, or 0 for a thread
  // outside that namespace.
  int32_t process = 0;
  int32_t thread = 0;
  Time time{};           // by CLOCK_MONOTONIC
  std::string_view raw;  // empty for any record but a sample
  int64_t lost = 0;
  int32_t child = 0;  // for a fork, the new thread's id in our namespace
  int32_t child_process = 0;
  std::string_view stack;  // the kernel's call stack, as 64-bit addresses, the innermost first
};

// The perf events of one CPU, and the ring buffer that they share.
class PerfRing {
 public:
  // `bytes` is a power of 2. The descriptor is readable once `wake_bytes` have gathered.
  PerfRing(Cpu cpu, size_t bytes, size_t wake_bytes)
      : cpu_(cpu), bytes_(bytes), wake_bytes_(wake_bytes) {}

  // Says when a sample makes the descriptor readable: after `wake_bytes`, or immediately.
  // The values "WithForks" also add a record of each fork.
  enum class Wakeup : uint8_t { kBatched, kBatchedWithForks, kImmediate, kImmediateWithForks };

  // Starts sampling the tracepoint for all tasks. `filter` is an optional expression in the
  // kernel's filter syntax. Each sample has up to `stack_frames` of the kernel's call stack.
  // Returns NotFound if the CPU is offline.
  absl::Status Add(int tracepoint, const std::string& filter = "", Wakeup wakeup = Wakeup::kBatched,
                   uint16_t stack_frames = 0);

  // Events are numbered from 0, in the order in which they were added.
  size_t size() const { return events_.size(); }
  void SetEnabled(size_t event, bool enabled);

  // Moves whole records to the end of `bytes`.
  void Drain(std::string& bytes);

  Cpu cpu() const { return cpu_; }
  int descriptor() const { return *events_.front(); }

 private:
  absl::Status Map();

  Cpu cpu_;
  size_t bytes_;
  size_t wake_bytes_;
  std::vector<Descriptor> events_;
  std::shared_ptr<void> memory_;
};

}  // namespace plugsched
