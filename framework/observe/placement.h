// Finds poor use of several CPUs: one idles while a task that may use it waits, or a task leaves an
// idle CPU for one that is no better.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/history.h"

namespace plugsched {

class IdleCpuDetector {
 public:
  explicit IdleCpuDetector(const History& history)
      : history_(history), restricted_waiters_of_(history.cpu_count()) {}

  void Pass(Time from, Time until) {
    if (history_.waiting() > 0 && history_.running() < history_.cpu_count()) {
      PassBesideIdleCpus(from, until);
    } else {
      spell_began_ = kNever;
    }
  }

  // Around each event that the history takes in: `sign` is -1 before it and +1 after.
  void Count(const Event& event, int sign) {
    const TaskHistory& task = history_[event.task];
    if (task.restricted && task.state == TaskHistory::State::kWaiting) CountWaiter(task, sign);
  }

  std::optional<Finding> Finish(Time end) const;

 private:
  void CountWaiter(const TaskHistory& task, int sign);
  void PassBesideIdleCpus(Time from, Time until);
  int WastedCpus() const;
  void NoteExample(Time until);

  const History& history_;
  int restricted_waiters_ = 0;
  std::vector<int> restricted_waiters_of_;  // for each CPU, those that may use it

  Duration wasted_{};
  Time spell_began_ = kNever;
  Duration longest_spell_{};
  Duration example_length_{};
  Finding example_;
};

class MigrationDetector {
 public:
  explicit MigrationDetector(const History& history) : history_(history) {}

  void OnDispatch(const Event& event) {
    ++dispatches_;
    const TaskHistory& task = history_[event.task];
    if (task.cpu != event.cpu && task.has_run && history_.IsIdle(task.cpu) &&
        task.MayRunOn(task.cpu)) {
      NoteMove({event.task, task.cpu, event.cpu});
    }
  }

  // The CPU that was left must still be idle when all of the instant's picks have been made.
  void EndInstant(Time now) {
    if (!moves_.empty()) JudgeMoves(now);
  }

  std::optional<Finding> Finish() const;

 private:
  struct Move {
    TaskId task = TaskId::kNone;
    Cpu from = kNoCpu;
    Cpu to = kNoCpu;
  };

  void NoteMove(const Move& move);
  void JudgeMoves(Time now);
  bool IsCoreIdle(Cpu cpu, Cpu but_for) const;

  const History& history_;
  std::vector<Move> moves_;
  int64_t dispatches_ = 0;
  int64_t needless_ = 0;
  Move first_;
  Time first_at_{};
};

}  // namespace plugsched
