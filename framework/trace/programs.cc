#include "framework/trace/programs.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_replace.h"
#include "framework/trace/causes.h"
#include "framework/trace/rhythm.h"
#include "framework/trace/task_names.h"

namespace plugsched {
namespace {

using Context = KernelEvent::Context;

constexpr int kTimer = 0;  // each task has its own of this kind

// What must change to go from one of the kernel's priorities to another. SCHED_DEADLINE, at -1,
// becomes the top real-time priority.
Properties ChangeBetween(int from, int to) {
  const auto realtime = [](int priority) { return priority <= kKernelWeakestRealtime + 1; };
  Properties change;
  if (from == to) return change;
  if (realtime(to)) {
    change.policy = {PS_POLICY_FIFO,
                     kTopRealtimePriority - std::clamp(to, 0, kKernelWeakestRealtime)};
    return change;
  }
  change.nice = std::min(to - kKernelNiceZero, kWeakestNice - 1);
  if (realtime(from)) change.policy = Policy();
  return change;
}

bool IsTimed(const ThreadAction& action) {
  return action.kind == ThreadAction::Kind::kSleep && !action.believed && !action.uninterruptible &&
         action.context != Context::kSoftInterrupt && action.context != Context::kTask;
}

// What all the programs share.
class Stage {
 public:
  Stage(const RecordedHistory& history, Workload& workload) : workload_(workload) {
    std::vector<const RecordedThread*> replayed;
    for (const RecordedThread& thread : history.threads) {
      task_of_.push_back(thread.replayed() ? static_cast<int>(replayed.size()) : kNoObject);
      if (thread.replayed()) replayed.push_back(&thread);
    }
    workload.tasks = NamedTasks(replayed);
    workload.timers = {{.name = "catch-up", .catch_up = true}};
  }

  int TaskOf(int thread) const { return task_of_[thread]; }

  // One for each pair, so that a wake-up which comes early is remembered for the right sleep.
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

  // The priority that a task inherits.
  int& BirthPriority(int task) {
    return birth_priorities_.try_emplace(task, kKernelNiceZero).first->second;
  }

 private:
  Workload& workload_;
  std::vector<int> task_of_;
  absl::flat_hash_map<std::pair<int, int>, int> semaphores_;
  absl::flat_hash_map<std::string, int> name_uses_;
  absl::flat_hash_map<int, int> birth_priorities_;
};

class ProgramWriter {
 public:
  ProgramWriter(const RecordedThread& thread, int index, Stage& stage, TaskSpec& task)
      : thread_(thread), index_(index), stage_(stage), task_(task) {
    for (const ThreadAction& action : thread.actions) {
      if (IsTimed(action)) timed_.push_back(&action);
    }
    rhythm_ = RhythmOf(timed_);
  }

  void Write() {
    const int inherited = stage_.BirthPriority(stage_.TaskOf(index_));
    priority_ = thread_.first_priority.value_or(inherited);
    task_.properties = ChangeBetween(inherited, priority_);
    task_.steps.reserve(2 * thread_.actions.size() + 1);
    for (const ThreadAction& action : thread_.actions) {
      work_ += action.work;
      Translate(action);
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
        if (action.believed)
          Add({.action = Action::kPost, .object = stage_.Semaphore(index_, action.other)});
        break;
      case ThreadAction::Kind::kFork:
        if (const int child = stage_.TaskOf(action.other); child != kNoObject) {
          stage_.BirthPriority(child) = priority_;
          Add({.action = Action::kFork,
               .object = child,
               .number = std::min(action.number, kMaxLiveTasks)});
        }
        break;
      case ThreadAction::Kind::kJoin:
        Add({.action = Action::kJoin, .number = std::min(action.number, kMaxLiveTasks)});
        break;
      case ThreadAction::Kind::kExec: Add({.action = Action::kExec}); break;
      case ThreadAction::Kind::kPriority: {
        const Properties change =
            ChangeBetween(std::exchange(priority_, action.number), action.number);
        if (change.nice) Add(stage_.Change({.nice = change.nice}));
        if (change.policy) Add(stage_.Change({.policy = change.policy}));
        break;
      }
    }
  }

  void TranslateSleep(const ThreadAction& sleep) {
    if (sleep.believed) {
      Add({.action = Action::kTake,
           .object = stage_.Semaphore(sleep.other, index_),
           .number = sleep.uninterruptible ? 1 : 0});
    } else if (IsTimed(sleep)) {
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
      return rhythm_ && rhythm_->periodic ? rhythm_->PeriodsIn(gap).value_or(0) * rhythm_->length
                                          : Duration(0);
    };
    const Duration since_beat = last_beat_ ? periods(sleep.woken - *last_beat_) : Duration(0);
    if (since_beat > Duration(0)) {
      Add({.action = Action::kPeriod, .object = kTimer, .span = Span::Exactly(since_beat)});
      last_beat_ = sleep.woken;
      return;
    }
    Delay(Action::kSleep, sleep.slept);
    if (next != nullptr && periods(next->woken - sleep.woken) > Duration(0)) {
      Add({.action = Action::kStartTimer, .object = kTimer});
      last_beat_ = sleep.woken;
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
  Stage& stage_;
  TaskSpec& task_;
  Duration work_{};
  int priority_ = kKernelNiceZero;
  std::vector<const ThreadAction*> timed_;
  size_t timed_done_ = 0;
  std::optional<Rhythm> rhythm_;
  std::optional<Time> last_beat_;
};

}  // namespace

void AddPrograms(RecordedHistory& history, Time origin, Workload& workload) {
  Stage stage(history, workload);
  for (int index = 0; index < std::ssize(history.threads); ++index) {
    RecordedThread& thread = history.threads[index];
    if (!thread.replayed()) continue;
    TaskSpec& task = workload.tasks[stage.TaskOf(index)];
    if (thread.in_process) task.kind = PS_KIND_THREAD;
    if (IsKernelThread(thread)) task.kind = PS_KIND_KERNEL;
    if (thread.parent != kNobody) {
      task.count = 0;
    } else {
      task.start = Span::Exactly(thread.start - origin);
    }
    ProgramWriter(thread, index, stage, task).Write();
    thread.actions = std::vector<ThreadAction>();
  }
}

}  // namespace plugsched
