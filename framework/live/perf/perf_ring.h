// The perf events of one CPU, and the buffer that they share. All of it goes with the process,
// however that ends.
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

// A record of the buffer: a tracepoint's sample, a fork, or word of some that were lost.
struct PerfRecord {
  // Takes the first off `bytes`, if it is all there.
  static std::optional<PerfRecord> Take(std::string_view& bytes);

  // Of whoever was on the CPU, in the ids of our PID namespace; 0 for one outside it.
  int32_t process = 0;
  int32_t thread = 0;
  Time time{};           // by CLOCK_MONOTONIC
  std::string_view raw;  // empty for any record but a sample
  int64_t lost = 0;
  int32_t child = 0;  // a thread that `thread` is making, in our ids
};

class PerfRing {
 public:
  // `bytes` is a power of 2. The descriptor is readable once `wake_bytes` have gathered.
  PerfRing(Cpu cpu, size_t bytes, size_t wake_bytes)
      : cpu_(cpu), bytes_(bytes), wake_bytes_(wake_bytes) {}

  // kUrgent makes the descriptor readable at once. kForks is that, and adds a record of each fork.
  enum class Notice : uint8_t { kInBulk, kUrgent, kForks };

  // Samples the tracepoint for all tasks, where the kernel's `filter` holds if there is one.
  // NotFound if the CPU is offline.
  absl::Status Add(int tracepoint, const std::string& filter = "", Notice notice = Notice::kInBulk);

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
