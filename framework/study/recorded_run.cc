#include "framework/study/recorded_run.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/core/past_run.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/trace/recorded_schedule.h"

namespace plugsched {
namespace {

struct WakeUp {
  Duration latency;
  TaskId task;
};

// The accounts give percentiles to within 2%. Users hold a recording's figures against those of
// other tools, so those are worked out from the samples. `result.tasks` must be in order of id.
void SetExactPercentiles(std::vector<WakeUp> wake_ups, RunResult& result) {
  std::ranges::sort(wake_ups, {}, &WakeUp::latency);
  absl::flat_hash_map<LatencySummary*, int64_t> ranks;
  for (const auto& [latency, id] : wake_ups) {
    TaskResult& task = result.tasks[IndexOf(id)];
    for (LatencySummary* summary :
         {&task.wake_latency, &result.groups[task.group].wake_latency, &result.wake_latency}) {
      const int64_t finished = summary->count - summary->unfinished;
      const int64_t above = finished - ++ranks[summary];
      if (above == finished / 2 && !summary->at_least.p50) summary->p50 = latency;
      if (above == finished / 100 && !summary->at_least.p99) summary->p99 = latency;
    }
  }
}

// Goes through the changes of a RecordedRun. A Bystander counts as asleep while it has no CPU.
class RecordingReader final : private PastRun {
 public:
  RecordingReader(const RecordedRun& run, std::vector<Observer*> observers)
      : PastRun(run.cpus.size(), std::move(observers)),
        run_(run),
        task_of_(run.threads.size(), TaskId::kNone),
        bystander_of_(run.threads.size() + run.cpus.size(), TaskId::kNone) {
    for (const RecordedRun::Thread& thread : run.threads) {
      if (!thread.group.empty()) groups_.try_emplace(thread.group, groups_.size());
    }
  }

  void Read(RunResult& result) {
    const auto first =
        std::ranges::lower_bound(run_.changes, run_.origin, {}, &ScheduleChange::time);
    // Of the changes before the first task starts, only each CPU's last still holds.
    std::map<Cpu, ScheduleChange> earlier;
    for (const ScheduleChange& change : std::ranges::subrange(run_.changes.begin(), first))
      earlier[change.cpu] = change;
    for (const auto& entry : earlier) Apply(entry.second);
    for (const ScheduleChange& change : std::ranges::subrange(first, run_.changes.end())) {
      if (change.time > run_.end) break;
      PassTime(change.time - run_.origin);
      Apply(change);
    }
    PassTime(run_.end - run_.origin);
    Report(result);
    SetExactPercentiles(std::move(wake_ups_), result);
    NoteLimits(result);
    KeepReplayedTasks(result);
  }

 private:
  using Kind = ScheduleChange::Kind;

  // Returns kNoCpu for a CPU that the replay does not have.
  Cpu PlaceOf(Cpu kernel_cpu) const {
    const auto found = std::ranges::lower_bound(run_.cpus, kernel_cpu);
    return found != run_.cpus.end() && *found == kernel_cpu
               ? static_cast<Cpu>(found - run_.cpus.begin())
               : kNoCpu;
  }

  void Apply(const ScheduleChange& change) {
    const Cpu cpu = PlaceOf(change.cpu);
    if (change.kind < Kind::kRunDropped) {
      if (!run_.threads[change.thread].group.empty()) ApplyToTask(change, cpu);
    } else if (cpu != kNoCpu) {
      Vacate(cpu);
      if (change.kind != Kind::kIdle) RunBystander(change, cpu);
    }
  }

  void ApplyToTask(const ScheduleChange& change, Cpu cpu) {
    const bool is_new = task_of_[change.thread] == TaskId::kNone;
    if (is_new) CreateTask(change, cpu);
    Task* task = tasks().Find(task_of_[change.thread]);
    if (task == nullptr) return;
    SetPriority(*task, change);
    switch (change.kind) {
      case Kind::kRun: Run(*task, cpu); break;
      case Kind::kWait: Enqueue(*task, cpu, is_new); break;
      case Kind::kThrottle:
        task->account.BeginThrottle(now());
        Announce(EventKind::kThrottled, *task, PS_ROOT_CGROUP, TaskId::kNone,
                 "the kernel left its CPU idle although it was runnable, as a CPU quota does");
        break;
      case Kind::kUnthrottle:
        task->account.EndThrottle(now());
        Announce(EventKind::kUnthrottled, *task);
        break;
      case Kind::kExit:
        Stop(*task, EventKind::kExited, RunState::kGone);
        tasks().ResultOf(task->id()).end = now();
        Retire(*task);
        break;
      default:
        woken_at_.erase(task->view.id);
        task->view.uninterruptible = change.kind == Kind::kDiskSleep ? 1 : 0;
        Stop(*task, EventKind::kBlocked, RunState::kBlocked);
    }
  }

  Task& Create(std::string name, size_t group, const ScheduleChange& change, Cpu cpu) {
    Task& task = tasks().Add(std::move(name), static_cast<int>(group), 0, now());
    task.view.process = task.view.id;
    task.view.cpu = std::max(cpu, 0);
    StorePriority(task, change);
    return task;
  }

  void CreateTask(const ScheduleChange& change, Cpu cpu) {
    const RecordedRun::Thread& thread = run_.threads[change.thread];
    Task& task = Create(thread.name, groups_[thread.group], change, cpu);
    task_of_[change.thread] = task.id();
    if (!thread.cgroup.empty()) tasks().ResultOf(task.id()).cgroup = thread.cgroup;
    const Task* parent = thread.parent != kNobody ? tasks().Find(task_of_[thread.parent]) : nullptr;
    if (parent != nullptr && thread.in_process) task.view.process = parent->view.process;
    Announce(EventKind::kCreated, task, 0, parent != nullptr ? parent->id() : TaskId::kNone);
  }

  // A priority shows only whether a task is real-time. The thread's recorded policy says more.
  void StorePriority(Task& task, const ScheduleChange& change) const {
    const Policy recorded =
        change.thread != kNobody ? run_.threads[change.thread].policy : Policy();
    if (change.priority >= kStrongestNice) {
      task.policy = recorded.ahead_of_plugin() ? Policy() : recorded;
      task.view.nice = int{change.priority};
    } else if (recorded.deadline()) {
      task.policy = recorded;
    } else {
      task.policy = {recorded.realtime() ? recorded.kind : PS_POLICY_FIFO,
                     kTopRealtimePriority -
                         std::min(kKernelNiceZero + change.priority, kKernelWeakestRealtime)};
    }
    task.view.policy = task.policy.kind;
    task.view.realtime_priority = task.policy.realtime_priority;
  }

  void SetPriority(Task& task, const ScheduleChange& change) {
    const Policy policy = task.policy;
    const int nice = task.view.nice;
    StorePriority(task, change);
    if (task.view.nice != nice) Announce(EventKind::kReniced, task, task.view.nice);
    if (task.policy != policy) Announce(EventKind::kPolicyChanged, task, task.policy.kind);
  }

  void Enqueue(Task& task, Cpu cpu, bool is_new) {
    if (cpu != kNoCpu && !task.running()) task.view.cpu = cpu;
    if (task.running()) {
      Stop(task, EventKind::kPreempted, RunState::kRunnable);
    } else if (task.runnable()) {
      // No kind of event stands for a move between run queues, but a change of affinity implies
      // one.
      Announce(EventKind::kAffinityChanged, task, std::ssize(run_.cpus));
    } else if (is_new) {
      task.account.Enter(RunState::kRunnable, now());
      Announce(EventKind::kRunnable, task);
    } else {
      task.account.Wake(now());
      woken_at_[task.view.id] = now();
      Announce(EventKind::kRunnable, task, kRecordedWakeUp);
    }
  }

  // A task whose wake-up is missing goes straight from sleep to its CPU, and has no wake latency.
  void Run(Task& task, Cpu cpu) {
    if (cpu == kNoCpu || running()[cpu] == &task) return;
    if (task.running()) Vacate(task.view.cpu);
    Vacate(cpu);
    if (const auto woken = woken_at_.extract(task.view.id))
      wake_ups_.push_back({now() - woken.mapped(), task.id()});
    PutOnCpu(task, cpu);
  }

  void Vacate(Cpu cpu) {
    if (running()[cpu] != nullptr) Stop(*running()[cpu], EventKind::kBlocked, RunState::kBlocked);
  }

  void RunBystander(const ScheduleChange& change, Cpu cpu) {
    const bool is_gap = change.kind == Kind::kUnknown;
    TaskId& id = bystander_of_[is_gap ? run_.threads.size() + cpu : change.thread];
    if (id == TaskId::kNone) {
      std::string name = "(missing events)";
      if (!is_gap) {
        const RecordedRun::Thread& thread = run_.threads[change.thread];
        name = absl::StrCat(thread.name.empty() ? "task" : Printable(thread.name), "-", thread.tid);
      }
      id = Create(name, groups_.size(), change, cpu).id();
      Announce(EventKind::kCreated, tasks()[id],
               static_cast<int64_t>(is_gap ? Bystander::kGap : Bystander::kDropped));
    }
    SetPriority(tasks()[id], change);
    Run(tasks()[id], cpu);
  }

  // Adds the caveats that concern only the recording. `result.tasks` must be in order of id.
  void NoteLimits(RunResult& result) const {
    if (!result.fidelity) return;
    std::vector<Caveat>& caveats = result.fidelity->caveats;
    Duration unknown{};
    for (const TaskId id : bystander_of_ | std::views::drop(run_.threads.size())) {
      if (id != TaskId::kNone) unknown += result.tasks[IndexOf(id)].run;
    }
    if (unknown > result.elapsed / 100) {
      caveats.push_back({"unknown_time", 1,
                         absl::StrCat("for ", FormatRoughly(unknown),
                                      " of CPU time, the trace does not show what ran")});
    }
    if (!run_.cpus.empty() && run_.cpus.back() >= result.cpus) {
      caveats.push_back({"cpu_numbers", 1,
                         "CPUs are numbered from 0 here, in place of the kernel's CPU " +
                             absl::StrJoin(run_.cpus, ", ")});
    }
  }

  // Leaves the bystanders out of the result, and puts the tasks in the order of the replay.
  void KeepReplayedTasks(RunResult& result) const {
    const std::vector<TaskResult> all = std::exchange(result.tasks, {});
    result.switches = result.migrations = 0;
    result.idle = result.elapsed * result.cpus;
    for (const TaskResult& task : all) {
      result.idle -= task.run;
      if (std::cmp_equal(task.group, groups_.size())) result.overhead += task.run;
    }
    for (const TaskId id : task_of_) {
      if (id == TaskId::kNone) continue;
      const TaskResult& task = result.tasks.emplace_back(all[IndexOf(id)]);
      result.switches += task.dispatches;
      result.migrations += task.migrations;
    }
    result.groups.resize(groups_.size());
    for (const auto& [name, number] : groups_) result.groups[number].name = name;
  }

  const RecordedRun& run_;
  std::map<std::string, size_t> groups_;     // their numbers; the next number is the bystanders'
  std::vector<TaskId> task_of_;              // by thread
  std::vector<TaskId> bystander_of_;         // by thread, and then for the gaps of each CPU
  absl::flat_hash_map<int, Time> woken_at_;  // by task, until it runs
  std::vector<WakeUp> wake_ups_;
};

}  // namespace

absl::StatusOr<RunResult> RecordedResult(const Workload& workload,
                                         const std::vector<Observer*>& observers) {
  if (workload.recorded == nullptr) {
    return At({workload.file},
              BadInput("--recorded needs a kernel trace, but this file is a workload; "
                       "\"plugsched record\" makes a trace"));
  }
  const RecordedRun& run = *workload.recorded;
  RunResult result{.host = kRecordedHost,
                   .workload = workload.file,
                   .scheduler = kRecordedHost,
                   .seed = workload.seed,
                   .hz = workload.fidelity ? workload.fidelity->hz : workload.hz,
                   .cpus = static_cast<int>(run.cpus.size()),
                   .warnings = workload.warnings,
                   .fidelity = workload.fidelity};
  RecordingReader(run, observers).Read(result);
  return result;
}

}  // namespace plugsched
