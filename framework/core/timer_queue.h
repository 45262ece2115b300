// One-shot timers. They fire in order of due time, and then in the order in which they were set.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "framework/model/time.h"

namespace plugsched {

enum class TimerOwner : uint8_t {
  kHost,
  kPlugin,
  kClass,
  kRetry,
  kChargeTick,
  kQuota,
  kRealtimeLimit
};

// A pending timer. It is never removed early: its owner cancels it by forgetting its serial number.
struct Timer {
  Time due;
  uint64_t serial;
  uint64_t key;
  TimerOwner owner;
};

// Holds the pending timers. Timers of equal length come due in the order in which they were set, so
// a FIFO ring holds most timers. The slower heap holds only timers that were set out of order.
class TimerQueue {
 public:
  // Returns the timer's serial number, which is never 0.
  uint64_t Add(Time due, TimerOwner owner, uint64_t key) {
    if (due < next_due_) next_due_ = due;
    ++last_serial_;
    if (!FitsInRing(due)) {
      AddOutOfOrder(due, owner, key);
      return last_serial_;
    }
    if (tail_ - head_ > mask_) [[unlikely]]
      Grow();
    Queued(tail_++) = {due, last_serial_, key, owner};
    return last_serial_;
  }

  // Adds a timer that fires before all others that are due at the same time. It has no serial
  // number.
  void AddFirst(Time due, TimerOwner owner) {
    next_due_ = std::min(next_due_, due);
    AddToHeap({due, 0, 0, owner});
  }

  Time NextDue() const { return next_due_; }

  Timer Pop() {
    if (heap_due_ == next_due_) return PopEither();
    const Timer timer = Queued(head_++);
    UpdateNextDue();
    return timer;
  }

 private:
  struct Later {
    bool operator()(const Timer& left, const Timer& right) const {
      return left.due != right.due ? left.due > right.due : left.serial > right.serial;
    }
  };

  Timer& Queued(size_t place) { return ring_[place & mask_]; }

  bool FitsInRing(Time due) { return head_ == tail_ || due >= Queued(tail_ - 1).due; }

  void UpdateNextDue() {
    next_due_ = heap_due_;
    if (head_ != tail_ && Queued(head_).due < next_due_) next_due_ = Queued(head_).due;
  }

  // Doubles the ring by appending a copy of it, so that each timer is still found under the new
  // mask.
  [[gnu::noinline]] void Grow() {
    ring_.resize(2 * ring_.size());
    std::copy_n(ring_.begin(), mask_ + 1, ring_.begin() + static_cast<ptrdiff_t>(mask_) + 1);
    mask_ = ring_.size() - 1;
  }

  // The ring's last timer moves to the heap. Otherwise one distant timer would keep all the others
  // out of the ring until it fired.
  [[gnu::noinline]] void AddOutOfOrder(Time due, TimerOwner owner, uint64_t key) {
    AddToHeap(Queued(--tail_));
    const Timer timer{due, last_serial_, key, owner};
    if (FitsInRing(due)) {
      Queued(tail_++) = timer;
    } else {
      AddToHeap(timer);
    }
  }

  [[gnu::noinline]] void AddToHeap(const Timer& timer) {
    heap_.push_back(timer);
    std::push_heap(heap_.begin(), heap_.end(), Later());
    heap_due_ = heap_.front().due;
  }

  [[gnu::noinline]] Timer PopEither() {
    const bool queued = heap_.empty() || (head_ != tail_ && Later()(heap_.front(), Queued(head_)));
    const Timer timer = queued ? Queued(head_++) : PopHeap();
    UpdateNextDue();
    return timer;
  }

  Timer PopHeap() {
    std::pop_heap(heap_.begin(), heap_.end(), Later());
    const Timer timer = heap_.back();
    heap_.pop_back();
    heap_due_ = heap_.empty() ? kNever : heap_.front().due;
    return timer;
  }

  Time next_due_ = kNever;
  Time heap_due_ = kNever;
  std::vector<Timer> ring_{1};
  size_t mask_ = 0;
  size_t head_ = 0;
  size_t tail_ = 0;
  std::vector<Timer> heap_;
  uint64_t last_serial_ = 0;
};

}  // namespace plugsched
