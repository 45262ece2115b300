// The arithmetic of ingosched: how sleep earns credit, and how credit sets a task's priority.
#pragma once

#include <algorithm>
#include <cstdint>

#include "schedulers/linux26/task.h"

namespace plugsched::ingosched {

inline constexpr int64_t kFullCreditNs = sdk::kSecond;
inline constexpr int64_t kCreditPerBonusNs = 100 * sdk::kMillisecond;
inline constexpr int kMaxBonus = 10;
inline constexpr int kNeutralBonus = kMaxBonus / 2;
inline constexpr int kWorstPriority = linux26::StaticPriority(linux26::kWeakestNice);

// What a user task is left with after a long sleep, even if it had more.
inline constexpr int64_t kLongSleeperCreditNs = 900 * sdk::kMillisecond;

// Why a task last became runnable. It is forgotten once the task runs.
enum class Cause : uint8_t { kNone, kTask, kInterrupt, kDisk };

struct Task : linux26::Task {
  int64_t credit_ns = 0;
  int64_t stamp_ns = 0;  // of its latest wake-up, dispatch or stop
  int64_t slice_left_ticks = 0;
  bool in_first_slice = true;
  Cause cause = Cause::kNone;
  ps_task_id process_parent_id = PS_NO_TASK;  // the task that forked this task's process
};

constexpr int BonusOf(int64_t credit_ns) { return static_cast<int>(credit_ns / kCreditPerBonusNs); }

constexpr int PriorityOf(int nice, int64_t credit_ns) {
  const int priority = linux26::StaticPriority(nice) + kNeutralBonus - BonusOf(credit_ns);
  return std::clamp(priority, 0, kWorstPriority);
}

// The slice jumps from 100 ms at nice 0 to 420 ms at nice -1.
constexpr int64_t SliceMs(int nice) {
  constexpr int kMsPerNice = 5;
  constexpr int kMsPerNegativeNice = 20;
  return (linux26::kWeakestNice + 1 - nice) * (nice < 0 ? kMsPerNegativeNice : kMsPerNice);
}

// The levels by which a task must beat its static priority to be rated interactive.
constexpr int InteractiveMargin(int nice) {
  constexpr int kMarginAtNiceZero = 2;
  constexpr int kNicePerLevel = 4;
  return kMarginAtNiceZero + nice / kNicePerLevel;
}

constexpr bool IsInteractive(int nice, int priority) {
  return priority <= linux26::StaticPriority(nice) - InteractiveMargin(nice);
}

// The most credit that leaves a task only just interactive. Disk sleep earns no more than this, and
// any other sleep that lasts longer marks the task as idle rather than interactive.
constexpr int64_t ThresholdNs(int nice) {
  return (kNeutralBonus + InteractiveMargin(nice) + 1) * kCreditPerBonusNs - sdk::kMillisecond;
}

// The credit after a sleep. The less a task has, the faster it earns.
inline int64_t CreditAfterSleep(const Task& task, int64_t sleep_ns) {
  const int64_t counted_ns = std::min(sleep_ns, kFullCreditNs);
  const int64_t threshold_ns = ThresholdNs(task.nice());
  int64_t credit_ns =
      task.credit_ns + counted_ns * std::max(kMaxBonus - BonusOf(task.credit_ns), 1);
  if (task.kernel_thread()) return std::min(credit_ns, kFullCreditNs);

  if (task.cause == Cause::kDisk) {
    credit_ns = std::max(task.credit_ns, std::min(credit_ns, threshold_ns));
  } else if (counted_ns > threshold_ns) {
    credit_ns = kLongSleeperCreditNs;
  }
  return std::min(credit_ns, kFullCreditNs);
}

// The credit after a run. The more a task has, the less it pays.
constexpr int64_t CreditAfterRun(int64_t credit_ns, int64_t run_ns) {
  const int64_t cost_ns = std::min(run_ns, kFullCreditNs) / std::max(BonusOf(credit_ns), 1);
  return std::max<int64_t>(0, credit_ns - cost_ns);
}

}  // namespace plugsched::ingosched
