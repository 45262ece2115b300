#include "framework/trace/programs.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_replace.h"
#include "framework/trace/inferred_waits.h"
#include "framework/trace/sleep_pattern.h"
#include "framework/trace/task_names.h"
#include "framework/trace/wakeup_causes.h"

namespace plugsched {
namespace {

using Context = KernelEvent::Context;

constexpr int kTimer = 0;  // the index of the only timer; each task has its own instance
constexpr int64_t kMaxWaitsPerPeriod = 16;
// A task that works until it is killed looks for the signal after each such burst.
constexpr Duration kWorkBetweenLooks = std::chrono::microseconds(250);

// The change of policy and nice value that takes a task from one kernel priority to another.
Properties ChangeBetween(int from, int to) {
  Properties change;
  if (from == to) return change;
  if (const Policy policy = PolicyOfPriority(to); policy != Policy()) {
    change.policy = policy;
    return change;
  }
  change.nice = std::min(to - kKernelNiceZero, kWeakestNice - 1);
  if (PolicyOfPriority(from) != Policy()) change.policy = Policy();
  return change;
}

// Adds to the workload the objects that its tasks share, and maps threads to tasks.
class WorkloadBuilder {
 public:
  WorkloadBuilder(const RecordedHistory& history, Workload& workload) : workload_(workload) {
    std::vector<const RecordedThread*> replayed;
    for (const RecordedThread& thread : history.threads) {
      task_of_.push_back(thread.replayed() ? static_cast<int>(replayed.size()) : kNoObject);
      if (thread.replayed()) replayed.push_back(&thread);
    }
    workload.tasks = NamedTasks(replayed);
    workload.timers = {{.name = "catch-up", .catch_up = true}};
  }

  int TaskOf(int thread) const { return task_of_[thread]; }

  // Each pair of waker and sleeper has its own semaphore, so that a wake-up that comes early in the
  // replay is saved for the right sleep.
  int Semaphore(int waker, int sleeper) {
    const auto [entry, added] =
        semaphores_.try_emplace({waker, sleeper}, static_cast<int>(semaphores_.size()));
    if (added) {
      std::string name = absl::StrReplaceAll(
          workload_.tasks[TaskOf(waker)].name + ">" + workload_.tasks[TaskOf(sleeper)].name,
          {{" ", "_"}});
      if (const int uses = ++name_uses_[name]; uses > 1) absl::StrAppend(&name, "#", uses);
      workload_.semaphores.push_back({name});
    }
    return entry->second;
  }

  Step Change(const Properties& change) {
    workload_.changes.push_back(change);
    return {.action = Action::kChange, .object = static_cast<int>(workload_.changes.size()) - 1};
  }

  int TimeoutOf(Duration length, Duration chore) {
    const auto [entry, added] =
        timeouts_.try_emplace({length, chore}, static_cast<int>(timeouts_.size()));
    if (added) workload_.timeouts.push_back({Span::Exactly(length), Span::Exactly(chore)});
    return entry->second;
  }

  // The kernel priority that a task inherits from its parent.
  int& InheritedPriority(int task) {
    return inherited_priorities_.try_emplace(task, kKernelNiceZero).first->second;
  }

 private:
  Workload& workload_;
  std::vector<int> task_of_;
  absl::flat_hash_map<std::pair<int, int>, int> semaphores_;
  std::map<std::pair<Duration, Duration>, int> timeouts_;
  absl::flat_hash_map<std::string, int> name_uses_;
  absl::flat_hash_map<int, int> inherited_priorities_;
};

// Translates one thread's actions into the steps of its task.
class ProgramWriter {
 public:
  ProgramWriter(const RecordedThread& thread, int index, WorkloadBuilder& builder, TaskSpec& task)
      : thread_(thread), index_(index), builder_(builder), task_(task) {
    for (const ThreadAction& action : thread.actions) {
      if (action.IsEndedByTimer()) timed_.push_back(&action);
    }
    // A thread that mostly waits for others keeps their pace, whatever timer it also has.
    if (kMaxWaitsPerPeriod * std::ssize(timed_) >= thread.WaitsForThreads())
      pattern_ = SleepPatternOf(timed_);
  }

  void Write() {
    const int inherited = builder_.InheritedPriority(builder_.TaskOf(index_));
    priority_ = thread_.first_priority.value_or(inherited);
    task_.properties = ChangeBetween(inherited, priority_);
    task_.steps.reserve(2 * thread_.actions.size() + 1);
    bool is_in_chore = false;
    for (const ThreadAction& action : thread_.actions) {
      // The replay does a chore for each of its own timeouts, in place of the recorded ones.
      if (!is_in_chore) work_ += action.work;
      if (action.IsSleep() || action.kind == ThreadAction::Kind::kJoin)
        is_in_chore = action.resumed;
      if (!action.resumed) Translate(action);
    }
    work_ += thread_.last_work;
    AddWork();
    if (task_.steps.empty()) task_.steps.emplace_back();
  }

 private:
  void Translate(const ThreadAction& action) {
    switch (action.kind) {
      case ThreadAction::Kind::kSleep: TranslateSleep(action); break;
      case ThreadAction::Kind::kWake:
        if (action.causal)
          Add({.action = Action::kPost, .object = builder_.Semaphore(index_, action.other)});
        break;
      case ThreadAction::Kind::kFork:
        if (const int child = builder_.TaskOf(action.other); child != kNoObject) {
          builder_.InheritedPriority(child) = priority_;
          Add({.action = Action::kFork,
               .object = child,
               .number = std::min(action.number, kMaxLiveTasks)});
        }
        break;
      case ThreadAction::Kind::kJoin:
        Add({.action = Action::kJoin, .number = std::min(action.number, kMaxLiveTasks)});
        break;
      case ThreadAction::Kind::kYield: Add({.action = Action::kYield}); break;
      case ThreadAction::Kind::kKilled:
        if (!action.causal) break;
        work_ = {};
        Add({.action = Action::kTake,
             .object = builder_.Semaphore(action.other, index_),
             .timeout = builder_.TimeoutOf({}, kWorkBetweenLooks)});
        break;
      case ThreadAction::Kind::kExec: Add({.action = Action::kExec}); break;
      case ThreadAction::Kind::kPriority: {
        const Properties change =
            ChangeBetween(std::exchange(priority_, action.number), action.number);
        if (change.nice) Add(builder_.Change({.nice = change.nice}));
        if (change.policy) Add(builder_.Change({.policy = change.policy}));
        break;
      }
    }
  }

  void TranslateSleep(const ThreadAction& sleep) {
    if (sleep.causal) {
      const bool is_inferred = sleep.hidden && sleep.timeout == Duration(0);
      const Duration timeout = is_inferred ? thread_.usual_timeout : sleep.timeout;
      Add({.action = Action::kTake,
           .object = builder_.Semaphore(sleep.other, index_),
           .number = sleep.uninterruptible ? 1 : 0,
           .timeout =
               timeout > Duration(0) ? builder_.TimeoutOf(timeout, thread_.chore) : kNoObject});
    } else if (sleep.IsEndedByTimer()) {
      TranslateTimer(sleep);
    } else if (sleep.uninterruptible) {
      Delay(Action::kDisk, sleep.slept);
    } else {
      Delay(sleep.context == Context::kSoftInterrupt ? Action::kNet : Action::kSleep, sleep.slept);
    }
  }

  void TranslateTimer(const ThreadAction& sleep) {
    const ThreadAction* next = ++timed_done_ < timed_.size() ? timed_[timed_done_] : nullptr;
    const auto periods = [&](Duration gap) {
      return pattern_ && pattern_->periodic
                 ? pattern_->PeriodsIn(gap).value_or(0) * pattern_->length
                 : Duration(0);
    };
    const Duration since_period_start =
        period_start_ ? periods(sleep.time - *period_start_) : Duration(0);
    if (since_period_start > Duration(0)) {
      Add({.action = Action::kPeriod, .object = kTimer, .span = Span::Exactly(since_period_start)});
      period_start_ = sleep.time;
      return;
    }
    Delay(Action::kSleep, sleep.slept);
    if (next != nullptr && periods(next->time - sleep.time) > Duration(0)) {
      Add({.action = Action::kStartTimer, .object = kTimer});
      period_start_ = sleep.time;
    }
  }

  // A task that begins by sleeping just starts later.
  void Delay(Action action, Duration length) {
    if (task_.count > 0 && task_.steps.empty() && work_ == Duration(0)) {
      task_.start = Span::Exactly(task_.start.low + length);
    } else if (length > Duration(0)) {
      Add({.action = action, .span = Span::Exactly(length)});
    }
  }

  void Add(const Step& step) {
    AddWork();
    task_.steps.push_back(step);
  }

  void AddWork() {
    if (work_ > Duration(0))
      task_.steps.push_back({.span = Span::Exactly(std::exchange(work_, {}))});
  }

  const RecordedThread& thread_;
  int index_;
  WorkloadBuilder& builder_;
  TaskSpec& task_;
  Duration work_{};
  int priority_ = kKernelNiceZero;
  std::vector<const ThreadAction*> timed_;
  size_t timed_done_ = 0;
  std::optional<SleepPattern> pattern_;
  std::optional<Time> period_start_;
};

void NotePeriodicTasks(const Workload& workload, Fidelity& fidelity) {
  const int64_t periodic = std::ranges::count_if(workload.tasks, [](const TaskSpec& task) {
    return std::ranges::count(task.steps, Action::kPeriod, &Step::action) > 0;
  });
  if (periodic > 0)
    fidelity.caveats.push_back(
        {"periodic", periodic, Counted(periodic, "task") + " assumed to wake on a periodic timer"});
}

}  // namespace

Policy PolicyOfPriority(std::optional<int> priority) {
  if (!priority || *priority > kKernelWeakestRealtime + 1) return {};
  return {PS_POLICY_FIFO, kTopRealtimePriority - std::clamp(*priority, 0, kKernelWeakestRealtime)};
}

void AddPrograms(RecordedHistory& history, Time origin, Workload& workload, Fidelity& fidelity) {
  InferWaits(history, fidelity);
  WorkloadBuilder builder(history, workload);
  for (int index = 0; index < std::ssize(history.threads); ++index) {
    RecordedThread& thread = history.threads[index];
    if (!thread.replayed()) continue;
    TaskSpec& task = workload.tasks[builder.TaskOf(index)];
    if (thread.in_process) task.kind = PS_KIND_THREAD;
    if (IsKernelThread(thread)) task.kind = PS_KIND_KERNEL;
    if (thread.parent != kNobody) {
      task.count = 0;
    } else {
      task.start = Span::Exactly(thread.start - origin);
    }
    ProgramWriter(thread, index, builder, task).Write();
    thread.actions = std::vector<ThreadAction>();
    thread.stints = std::vector<Stint>();
  }
  NotePeriodicTasks(workload, fidelity);
}

}  // namespace plugsched
