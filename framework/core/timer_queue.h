// One-shot timers, in order of time and then of setting.
#pragma once

#include <cstdint>
#include <queue>
#include <vector>

#include "framework/model/time.h"

namespace plugsched {

enum class TimerOwner : uint8_t { kHost, kPlugin, kQuantum, kRetry };

// Nothing is ever taken out early: an owner cancels a timer by forgetting its serial.
struct Timer {
  Time due;
  uint64_t serial;
  uint64_t key;
  TimerOwner owner;
};

class TimerQueue {
 public:
  // Returns the timer's serial, which is never 0.
  uint64_t Add(Time due, TimerOwner owner, uint64_t key) {
    heap_.push({due, ++last_serial_, key, owner});
    return last_serial_;
  }

  Time NextDue() const { return heap_.empty() ? kNever : heap_.top().due; }

  Timer Pop() {
    const Timer timer = heap_.top();
    heap_.pop();
    return timer;
  }

 private:
  struct Later {
    bool operator()(const Timer& left, const Timer& right) const {
      return left.due != right.due ? left.due > right.due : left.serial > right.serial;
    }
  };

  std::priority_queue<Timer, std::vector<Timer>, Later> heap_;
  uint64_t last_serial_ = 0;
};

}  // namespace plugsched
