#include "framework/trace/causes.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "framework/trace/rhythm.h"

namespace plugsched {
namespace {

using Context = KernelEvent::Context;
using Pairs = absl::flat_hash_map<std::pair<int, int>, int64_t>;  // wakes, by waker and sleeper

bool IsSleep(const ThreadAction& action) { return action.kind == ThreadAction::Kind::kSleep; }

// What is known of all of one thread's sleeps that an interrupt may have ended.
class Evidence {
 public:
  Evidence(const RecordedThread& thread, int index, const Pairs& pairs)
      : index_(index), pairs_(pairs) {
    std::vector<const ThreadAction*> timed;
    for (const ThreadAction& action : thread.actions) {
      if (!IsSleep(action) || action.context == Context::kTask) continue;
      if (action.other != kNobody && IsAnswered(action)) continue;
      if (!action.uninterruptible && action.context != Context::kSoftInterrupt)
        timed.push_back(&action);

      ++(action.context == Context::kHardInterrupt ? hard_ : doubtful_);
      if (action.other != kNobody)
        most_from_one_ = std::max(most_from_one_, Count(action.other, index));
    }
    const std::optional<Rhythm> rhythm = RhythmOf(timed);
    clockwork_ = rhythm && rhythm->exact;
  }

  bool Supports(const ThreadAction& sleep) const {
    constexpr int64_t kFewestForStatistics = 8;
    if (sleep.context == Context::kSoftInterrupt && sleep.uninterruptible) return false;
    if (IsAnswered(sleep)) return true;
    if (sleep.context == Context::kUnknown) {
      // A timer fires on the CPU where it was set.
      if (sleep.from_afar) return true;
      if (clockwork_) return false;
    }
    // Interrupts fall on whoever is there, the idle task included.
    const int64_t all = doubtful_ + (sleep.context == Context::kUnknown ? hard_ : 0);
    const bool scattered = all >= kFewestForStatistics && 4 * most_from_one_ < 3 * all;
    return !scattered;
  }

 private:
  int64_t Count(int waker, int sleeper) const {
    const auto found = pairs_.find({waker, sleeper});
    return found != pairs_.end() ? found->second : 0;
  }

  // Two tasks that keep waking each other are talking.
  bool IsAnswered(const ThreadAction& sleep) const {
    constexpr int64_t kMaxUnanswered = 32;
    return kMaxUnanswered * Count(index_, sleep.other) >= Count(sleep.other, index_);
  }

  int index_;
  const Pairs& pairs_;
  int64_t doubtful_ = 0;
  int64_t hard_ = 0;
  int64_t most_from_one_ = 0;
  bool clockwork_ = false;
};

// Whether it keeps a number of children going, as make does: then any child's exit will do.
bool KeepsAPool(const RecordedThread& thread) {
  int refills = 0;
  bool room = false;
  for (const ThreadAction& action : thread.actions) {
    if (action.kind == ThreadAction::Kind::kFork && std::exchange(room, false)) ++refills;
    if (action.children >= 0) room = action.children > 0;
  }
  return refills >= 2;
}

void FindJoins(RecordedThread& thread) {
  const bool pool = KeepsAPool(thread);
  for (ThreadAction& action : thread.actions) {
    if (action.children == 0 || (action.children > 0 && pool)) {
      action = {.kind = ThreadAction::Kind::kJoin, .number = action.children, .work = action.work};
    }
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

Guesses JudgeWakes(RecordedHistory& history) {
  std::deque<RecordedThread>& threads = history.threads;
  Pairs pairs;
  std::vector<bool> in_kernel;
  for (int index = 0; index < std::ssize(threads); ++index) {
    FindJoins(threads[index]);
    in_kernel.push_back(IsKernelThread(threads[index]));
    for (const ThreadAction& action : threads[index].actions) {
      if (IsSleep(action) && action.other != kNobody) ++pairs[{action.other, index}];
    }
  }

  Guesses guesses;
  for (int index = 0; index < std::ssize(threads); ++index) {
    RecordedThread& thread = threads[index];
    if (!thread.replayed()) continue;
    const Evidence evidence(thread, index, pairs);
    for (ThreadAction& sleep : thread.actions) {
      if (!IsSleep(sleep) || sleep.other == kNobody) continue;
      // A kernel thread that wakes a program stands for a device.
      if (in_kernel[sleep.other] && !in_kernel[index]) continue;
      const bool family = threads[sleep.other].parent == index && sleep.uninterruptible;
      sleep.believed = sleep.context == Context::kTask ||
                       (family && sleep.context == Context::kUnknown) || evidence.Supports(sleep);
      threads[sleep.other].actions[sleep.number].believed = sleep.believed;
      if (sleep.context != Context::kTask) ++(sleep.believed ? guesses.believed : guesses.doubted);
    }
  }
  return guesses;
}

}  // namespace plugsched
