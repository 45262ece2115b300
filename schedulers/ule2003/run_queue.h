// One CPU's run queues, and its counts of threads and of their nice values. Two of the queues
// alternate between the roles "current" and "next"; the third holds the idle class.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/bucket_queue.h"
#include "schedulers/ule2003/rules.h"
#include "schedulers/ule2003/thread.h"

namespace plugsched::ule2003 {

class RunQueue {
 public:
  int threads() const { return threads_; }  // the running one included
  int queued() const { return lanes_[0].size() + lanes_[1].size() + lanes_[kIdleLane].size(); }

  void Count(Thread& thread) {
    ++threads_;
    if (!thread.timeshare()) return;
    thread.counted_nice = thread.nice();
    const int index = thread.nice() + freebsd::kNiceOffset;
    ++with_nice_[index];
    nices_present_ |= uint64_t{1} << index;
  }

  void Uncount(Thread& thread) {
    --threads_;
    if (!thread.counted_nice) return;
    const int index = *thread.counted_nice + freebsd::kNiceOffset;
    if (--with_nice_[index] == 0) nices_present_ ^= uint64_t{1} << index;
    thread.counted_nice.reset();
  }

  // Among its timeshare threads; without any, one weaker than every nice.
  int StrongestNice() const {
    return std::min<int>(std::countr_zero(nices_present_), kNices) - freebsd::kNiceOffset;
  }

  int LaneFor(Turn turn) const {
    if (turn == Turn::kIdle) return kIdleLane;
    return turn == Turn::kCurrent ? current_ : 1 - current_;
  }
  void Exchange() { current_ = 1 - current_; }

  void Insert(Thread& thread) { lanes_[thread.lane].Insert(thread); }
  void Remove(Thread& thread) { lanes_[thread.lane].Remove(thread); }

  Thread* First(Turn turn) const { return lanes_[LaneFor(turn)].First(); }

  // The first thread that passes the test, in the order in which they would run.
  template <class Test>
  Thread* Find(Test test) const {
    for (const Turn turn : {Turn::kCurrent, Turn::kNext, Turn::kIdle}) {
      if (Thread* thread = lanes_[LaneFor(turn)].Find(test)) return thread;
    }
    return nullptr;
  }

  Thread* FirstAllowedOn(sdk::Cpu cpu) const {
    return Find([cpu](const Thread& thread) { return thread.MayRunOn(cpu); });
  }

  const char* NameOf(int lane) const {
    if (lane == kIdleLane) return "idle";
    return lane == current_ ? "current" : "next";
  }

  std::string Describe() const {
    std::string text;
    for (const int lane : {current_, 1 - current_, kIdleLane}) {
      text += lanes_[lane].Describe(NameOf(lane));
    }
    return text;
  }

 private:
  static constexpr int kNices = 2 * freebsd::kNiceOffset + 1;
  static constexpr int kIdleLane = 2;

  int threads_ = 0;
  int current_ = 0;
  std::array<int, kNices> with_nice_{};
  uint64_t nices_present_ = 0;  // a bit for each
  std::array<freebsd::BucketQueue<Thread>, 3> lanes_;
};

}  // namespace plugsched::ule2003
