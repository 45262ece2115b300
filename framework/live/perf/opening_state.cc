#include "framework/live/perf/opening_state.h"

#include <map>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"

namespace plugsched {
namespace {

// The threads that one CPU had at the start.
struct OpeningQueue {
  Tid running = kIdleTid;
  std::vector<TracedTask> waiting;
};

}  // namespace

KernelEvent Preemption(Time time, Cpu cpu, const TracedTask& from, const TracedTask& to) {
  return {.kind = KernelEvent::Kind::kSwitch,
          .context = KernelEvent::Context::kTask,
          .state = KernelEvent::State::kRunnable,
          .time = time,
          .cpu = cpu,
          .current = from.tid,
          .task = from,
          .second = to};
}

TracedTask IdleTask(Cpu cpu) { return {kIdleTid, absl::StrCat("swapper/", cpu), kKernelNiceZero}; }

OpeningState OpeningStateOf(const CpuLogs& logs, const SchedEvents& events,
                            const std::vector<ExistingThread>& existing, Time start, Time end) {
  using enum KernelEvent::Kind;
  OpeningState state;
  std::map<Cpu, OpeningQueue> queues;
  absl::flat_hash_set<Tid> seen{kIdleTid};
  absl::flat_hash_map<Tid, TracedTask> descriptions;
  bool complete = true;  // after a loss, a thread's wake-up may be among the lost events
  logs.ForEach(start, end, [&](const PerfRecord& record, Cpu cpu) {
    complete = complete && record.lost == 0;
    if (record.raw.empty()) return;
    const KernelEvent event = events.Decode(record, cpu).value_or(events.DecodeHeader(record, cpu));
    if (record.thread > 0) state.kernel_ids.try_emplace(record.thread, event.current);
    queues.try_emplace(cpu, OpeningQueue{event.current});
    seen.insert(event.current);
    if (event.kind == kWaking || event.kind == kWakeup || event.kind == kNew)
      seen.insert(event.task.tid);
    if (event.kind != kSwitch) return;
    descriptions.try_emplace(event.task.tid, event.task);
    if (seen.insert(event.second.tid).second && complete)
      queues[cpu].waiting.push_back(event.second);
  });
  // A thread that never left its CPU is described only by /proc.
  for (const ExistingThread& thread : existing) {
    if (const auto id = state.kernel_ids.find(thread.task.tid); id != state.kernel_ids.end()) {
      descriptions.try_emplace(id->second,
                               TracedTask{id->second, thread.task.name, thread.task.priority});
    }
  }

  for (auto& [cpu, queue] : queues) {
    TracedTask last = IdleTask(cpu);
    const auto running = descriptions.try_emplace(queue.running, TracedTask{queue.running, "?"});
    queue.waiting.push_back(queue.running == kIdleTid ? last : running.first->second);
    for (const TracedTask& task : queue.waiting) {
      if (task.tid != last.tid) state.switches.push_back(Preemption(start, cpu, last, task));
      last = task;
    }
  }
  return state;
}

}  // namespace plugsched
