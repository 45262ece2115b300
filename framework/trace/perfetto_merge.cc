#include "framework/trace/perfetto_merge.h"

#include <algorithm>
#include <utility>

#include "framework/model/linux_version.h"

namespace plugsched {

void PerfettoMerge::Add(PerfettoBundle bundle) {
  if (bundle.cpu >= std::ssize(cpus_)) cpus_.resize(bundle.cpu + 1);
  Processor& cpu = cpus_[bundle.cpu];
  // What was lost before a CPU's first bundle is not part of the trace.
  if (std::exchange(cpu.has_bundles, true) && bundle.after_loss) {
    cpu.lost_events = true;
    ++events_.notes().lost_events;
  }
  if (bundle.events.empty()) return;
  std::ranges::min_element(bundle.events, {}, &PerfettoEvent::time)->after_loss =
      std::exchange(cpu.lost_events, false);
  waiting_.insert(waiting_.end(), bundle.events.begin(), bundle.events.end());
  if (waiting_.size() >= 2 * window_) DeliverAllBut(window_);
}

void PerfettoMerge::AddLoss() {
  for (Processor& cpu : cpus_) cpu.lost_events = true;
}

void PerfettoMerge::AddThread(Tid tid, Tid process, NameTable::Id name) {
  if (tid <= kIdleTid || process <= kIdleTid) return;
  Thread& thread = threads_[tid];
  thread.process = process;
  if (thread.name == NameTable::kNoName) thread.name = name;
}

void PerfettoMerge::DeliverAllBut(size_t kept) {
  std::ranges::stable_sort(waiting_, {}, &PerfettoEvent::time);
  const auto end = waiting_.end() - static_cast<ptrdiff_t>(kept);
  std::for_each(waiting_.begin(), end, [&](const PerfettoEvent& event) { Deliver(event); });
  waiting_.erase(waiting_.begin(), end);
}

void PerfettoMerge::Deliver(PerfettoEvent event) {
  Tid& running = cpus_[event.cpu].running;
  if (event.after_loss) {
    running = kUnknownTid;
    events_.AddLoss(event.cpu);
  }
  if (event.current == kUnknownTid) event.current = running;
  // Only a CPU's first compact switch has no known task. Nobody is charged for the time before it.
  if (event.task.tid == kUnknownTid) event.task.tid = std::max(event.current, kIdleTid);
  if (event.kind == KernelEvent::Kind::kSwitch) {
    event.current = event.task.tid;
    running = event.second.tid;
    threads_[running].newborn = false;
  } else if (running == kUnknownTid) {
    running = event.current;
  }
  if (event.kind == KernelEvent::Kind::kFork && !NoteFork(event)) return;

  Describe(event.task, delivered_.task);
  Describe(event.second, delivered_.second);
  delivered_.kind = event.kind;
  delivered_.context = event.context;
  delivered_.state = event.kind == KernelEvent::Kind::kSwitch ? StateOf(event.state_bits)
                                                              : KernelEvent::State::kUnknown;
  delivered_.time = event.time;
  delivered_.cpu = event.cpu;
  delivered_.target = event.target;
  delivered_.current = event.current;
  delivered_.process = threads_[event.current].process;
  if (!events_.Add(delivered_)) ++events_.notes().misplaced_events;
}

bool PerfettoMerge::NoteFork(const PerfettoEvent& event) {
  const Tid parents_process = threads_[event.task.tid].process;
  Thread& child = threads_[event.second.tid];
  if (event.forks_process) child.process = event.second.tid;
  if (event.forks_thread)
    child.process = parents_process != kUnknownTid ? parents_process : event.task.tid;
  return !std::exchange(child.newborn, true);
}

void PerfettoMerge::Describe(const PerfettoEvent::Task& task, TracedTask& traced) {
  NameTable::Id& name = threads_[task.tid].name;
  if (task.name != NameTable::kNoName) name = task.name;
  traced.tid = task.tid;
  traced.name = names_[name];
  traced.priority = task.priority;
}

// Linux 4.14 gave the bit that had meant "dead" to parked threads.
KernelEvent::State PerfettoMerge::StateOf(uint16_t bits) {
  constexpr uint16_t kDeadOrParked = 64;
  constexpr LinuxVersion kFirstWithParkedBit{4, 14};
  if (bits == kDeadOrParked &&
      LinuxVersionOf(events_.notes().machine.kernel) >= kFirstWithParkedBit)
    return KernelEvent::State::kAsleep;
  return StateOfBits(bits);
}

}  // namespace plugsched
