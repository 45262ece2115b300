#include "framework/live/player/thread_log.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "framework/live/live_driver.h"

namespace plugsched {
namespace {

// No switch to another thread and back is quicker than this.
constexpr Duration kShortestSwitch = std::chrono::microseconds(1);

// A gap without a context switch is an interrupt or a system call, for which Linux charges the
// thread. If the gap is longer than this, a hypervisor has taken the CPU away.
constexpr Duration kLongestInterrupt = std::chrono::microseconds(250);

// Unlike the thread's CPU clock, this call does not make the scheduler charge the thread.
int64_t OwnSwitches() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

}  // namespace

void ThreadLog::Add(const ThreadRecord& record) const {
  const int64_t index = (*count_)++;
  if (index < kMaxRecords) records_.get()[index] = record;
  if (index == kMaxRecords) state_.End(PlayerMessage::Kind::kTooManySwitches);
}

std::span<ThreadRecord> ThreadLog::records() const {
  return {records_.get(), static_cast<size_t>(std::min(count_->load(), kMaxRecords))};
}

void ThreadWatch::Add(Time time, ThreadRecord::Kind kind, int value) const {
  log_->Add({time, slot_, value, kind});
}

void ThreadWatch::Begin() {
  if (log_ == nullptr) return;
  const int64_t before = std::exchange(switches_, OwnSwitches());
  seen_ = MonotonicNow();
  log_->LatestOf(slot_).seen = seen_;
  Add(seen_, switches_ != before ? ThreadRecord::Kind::kDispatched : ThreadRecord::Kind::kResumed,
      sched_getcpu());
}

void ThreadWatch::CatchUp() {
  Time now = MonotonicNow();
  if (now - seen_ > kShortestSwitch) {
    const bool switched = OwnSwitches() != switches_;
    now = MonotonicNow();
    if (switched || now - seen_ > kLongestInterrupt) {
      Add(seen_, ThreadRecord::Kind::kPreempted);
      Begin();
      return;
    }
  }
  ran_ += now - std::exchange(seen_, now);
  log_->LatestOf(slot_).seen.store(now, std::memory_order_relaxed);
}

void ThreadWatch::Look() {
  if (log_ == nullptr) return;
  CatchUp();
  while (seen_ >= log_->end()) pause();
}

void ThreadWatch::Block(ps_sleep_kind kind, Time due) {
  if (log_ == nullptr) return;
  CatchUp();
  ThreadLog::Latest& latest = log_->LatestOf(slot_);
  latest.waker = kNoSlot;
  latest.woken = std::max(due, seen_);
  Add(seen_, ThreadRecord::Kind::kBlocked, kind);
}

void ThreadWatch::NoteWake(int waker) const {
  if (log_ == nullptr) return;
  ThreadLog::Latest& latest = log_->LatestOf(slot_);
  const Time now = MonotonicNow();
  if (latest.woken.load() <= now) return;
  latest.waker = waker;
  latest.woken = now;
}

void ThreadWatch::Resume() {
  if (log_ == nullptr) return;
  const ThreadLog::Latest& latest = log_->LatestOf(slot_);
  Add(std::clamp(latest.woken.load(), seen_, MonotonicNow()), ThreadRecord::Kind::kWoken,
      latest.waker);
  Begin();
}

void ThreadWatch::Exit() {
  if (log_ == nullptr) return;
  Look();
  Add(seen_, ThreadRecord::Kind::kExited);
}

}  // namespace plugsched
