#include "framework/live/player/log_replay.h"

#include <algorithm>
#include <utility>

namespace plugsched {
namespace {

// Returns the records that the threads would have written, had they run once more.
std::vector<ThreadRecord> UnwrittenRecords(const ThreadLog& log) {
  std::vector<ThreadRecord::Kind> last;  // by slot
  for (const ThreadRecord& record : log.records()) {
    if (record.kind == ThreadRecord::Kind::kUnwritten ||
        record.kind == ThreadRecord::Kind::kChanged)
      continue;
    if (std::ssize(last) <= record.slot) last.resize(record.slot + 1);
    last[record.slot] = record.kind;
  }
  std::vector<ThreadRecord> records;
  for (int slot = 0; slot < std::ssize(last); ++slot) {
    const ThreadLog::Latest& latest = log.LatestOf(slot);
    if (last[slot] == ThreadRecord::Kind::kBlocked)
      records.push_back({latest.woken, slot, latest.waker, ThreadRecord::Kind::kWoken});
    if (last[slot] == ThreadRecord::Kind::kDispatched || last[slot] == ThreadRecord::Kind::kResumed)
      records.push_back({latest.seen, slot, 0, ThreadRecord::Kind::kPreempted});
  }
  return records;
}

}  // namespace

LogReplay::LogReplay(const Workload& workload, const PlayerState& state,
                     const std::vector<Cpu>& kernel_cpus, PlayerReport& report,
                     std::vector<Observer*> observers)
    : PastRun(kernel_cpus.size(), std::move(observers)),
      workload_(workload),
      state_(state),
      kernel_cpus_(kernel_cpus),
      report_(report) {}

void LogReplay::Run(const ThreadLog& log, Time start, RunResult& result) {
  std::vector<ThreadRecord> records = UnwrittenRecords(log);
  records.insert(records.begin(), log.records().begin(), log.records().end());
  std::erase_if(records, [&](const ThreadRecord& record) {
    return record.kind == ThreadRecord::Kind::kUnwritten || record.time >= log.end();
  });
  std::ranges::stable_sort(records, {}, &ThreadRecord::time);
  for (const ThreadRecord& record : records) {
    AdvanceTo(record.time - start);
    Apply(record);
  }
  AdvanceTo(log.end() - start);
  Report(result);
}

void LogReplay::AdvanceTo(Time time) {
  // Anything shorter may be a context switch, or a CPU's return from idle.
  constexpr Duration kShortestStall = std::chrono::milliseconds(2);
  if (time <= now()) return;
  if (now() < workload_.warmup && time >= workload_.warmup) tasks().ForgetWakeLatencies();
  const auto is_busy = [](const Task* task) { return task != nullptr; };
  if (runnable_ > 0 && std::ranges::none_of(running(), is_busy)) {
    if (stall_ >= kShortestStall) stalled_ -= stall_;
    stall_ += time - now();
    if (stall_ >= kShortestStall) stalled_ += stall_;
  } else {
    stall_ = {};
  }
  PassTime(time);
}

TaskId LogReplay::TaskOf(int slot) const {
  const TaskId id = slot != kNoSlot && slot < std::ssize(by_slot_) ? by_slot_[slot] : TaskId::kNone;
  return tasks().Find(id) != nullptr ? id : TaskId::kNone;
}

void LogReplay::Apply(const ThreadRecord& record) {
  if (record.kind == ThreadRecord::Kind::kCreated) Create(record.slot, TaskOf(record.value));
  Task* task = tasks().Find(TaskOf(record.slot));
  if (task == nullptr) return;
  switch (record.kind) {
    case ThreadRecord::Kind::kWoken:
      if (task->runnable()) break;
      ++runnable_;
      task->account.Wake(now());
      Announce(EventKind::kRunnable, *task, 0, TaskOf(record.value));
      break;
    case ThreadRecord::Kind::kDispatched:
    case ThreadRecord::Kind::kResumed: {
      // Only someone outside the run can have moved a thread to another CPU. It is then as good as
      // stopped.
      const auto cpu = std::ranges::find(kernel_cpus_, record.value);
      if (cpu != kernel_cpus_.end())
        Dispatch(*task, static_cast<Cpu>(cpu - kernel_cpus_.begin()),
                 record.kind == ThreadRecord::Kind::kResumed);
      break;
    }
    case ThreadRecord::Kind::kPreempted:
      if (task->running()) Leave(*task, EventKind::kPreempted, RunState::kRunnable);
      break;
    case ThreadRecord::Kind::kBlocked:
      task->view.uninterruptible = record.value == PS_SLEEP_DISK ? 1 : 0;
      Leave(*task, EventKind::kBlocked, RunState::kBlocked, record.value);
      break;
    case ThreadRecord::Kind::kChanged: Change(*task, record.value); break;
    case ThreadRecord::Kind::kExited:
      Leave(*task, EventKind::kExited, RunState::kGone);
      tasks().ResultOf(task->id()).end = now();
      Retire(*task);
      break;
    default: break;
  }
}

void LogReplay::Create(int slot, TaskId parent) {
  const TaskOrdinal which{state_[slot].spec, state_[slot].ordinal};
  const TaskSpec& spec = workload_.tasks[which.spec];
  Task& task = tasks().Add(spec.NameOf(which.ordinal), report_.GroupOf(which.spec), 0, now());
  report_.AddTask(slot);
  if (std::ssize(by_slot_) <= slot) by_slot_.resize(slot + 1, TaskId::kNone);
  by_slot_[slot] = task.id();

  const Task* creator = tasks().Find(parent);
  const ThreadSettings settings =
      SettingsAfter(creator != nullptr ? settings_[IndexOf(parent)] : ThreadSettings(),
                    spec.properties, workload_, which);
  settings_.emplace_back();
  preempted_at_.push_back(kNever);
  SetSettings(task, settings);
  const bool joins_creator = creator != nullptr && spec.kind == PS_KIND_THREAD;
  task.view.process = joins_creator ? creator->view.process : task.view.id;
  task.view.cpu = creator != nullptr ? creator->view.cpu : task.allowed.span().First();
  Announce(EventKind::kCreated, task, 0, parent);
  ++runnable_;
  task.account.Enter(RunState::kRunnable, now());
  Announce(EventKind::kRunnable, task, 0, parent);
}

void LogReplay::SetSettings(Task& task, const ThreadSettings& settings) {
  const int cpus = static_cast<int>(running().size());
  settings_[task.view.id] = settings;
  task.policy = settings.policy;
  task.allowed = settings.cpus.empty() ? CpuSet::All(cpus) : CpuSet(cpus);
  for (const Cpu cpu : settings.cpus) task.allowed.Add(cpu);
  task.view.nice = settings.nice;
  task.view.policy = settings.policy.kind;
  task.view.realtime_priority = settings.policy.realtime_priority;
  task.view.restricted = task.allowed.Count() < cpus ? 1 : 0;
  task.view.allowed = task.allowed.span().raw();
}

void LogReplay::Change(Task& task, int change) {
  const TaskSlot& slot = report_.SlotOf(task.id());
  const ThreadSettings before = settings_[task.view.id];
  const ThreadSettings after =
      SettingsAfter(before, workload_.changes[change], workload_, {slot.spec, slot.ordinal});
  SetSettings(task, after);
  if (after.nice != before.nice) Announce(EventKind::kReniced, task, after.nice);
  if (after.policy != before.policy) Announce(EventKind::kPolicyChanged, task, after.policy.kind);
  if (after.cpus != before.cpus) Announce(EventKind::kAffinityChanged, task, task.allowed.Count());
}

// A thread can be moved between reading the clock and asking for its CPU, so two threads may claim
// one CPU for a moment.
void LogReplay::Dispatch(Task& task, Cpu cpu, bool resumed) {
  if (task.state() != RunState::kRunnable) return;
  if (running()[cpu] != nullptr) Leave(*running()[cpu], EventKind::kPreempted, RunState::kRunnable);
  if (resumed) stolen_ += now() - std::min(now(), preempted_at_[task.view.id]);
  PutOnCpu(task, cpu, resumed);
}

void LogReplay::Leave(Task& task, EventKind kind, RunState state, int64_t value) {
  preempted_at_[task.view.id] = state == RunState::kRunnable ? now() : kNever;
  if (task.runnable() && state != RunState::kRunnable) --runnable_;
  Stop(task, kind, state, value);
}

}  // namespace plugsched
