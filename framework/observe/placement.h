// Detects poor placement on a machine with several CPUs: CPUs that are idle while tasks wait, and
// needless migrations.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/history.h"

namespace plugsched {

// Detects CPUs that stay idle while a task that may use them is waiting. An episode is an unbroken
// stretch of time in which that is so.
class IdleCpuDetector {
 public:
  explicit IdleCpuDetector(const History& history)
      : history_(history), restricted_waiters_of_(history.cpu_count()) {}

  bool MayBeWasting() const {
    return history_.waiting() > 0 && history_.running() < history_.cpu_count();
  }
  void EndEpisode() { episode_began_ = kNever; }
  void Advance(Time from, Time until) {
    MayBeWasting() ? AdvanceWithIdleCpus(from, until) : EndEpisode();
  }

  // Keeps count of the waiting tasks that have a restricted affinity. Call it with `sign` -1 before
  // the history applies an event, and with +1 afterwards.
  void Count(const Event& event, int sign) {
    const TaskHistory& task = history_[event.task];
    if (task.restricted && task.state == TaskHistory::State::kWaiting) CountWaiter(task, sign);
  }

  std::optional<Finding> Finish(Time end) const;

 private:
  void CountWaiter(const TaskHistory& task, int sign);
  void AdvanceWithIdleCpus(Time from, Time until);
  int WastedCpus() const;
  int WastedCpusBesideThrottles() const;
  void NoteExample(Time until);

  const History& history_;
  int restricted_waiters_ = 0;
  std::vector<int> restricted_waiters_of_;  // for each CPU, how many of them may use it

  Duration wasted_{};
  Time episode_began_ = kNever;
  Duration longest_episode_{};
  Duration example_length_{};
  Finding example_;
};

// Detects tasks that leave an idle core for a CPU that is no faster.
class MigrationDetector {
 public:
  explicit MigrationDetector(const History& history) : history_(history) {}

  bool LeavesIdleCpu(const Event& dispatch) const {
    const TaskHistory& task = history_[dispatch.task];
    return task.cpu != dispatch.cpu && task.has_run && history_.IsIdle(task.cpu);
  }
  void CountDispatch() { ++dispatches_; }
  void OnDispatch(const Event& event) {
    CountDispatch();
    const TaskHistory& task = history_[event.task];
    if (LeavesIdleCpu(event) && task.MayRunOn(task.cpu))
      NoteMove({event.task, task.cpu, event.cpu});
  }
  bool has_moves() const { return !moves_.empty(); }

  // A move is needless only if the old CPU is still idle after all of the instant's picks.
  void EndInstant(Time now) {
    if (has_moves()) CheckMoves(now);
  }

  std::optional<Finding> Finish() const;

 private:
  struct Move {
    TaskId task = TaskId::kNone;
    Cpu from = kNoCpu;
    Cpu to = kNoCpu;
  };

  void NoteMove(const Move& move);
  void CheckMoves(Time now);
  bool IsCoreIdle(Cpu cpu, Cpu except) const;

  const History& history_;
  std::vector<Move> moves_;
  int64_t dispatches_ = 0;
  int64_t needless_ = 0;
  Move first_;
  Time first_at_{};
};

}  // namespace plugsched
