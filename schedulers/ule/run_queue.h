// The threads that wait for one CPU, in three queues that are served in strict order.
#pragma once

#include <cstdint>
#include <string>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/bucket_queue.h"
#include "schedulers/ule/ring.h"
#include "schedulers/ule/thread.h"

namespace plugsched::ule {

enum class Arrival : uint8_t { kOrdinary, kPreempted, kImproved };

class RunQueue {
 public:
  int size() const { return fast_.size() + ring_.size() + idle_.size(); }
  Ring& ring() { return ring_; }

  // The active priority decides, not the class or the score. The ring catches up with `tick`, the
  // stat tick, only when a thread enters or leaves the ring.
  void Insert(Thread& thread, Arrival arrival, const PriorityScale& scale, int64_t tick) {
    const auto end = arrival == Arrival::kPreempted ? freebsd::End::kHead : freebsd::End::kTail;
    if (thread.priority < scale.best_batch()) {
      thread.lane = Lane::kFast;
      fast_.Insert(thread, end);
    } else if (thread.priority < freebsd::kBestIdleClassPriority) {
      thread.lane = Lane::kRing;
      ring_.TurnUntil(tick);
      arrival == Arrival::kOrdinary ? ring_.InsertByPriority(thread, scale)
                                    : ring_.InsertDue(thread, end);
    } else {
      thread.lane = Lane::kIdle;
      idle_.Insert(thread, end);
    }
  }

  void Remove(Thread& thread, int64_t tick) {
    switch (thread.lane) {
      case Lane::kFast: fast_.Remove(thread); break;
      case Lane::kRing:
        ring_.TurnUntil(tick);
        ring_.Remove(thread);
        break;
      case Lane::kIdle: idle_.Remove(thread); break;
    }
  }

  Thread* First() const {
    if (!fast_.empty()) return fast_.First();
    return ring_.size() > 0 ? ring_.First() : idle_.First();
  }

  // The thread that another CPU would take, if any.
  Thread* OfferTo(sdk::Cpu cpu) const {
    if (Thread* thread = fast_.FirstAllowedOn(cpu)) return thread;
    if (Thread* thread = ring_.OfferTo(cpu)) return thread;
    return idle_.FirstAllowedOn(cpu);
  }

  template <class Visit>
  void ForEach(Visit visit) const {
    fast_.ForEach(visit);
    ring_.ForEach(visit);
    idle_.ForEach(visit);
  }

  std::string Describe() const {
    return fast_.Describe("fast") + ring_.Describe() + idle_.Describe("idle");
  }

 private:
  freebsd::BucketQueue<Thread> fast_;
  Ring ring_;
  freebsd::BucketQueue<Thread> idle_;
};

}  // namespace plugsched::ule
