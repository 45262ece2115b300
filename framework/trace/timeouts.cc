#include "framework/trace/timeouts.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "framework/trace/hidden_wakeups.h"
#include "framework/trace/sleep_pattern.h"

namespace plugsched {
namespace {

using Call = WaitOutcome::Call;

// A thread that finds nothing to do after a timeout is asleep again within this much work. It may
// take longer, up to a tenth of the timeout, if nothing suggests that a message came.
constexpr Duration kShortChore = std::chrono::microseconds(100);
constexpr int kChoresPerTimeout = 10;
// The chore of a thread whose waits never timed out in the recording: about two system calls.
constexpr Duration kAssumedChore = std::chrono::microseconds(10);
constexpr size_t kMaxPartners = 8;
// A partner that exits within this part of a timeout after its expiry was told to stop.
constexpr int kStoppingPart = 50;
// A thread that other threads wake this many times for each expiry takes its pace from them.
constexpr int64_t kWakeupsInClosedLoop = 10;

// A sleep that a timer ended, in a call that may have been waiting for something else.
struct Expiry {
  ThreadAction* sleep = nullptr;
  ThreadAction* next_wait = nullptr;
  Duration work{};           // from this sleep until the next
  Time dispatched = kNever;  // when the thread next ran
  bool acts = false;         // before its next sleep, the thread wakes or forks another
  bool kills = false;        // it sends a fatal signal before its next sleep
  bool overtaken = false;    // what it was waiting for came while it waited for a CPU
  int partner = kNobody;     // a thread that often wakes it, and that was still at work

  bool WasServed() const { return sleep->call == Call::kWait && !sleep->timed_out; }
  bool IsChore() const {
    return !acts && !WasServed() && next_wait != nullptr &&
           (work <= kShortChore || (!overtaken && work <= sleep->slept / kChoresPerTimeout));
  }
};

// An interrupt that comes before a wait's timeout is the event itself, as from a timerfd or an
// alarm.
bool MayHaveExpired(const ThreadAction& sleep) {
  if (!sleep.IsEndedByTimer() || sleep.call == Call::kSleep) return false;
  return sleep.call == Call::kUnknown || sleep.timed_out ||
         (sleep.timeout > Duration(0) && sleep.slept >= sleep.timeout - sleep.timeout / 10);
}

bool CanHaveTimeout(const ThreadAction& wait) {
  return wait.IsSleep() && (wait.causal || wait.resumed) && !wait.uninterruptible;
}

// The timeouts that one thread asked for.
class TimeoutLengths {
 public:
  explicit TimeoutLengths(std::vector<Duration> values) : values_(std::move(values)) {
    std::ranges::sort(values_);
  }

  // If the values vary, they are taken to be what was left of one interval, as in an event loop
  // that has a periodic timer.
  Duration Usual() const {
    if (values_.empty()) return {};
    const Duration median = values_[values_.size() / 2];
    return 2 * CountNear(median) > std::ssize(values_) ? median : values_.back();
  }

  // The timeout to replay in place of one that the trace gives.
  Duration For(Duration recorded) const {
    const Duration usual = Usual();
    const bool is_own = recorded > 2 * usual ||
                        (2 * recorded < usual && 4 * CountNear(recorded) >= std::ssize(values_));
    return is_own ? recorded : usual;
  }

 private:
  int64_t CountNear(Duration value) const {
    return std::ranges::upper_bound(values_, value + value / 10) -
           std::ranges::lower_bound(values_, value - value / 10);
  }

  std::vector<Duration> values_;
};

// Finds the timeouts of one thread.
class TimeoutFinder {
 public:
  TimeoutFinder(RecordedHistory& history, int index, ThreadPasts& pasts)
      : history_(history), thread_(history.threads[index]), index_(index), pasts_(pasts) {}

  void Run(HiddenWakeups& hidden, TimeoutCounts& counts) {
    FindExpiries();
    if (task_wakeups_ == 0) return;
    if (!expiries_.empty()) FindPartners();
    if (!expiries_.empty() && IsDrivenByTimer()) {
      SetTimeouts({});
      return;
    }
    has_chores_ = std::ranges::any_of(expiries_, &Expiry::IsChore);
    // Whether a wait is resumed depends on how the next wait ends, so this goes backwards.
    std::vector<Duration> lengths;
    std::ranges::reverse(expiries_);
    for (const Expiry& expiry : expiries_) {
      if (!Reinterpret(expiry, hidden)) continue;
      ++(expiry.sleep->call == Call::kUnknown ? counts.guessed : counts.known);
      if (expiry.sleep->timeout == Duration(0)) lengths.push_back(expiry.sleep->slept);
    }
    SetTimeouts(std::move(lengths));
  }

 private:
  void FindExpiries() {
    Duration place{};
    bool is_open = false;  // the last expiry has not reached its next wait
    for (ThreadAction& action : thread_.actions) {
      place += action.work;
      if (is_open) {
        // A coarse clock can hide a stint, but the thread has run by its next action.
        Expiry& expiry = expiries_.back();
        expiry.work += action.work;
        expiry.kills = expiry.kills || action.fatal;
        expiry.dispatched = std::min(expiry.dispatched, action.time - action.slept);
      }
      if (!action.IsSleep() && action.kind != ThreadAction::Kind::kJoin) {
        const bool acts = action.causal || action.kind == ThreadAction::Kind::kFork ||
                          action.kind == ThreadAction::Kind::kExec;
        if (is_open && acts) expiries_.back().acts = true;
        continue;
      }
      if (is_open) expiries_.back().next_wait = &action;
      if (action.causal) ++task_wakeups_;
      if (action.causal && action.other != kNobody) ++wakers_[action.other];
      is_open = MayHaveExpired(action) && place > Duration(0) && place < thread_.run_when_reaped;
      if (is_open) expiries_.push_back({.sleep = &action});
    }
  }

  void FindPartners() {
    std::vector<std::pair<int, int64_t>> wakers(wakers_.begin(), wakers_.end());
    std::ranges::stable_sort(wakers, std::greater(), &std::pair<int, int64_t>::second);
    wakers.resize(std::min(wakers.size(), kMaxPartners));
    for (Expiry& expiry : expiries_) {
      const Time fired = expiry.sleep->time;
      expiry.dispatched =
          std::max(fired, std::min(expiry.dispatched, pasts_[index_].StintFrom(fired).start));
      if (expiry.dispatched == kNever) continue;
      Time latest = Time::min();
      for (const auto& [waker, count] : wakers) {
        const ThreadPast& past = pasts_[waker];
        const Time ran = past.LastRanBy(expiry.dispatched);
        if (ran <= latest || !past.WasActive(fired, expiry.dispatched)) continue;
        latest = ran;
        expiry.partner = waker;
        expiry.overtaken = past.FellAsleep(fired, expiry.dispatched) || expiry.WasServed();
      }
    }
  }

  // Whether the timer is the reason for the thread's work, as in a client that sends at a fixed
  // rate.
  bool IsDrivenByTimer() const {
    int64_t unprompted = 0;   // it did more than a chore, though no partner was at work
    int64_t unexplained = 0;  // it did more than a chore, with no sign of a message
    std::vector<const ThreadAction*> sleeps;
    for (const Expiry& expiry : expiries_) {
      sleeps.push_back(expiry.sleep);
      if (expiry.IsChore() || expiry.overtaken) continue;
      ++unexplained;
      if (expiry.partner == kNobody) ++unprompted;
    }
    const int64_t all = std::ssize(expiries_);
    if (4 * all >= task_wakeups_ && (4 * unprompted > all || 2 * unexplained > all)) return true;
    // A thread like cyclictest's does little, but keeps to a grid that no timeout would.
    const std::optional<SleepPattern> pattern = SleepPatternOf(sleeps);
    return pattern && pattern->periodic && pattern->exact && all >= 10 * task_wakeups_ &&
           expiries_.front().sleep->call == Call::kUnknown;
  }

  // Whether the thread acted because its time was up, as timeout(1) does: it killed its partner, or
  // the partner stopped too soon afterwards for that to be chance.
  bool StopsPartner(const Expiry& expiry) const {
    if (expiry.partner == kNobody || !history_.threads[expiry.partner].exited) return false;
    const RecordedThread& partner = history_.threads[expiry.partner];
    const Duration left = partner.run - pasts_[expiry.partner].RunBefore(expiry.dispatched);
    const bool is_last_try = expiry.next_wait == nullptr || expiry.next_wait->causal;
    return expiry.kills || (is_last_try && left <= expiry.sleep->slept / kStoppingPart);
  }

  // Returns false if the sleep stays as it is.
  bool Reinterpret(const Expiry& expiry, HiddenWakeups& hidden) {
    ThreadAction& sleep = *expiry.sleep;
    if (!expiry.WasServed() && StopsPartner(expiry)) return false;
    if (expiry.IsChore() && CanHaveTimeout(*expiry.next_wait)) {
      sleep.resumed = true;
      chores_.push_back(expiry.work);
      return true;
    }
    // Chores that lead up to a real sleep are part of that sleep.
    if (expiry.partner == kNobody || (expiry.IsChore() && expiry.next_wait->IsEndedByTimer()))
      return false;
    // A thread that has no habit of waiting again meant its timeout as a deadline.
    const bool in_closed_loop = task_wakeups_ >= kWakeupsInClosedLoop * std::ssize(expiries_);
    if (!expiry.overtaken && !in_closed_loop && !has_chores_) return false;
    // The thread found something to do, so it waits until its partner has got as far again.
    sleep.causal = sleep.hidden = true;
    sleep.other = expiry.partner;
    hidden.AddWake(expiry.partner, pasts_[expiry.partner].RunBefore(expiry.dispatched), index_);
    return true;
  }

  // A wait that was served in time may time out under another scheduler. If the trace does not give
  // its timeout, it is assumed to have the thread's usual one, unless it outlasted that.
  void SetTimeouts(std::vector<Duration> lengths) {
    for (const ThreadAction& action : thread_.actions) {
      if ((action.causal || action.resumed) && action.timeout > Duration(0))
        lengths.push_back(action.timeout);
    }
    const TimeoutLengths timeouts(std::move(lengths));
    const Duration usual = timeouts.Usual();
    thread_.chore = chores_.empty() ? kAssumedChore : Median(chores_);
    bool was_resumed = false;
    for (ThreadAction& action : thread_.actions) {
      if (!action.IsSleep()) continue;
      if (action.causal && action.timeout > Duration(0)) {
        action.timeout = timeouts.For(action.timeout);
      } else if (action.causal && !action.uninterruptible &&
                 (was_resumed || action.hidden ||
                  (action.call == Call::kUnknown && action.slept <= usual))) {
        action.timeout = usual;
      }
      was_resumed = action.resumed;
    }
    thread_.usual_timeout = usual;
  }

  const RecordedHistory& history_;
  RecordedThread& thread_;
  int index_;
  ThreadPasts& pasts_;
  std::vector<Expiry> expiries_;
  std::map<int, int64_t> wakers_;  // how often each thread woke this one
  int64_t task_wakeups_ = 0;
  bool has_chores_ = false;
  std::vector<Duration> chores_;
};

}  // namespace

TimeoutCounts InferTimeouts(RecordedHistory& history, ThreadPasts& pasts) {
  HiddenWakeups hidden(history);
  TimeoutCounts counts;
  for (int index = 0; index < std::ssize(history.threads); ++index) {
    if (history.threads[index].replayed()) TimeoutFinder(history, index, pasts).Run(hidden, counts);
  }
  hidden.Insert();
  return counts;
}

}  // namespace plugsched
