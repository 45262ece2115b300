// Decodes one of Perfetto's bundles, which holds a stretch of one CPU's ftrace events.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "framework/model/kernel_event.h"
#include "framework/trace/name_table.h"

namespace plugsched {

// A small form of KernelEvent. A compact event does not name the task that was running, so some
// members can be filled in only once the events are in time order.
struct PerfettoEvent {
  struct Task {
    Tid tid = kUnknownTid;
    NameTable::Id name = NameTable::kNoName;
    std::optional<int16_t> priority;
  };

  Time time{};
  Task task;
  Task second;
  Tid current = kUnknownTid;
  Cpu cpu = 0;
  Cpu target = kNoCpu;
  uint16_t state_bits = 0;
  KernelEvent::Kind kind = KernelEvent::Kind::kOther;  // kOther renames `task`
  KernelEvent::Context context = KernelEvent::Context::kUnknown;
  bool forks_thread = false;   // the fork made a thread in the same process
  bool forks_process = false;  // neither is true if the event does not say
  bool after_loss = false;     // the CPU lost events just before this one
};

struct PerfettoBundle {
  Cpu cpu = 0;
  bool after_loss = false;
  std::vector<PerfettoEvent> events;  // only the scheduler's
};

// Returns nothing if a value is impossible. Throws protozero::exception on malformed protobuf.
std::optional<PerfettoBundle> DecodeBundle(std::string_view message, NameTable& names);

}  // namespace plugsched
