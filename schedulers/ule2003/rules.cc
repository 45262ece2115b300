#include "schedulers/ule2003/rules.h"

#include <algorithm>

#include "schedulers/freebsd/history.h"
#include "schedulers/freebsd/priorities.h"

namespace plugsched::ule2003 {
namespace {

using freebsd::History;
using freebsd::kHistoryUnitsPerHzTick;
using freebsd::kWorstScore;

constexpr int kBestPriority = freebsd::kBands2003.timeshare;
constexpr int kLevels = freebsd::kBestIdleClassPriority - kBestPriority;
// Before November, sleep was given only the levels that nice leaves over.
constexpr int kLevelsBesideNice = kLevels - 2 * freebsd::kNiceOffset;

int Timeshare(int64_t priority) {
  return static_cast<int>(
      std::clamp<int64_t>(priority, kBestPriority, freebsd::kWorstTimesharePriority));
}

class SliceRange {
 public:
  explicit SliceRange(const Tunables& tunables) : tunables_(tunables) {}

  int64_t shortest() const { return tunables_.slice_min.value(); }
  int64_t longest() const { return tunables_.slice_max.value(); }

  // The longest slice, less that part of the range. It can fall below the shortest.
  int64_t Shortened(int64_t part, int64_t whole) const {
    return longest() - (longest() - shortest() + 1) * part / whole;
  }

 private:
  const Tunables& tunables_;
};

// One counter, which sleep fills and running drains.
class January final : public Rules {
 public:
  explicit January(const Tunables& tunables) : slices_(tunables) {}

  int UserPriority(const Thread& thread) const override {
    const int64_t earned = kLevelsBesideNice * thread.sleep_credit / kFullCredit;
    return Timeshare(kBestPriority + freebsd::kNiceOffset + kLevelsBesideNice - earned +
                     thread.nice());
  }

  // Three fifths by credit and two by priority. The second part is negative for most hogs.
  void GrantSlice(Thread& thread, int /*strongest_nice*/) const override {
    const int64_t by_credit = slices_.Shortened(thread.sleep_credit, kFullCredit);
    const int64_t by_priority =
        slices_.Shortened(thread.own_priority - kBestPriority, kLevelsBesideNice);
    thread.slice =
        std::max(slices_.shortest(),
                 std::min(3 * (by_credit / 5) + 2 * (by_priority / 5), slices_.longest()));
    thread.sleep_credit /= 2;
  }

  // There is no idle queue yet, so the idle class is served as if it were real-time.
  Turn TurnFor(const Thread& thread) const override {
    return thread.sleep_credit > kInteractiveCredit || !thread.timeshare() ? Turn::kCurrent
                                                                           : Turn::kNext;
  }

  void ChargeTick(Thread& thread) const override {
    if (thread.sleep_credit > 0) --thread.sleep_credit;
  }
  void CreditSleep(Thread& thread, int64_t hz_ticks) const override {
    thread.sleep_credit = std::min(thread.sleep_credit + hz_ticks, kFullCredit);
  }
  void Fork(Thread& parent, Thread& child) const override {
    child.sleep_credit = parent.sleep_credit;
    child.slice = parent.slice;
  }
  void Exit(Thread& parent, const Thread& child) const override {
    parent.sleep_credit = child.sleep_credit;
  }

  int64_t WindowSeconds() const override { return 60; }
  std::string Verdict(const Thread& thread) const override {
    return sdk::Text("sleep credit ", thread.sleep_credit, ", threshold ", kInteractiveCredit);
  }

 private:
  // In hz ticks.
  static constexpr int64_t kFullCredit = 2 * kHz;
  static constexpr int64_t kInteractiveCredit = kHz / 4;

  SliceRange slices_;
};

// What June and November share: a score of run against sleep, and slices from a window of nice.
class Scored : public Rules {
 public:
  Scored(const Tunables& tunables, int threshold) : slices_(tunables), threshold_(threshold) {}

  void GrantSlice(Thread& thread, int strongest_nice) const override {
    const int distance = std::max(0, thread.nice() - strongest_nice);
    if (IsInteractive(thread)) {
      thread.slice = slices_.shortest();
    } else {
      thread.slice = distance <= kNiceWindow ? slices_.Shortened(distance, kNiceWindow) : 0;
    }
  }

  Turn TurnFor(const Thread& thread) const final {
    if (thread.timeshare()) {
      return IsInteractive(thread) || IsBoosted(thread) ? Turn::kCurrent : Turn::kNext;
    }
    return thread.priority < freebsd::kBestIdleClassPriority ? Turn::kCurrent : Turn::kIdle;
  }

  int64_t WindowSeconds() const final { return 10; }
  std::string Verdict(const Thread& thread) const final {
    return sdk::Text(IsInteractive(thread) ? "" : "not ", "interactive: score ", Score(thread),
                     ", threshold ", threshold_);
  }

 protected:
  // A stat tick is charged as a whole hz tick, which overstates running by a quarter.
  static constexpr int64_t kHistoryPerStatTick = kHistoryUnitsPerHzTick;

  static int Score(const Thread& thread) { return thread.history.Score(0); }
  virtual bool IsBoosted(const Thread& thread) const = 0;

 private:
  static constexpr int kNiceWindow = 19;

  bool IsInteractive(const Thread& thread) const { return Score(thread) < threshold_; }

  SliceRange slices_;
  int threshold_;
};

class June final : public Scored {
 public:
  explicit June(const Tunables& tunables) : Scored(tunables, kThreshold) {}

  int UserPriority(const Thread& thread) const override {
    return Timeshare(kBestPriority + freebsd::kNiceOffset +
                     kLevelsBesideNice * Score(thread) / kWorstScore + thread.nice());
  }

  void GrantSlice(Thread& thread, int strongest_nice) const override {
    Scored::GrantSlice(thread, strongest_nice);
    if (thread.history.total() > kHistoryLimit) thread.history.Divide(kThrottle);
  }

  void ChargeTick(Thread& thread) const override { thread.history.run += kHistoryPerStatTick; }
  void CreditSleep(Thread& thread, int64_t hz_ticks) const override {
    thread.history.sleep += hz_ticks * kHistoryUnitsPerHzTick;
  }
  void Fork(Thread& parent, Thread& child) const override { child.history = parent.history; }

  // Each child doubles its parent's history. The original overflows; this keeps the ratio.
  void Exit(Thread& parent, const Thread& child) const override {
    parent.history.run += child.history.run;
    parent.history.sleep += child.history.sleep;
    parent.history.ShrinkTowards(kOverflowGuard);
  }

 private:
  static constexpr int kThreshold = 20;
  static constexpr int64_t kThrottle = 10;
  // In history units.
  static constexpr int64_t kHistoryLimit = kHz / 10 * kHistoryUnitsPerHzTick;
  static constexpr int64_t kOverflowGuard = int64_t{1} << 56;

  bool IsBoosted(const Thread& thread) const override { return thread.priority < kBestPriority; }
};

class November final : public Scored {
 public:
  explicit November(const Tunables& tunables) : Scored(tunables, kThreshold) {}

  int UserPriority(const Thread& thread) const override {
    return Timeshare(kBestPriority + kLevels * Score(thread) / kWorstScore + thread.nice());
  }

  void ChargeTick(Thread& thread) const override { Extend(thread, {.run = kHistoryPerStatTick}); }
  void CreditSleep(Thread& thread, int64_t hz_ticks) const override {
    const int64_t sleep = hz_ticks * kHistoryUnitsPerHzTick;
    if (sleep >= kHistoryLimit) {
      thread.history = {.run = 1, .sleep = kHistoryLimit};
    } else {
      Extend(thread, {.sleep = sleep});
    }
  }
  void Fork(Thread& parent, Thread& child) const override {
    child.history = parent.history;
    child.history.ShrinkTowards(kHistoryLimitAtFork);
    child.window = parent.window;
    ChargeTick(parent);
  }
  void Exit(Thread& parent, const Thread& child) const override {
    Extend(parent, {.run = child.history.run});
  }

 private:
  static constexpr int kThreshold = 30;
  // In history units.
  static constexpr int64_t kHistoryLimit = 5 * kHz * kHistoryUnitsPerHzTick;
  static constexpr int64_t kHistoryLimitAtFork = kHz / 2 * kHistoryUnitsPerHzTick;

  static void Extend(Thread& thread, History more) {
    thread.history.run += more.run;
    thread.history.sleep += more.sleep;
    if (thread.history.total() >= kHistoryLimit) thread.history.Divide(2);
  }

  // Meant for sleep priorities and loans, this also gives another turn to a thread whose user
  // priority has just changed.
  bool IsBoosted(const Thread& thread) const override {
    return thread.priority != thread.user_priority();
  }
};

}  // namespace

std::unique_ptr<Rules> Rules::For(const Tunables& tunables) {
  if (tunables.Is(Snapshot::kJanuary)) return std::make_unique<January>(tunables);
  if (tunables.Is(Snapshot::kJune)) return std::make_unique<June>(tunables);
  return std::make_unique<November>(tunables);
}

}  // namespace plugsched::ule2003
