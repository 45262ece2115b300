#include "framework/live/perf/tree_filter.h"

#include <algorithm>
#include <utility>

#include "framework/live/perf/opening_state.h"

namespace plugsched {

TreeFilter::Member* TreeFilter::Find(Tid kernel_id) {
  const auto found = members_.find(kernel_id);
  return found == members_.end() ? nullptr : &found->second;
}

void TreeFilter::SetLocalIds(Tid kernel_id, Tid local_id, Tid local_process) {
  Member* member = Find(kernel_id);
  if (member == nullptr || local_id <= 0 || local_process <= 0) return;
  member->local_id = local_id;
  member->local_process = local_process;
  kernel_ids_[local_id] = kernel_id;
}

void TreeFilter::Adopt(Tid kernel_id, const ExistingThread& thread) {
  members_[kernel_id].task = {kernel_id, thread.task.name, thread.task.priority};
  SetLocalIds(kernel_id, thread.task.tid, thread.process);
}

void TreeFilter::Notice(const PerfRecord& record, Tid current) {
  if (record.child > 0) last_forks_[record.thread] = record;
  local_current_ = record.thread;
  SetLocalIds(current, record.thread, record.process);
}

// perf's own record of a fork, which has the child's local ids, comes just before the tracepoint.
void TreeFilter::Fork(const KernelEvent& event) {
  const auto fork = last_forks_.extract(local_current_);
  const bool starts_command = local_current_ == getpid() && command_ != kUnknownTid;
  if (!starts_command && !all_tasks_ && !members_.contains(event.task.tid)) return;
  members_[event.second.tid] = {.task = event.second};
  if (fork) SetLocalIds(event.second.tid, fork.mapped().child, fork.mapped().child_process);
}

// When a thread other than its process's leader calls exec, it takes the leader's id.
void TreeFilter::Exec(KernelEvent& event) {
  const Member* before = Find(event.second.tid);
  if (before == nullptr) return;
  Member member = *before;
  event.task.name.erase(0, event.task.name.rfind('/') + 1);
  member.task.tid = event.task.tid;
  member.last_exec = event.time;
  member.run_at_exec = member.RunAt(event.time);
  if (member.local_id == command_) recording_.started = true;
  members_[event.task.tid] = std::move(member);
}

void TreeFilter::Switch(const KernelEvent& event) {
  for (const TracedTask* task : {&event.task, &event.second}) {
    if (all_tasks_ && task->tid != kIdleTid) members_.try_emplace(task->tid);
    Member* member = Find(task->tid);
    if (member == nullptr) continue;
    member->task = *task;
    member->run = member->RunAt(event.time);
    member->on_cpu_since = task == &event.second ? std::optional(event.time) : std::nullopt;
    if (!std::exchange(member->ran, true)) ++recording_.tasks;
  }
  running_[event.cpu] = event.second.tid;
}

// The kernel reports a signal for a whole process only once.
void TreeFilter::Kill(KernelEvent event) {
  const Member* victim = Find(event.task.tid);
  if (victim == nullptr) return;
  std::vector<TracedTask> victims{event.task};
  if (event.second.tid != kUnknownTid && victim->local_process != kUnknownTid) {
    for (const auto& [tid, member] : members_) {
      if (member.local_process == victim->local_process && &member != victim && !member.exiting)
        victims.push_back(member.task);
    }
  }
  std::ranges::sort(victims, {}, &TracedTask::tid);
  for (const TracedTask& task : victims) {
    event.task = task;
    Emit(event);
  }
}

void TreeFilter::Pass(KernelEvent event) {
  using enum KernelEvent::Kind;
  if (event.kind == kFork) Fork(event);
  if (event.kind == kExec) Exec(event);
  if (event.kind == kSwitch) Switch(event);
  if (!start_ && members_.empty() && !all_tasks_) return;
  if (!start_) start_ = event.time;

  const bool by_current = event.kind == kReturn || event.kind == kYield;
  Member* subject =
      Find(by_current ? event.current : (event.kind == kFork ? event.second : event.task).tid);
  switch (event.kind) {
    case kOther: return;
    case kKill: Kill(std::move(event)); return;
    case kExit:
      if (subject != nullptr) subject->exiting = true;
      [[fallthrough]];
    case kFork:
    case kExec:
    case kReturn:
    case kYield:
      if (subject == nullptr) return;
      break;
    default: break;
  }
  if (subject != nullptr) recording_.elapsed = event.time - start_.value_or(event.time);
  Emit(event);
  if (event.kind == kSwitch && event.state == KernelEvent::State::kDead)
    members_.erase(event.task.tid);
}

void TreeFilter::Emit(KernelEvent event) {
  if (const Member* current = Find(event.current)) {
    const auto leader = kernel_ids_.find(current->local_process);
    if (leader != kernel_ids_.end()) event.process = leader->second;
  }
  for (TracedTask* task : {&event.task, &event.second}) {
    if (all_tasks_ || task->tid == kIdleTid) continue;
    if (!members_.contains(task->tid)) {
      task->name = kOutsiderName;
    } else if (task->name == kOutsiderName) {
      // The blank keeps the reader from taking the task for an outsider, and is never shown.
      task->name += ' ';
    }
  }
  listener_.on_event(event);
}

void TreeFilter::Pass(const Sighting& sighting) {
  const auto id = kernel_ids_.find(sighting.thread);
  const Member* member = id == kernel_ids_.end() ? nullptr : Find(id->second);
  // The kernel takes a thread that is exiting out of its groups.
  if (member == nullptr || member->local_id != sighting.thread || member->exiting) return;
  SettingsNote note{id->second, sighting.time, member->RunAt(sighting.time), sighting.settings};
  // Commands such as taskset, chrt and setsid make their change just before they call exec.
  if (member->last_exec && *member->last_exec > sighting.previous) {
    note.time = *member->last_exec;
    note.run = member->run_at_exec;
  }
  listener_.on_settings(note);
}

void TreeFilter::Finish(Time end) {
  for (const auto& [cpu, tid] : std::exchange(running_, {})) {
    if (const Member* member = Find(tid); member != nullptr && !member->exiting)
      Pass(Preemption(end, cpu, member->task, IdleTask(cpu)));
  }
  recording_.tasks_left = std::ranges::count_if(
      members_, [](const auto& entry) { return entry.second.ran && !entry.second.exiting; });
}

}  // namespace plugsched
