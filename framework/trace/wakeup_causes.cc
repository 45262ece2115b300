#include "framework/trace/wakeup_causes.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/trace/sleep_pattern.h"

namespace plugsched {
namespace {

using Context = KernelEvent::Context;
using WakeupCounts = absl::flat_hash_map<std::pair<int, int>, int64_t>;  // by waker and sleeper

// Statistics on those sleeps of one thread that an interrupt may have ended.
class WakeupEvidence {
 public:
  WakeupEvidence(const RecordedThread& thread, int index, const WakeupCounts& counts)
      : index_(index), counts_(counts) {
    std::vector<const ThreadAction*> timed;
    for (const ThreadAction& action : thread.actions) {
      if (!action.IsSleep() || action.context == Context::kTask) continue;
      if (action.other != kNobody && IsMutual(action)) continue;
      if (!action.uninterruptible && action.context != Context::kSoftInterrupt)
        timed.push_back(&action);

      ++(action.context == Context::kHardInterrupt ? hard_interrupts_ : ambiguous_);
      if (action.other != kNobody)
        max_from_one_waker_ = std::max(max_from_one_waker_, Count(action.other, index));
    }
    const std::optional<SleepPattern> pattern = SleepPatternOf(timed);
    timer_driven_ = pattern && pattern->exact;
  }

  // Whether the running task, rather than an interrupt, probably ended this sleep.
  bool SuggestsTask(const ThreadAction& sleep) const {
    constexpr int64_t kMinSamples = 8;
    if (sleep.context == Context::kSoftInterrupt && sleep.uninterruptible) return false;
    if (IsMutual(sleep)) return true;
    if (sleep.context == Context::kUnknown) {
      // A timer fires on the CPU where it was set.
      if (sleep.from_other_cpu) return true;
      if (timer_driven_) return false;
    }
    // An interrupt hits whichever task is running, including the idle task. So wake-ups that are
    // scattered over many wakers come from interrupts.
    const int64_t all = ambiguous_ + (sleep.context == Context::kUnknown ? hard_interrupts_ : 0);
    const bool scattered = all >= kMinSamples && 4 * max_from_one_waker_ < 3 * all;
    return !scattered;
  }

 private:
  int64_t Count(int waker, int sleeper) const {
    const auto found = counts_.find({waker, sleeper});
    return found != counts_.end() ? found->second : 0;
  }

  // Whether this thread also wakes its waker. Two tasks that keep waking each other are
  // communicating.
  bool IsMutual(const ThreadAction& sleep) const {
    constexpr int64_t kMaxWakeupsPerReply = 32;
    return kMaxWakeupsPerReply * Count(index_, sleep.other) >= Count(sleep.other, index_);
  }

  int index_;
  const WakeupCounts& counts_;
  int64_t ambiguous_ = 0;
  int64_t hard_interrupts_ = 0;
  int64_t max_from_one_waker_ = 0;
  bool timer_driven_ = false;
};

// Whether the thread keeps a fixed number of children running, as make does. Such a thread waits
// for the exit of any child, not of a particular child.
bool RunsJobPool(const RecordedThread& thread) {
  int refills = 0;
  bool slot_free = false;
  for (const ThreadAction& action : thread.actions) {
    if (action.kind == ThreadAction::Kind::kFork && std::exchange(slot_free, false)) ++refills;
    if (action.children >= 0) slot_free = action.children > 0;
  }
  return refills >= 2;
}

void FindJoins(RecordedThread& thread) {
  const bool pool = RunsJobPool(thread);
  bool after_timer = false;
  for (ThreadAction& action : thread.actions) {
    if (!action.IsSleep()) continue;
    // A join has no timeout, so a wait that may have timed out stays a wait for that one child.
    const bool may_be_resumed = std::exchange(
        after_timer, action.IsEndedByTimer() && action.call != WaitOutcome::Call::kSleep);
    if (!may_be_resumed && (action.children == 0 || (action.children > 0 && pool))) {
      action = {.kind = ThreadAction::Kind::kJoin,
                .causal = true,
                .number = action.children,
                .work = action.work,
                .time = action.time,
                .slept = action.slept};
    }
  }
}

// Whether the action is a sleep that the task on the waking CPU may have ended.
bool MayBeCausal(const ThreadAction& sleep) {
  const bool expired = sleep.timed_out || sleep.call == WaitOutcome::Call::kSleep;
  return sleep.IsSleep() && sleep.other != kNobody && (sleep.context == Context::kTask || !expired);
}

// A thread that was busy until a signal ended it would have worked on, had the signal come later.
// What it does after the signal is only to clean up.
void FindKill(RecordedThread& thread, std::deque<RecordedThread>& threads) {
  if (!thread.exited || 2 * (thread.run + thread.wait) < thread.end - thread.start) return;
  Duration place{};
  for (ThreadAction& action : thread.actions) {
    place += action.work;
    if (action.kind != ThreadAction::Kind::kKilled || thread.run - place > thread.run / 10)
      continue;
    action.causal = threads[action.other].actions[action.number].causal = true;
    return;
  }
}

}  // namespace

bool IsKernelThread(const RecordedThread& thread) {
  constexpr std::array<std::string_view, 14> kPrefixes{
      "kworker/", "ksoftirqd/", "migration/", "irq/",       "rcu_",  "rcuop/", "rcuc/",
      "kswapd",   "kthreadd",   "kcompactd",  "khugepaged", "jbd2/", "mmcqd/", "watchdog/"};
  return std::ranges::any_of(
      kPrefixes, [&](std::string_view prefix) { return thread.name.starts_with(prefix); });
}

WakeupGuesses AttributeWakeups(RecordedHistory& history) {
  std::deque<RecordedThread>& threads = history.threads;
  WakeupCounts counts;
  std::vector<bool> in_kernel;
  for (int index = 0; index < std::ssize(threads); ++index) {
    FindJoins(threads[index]);
    in_kernel.push_back(IsKernelThread(threads[index]));
    for (const ThreadAction& action : threads[index].actions) {
      if (action.IsSleep() && action.other != kNobody) ++counts[{action.other, index}];
    }
  }

  WakeupGuesses guesses;
  for (int index = 0; index < std::ssize(threads); ++index) {
    RecordedThread& thread = threads[index];
    if (!thread.replayed()) continue;
    FindKill(thread, threads);
    const WakeupEvidence evidence(thread, index, counts);
    for (ThreadAction& sleep : thread.actions) {
      if (!MayBeCausal(sleep)) continue;
      // A kernel thread that wakes a user thread acts for a device, so the sleep stays a fixed
      // delay.
      if (in_kernel[sleep.other] && !in_kernel[index]) continue;
      const bool woken_by_child = threads[sleep.other].parent == index && sleep.uninterruptible;
      sleep.causal = sleep.context == Context::kTask ||
                     (woken_by_child && sleep.context == Context::kUnknown) ||
                     evidence.SuggestsTask(sleep);
      threads[sleep.other].actions[sleep.number].causal = sleep.causal;
      if (sleep.context != Context::kTask)
        ++(sleep.causal ? guesses.from_task : guesses.from_interrupt);
    }
  }
  return guesses;
}

}  // namespace plugsched
