// The calendar queue of batch threads: a ring of slots, with a cursor that advances with the stat
// clock. A thread with a worse priority is inserted further ahead of the cursor, so it waits
// longer, but the cursor eventually reaches every thread.
#pragma once

#include <cstdint>
#include <string>

#include "plugsched/sdk.h"
#include "schedulers/freebsd/bucket_queue.h"
#include "schedulers/ule/formulas.h"
#include "schedulers/ule/thread.h"

namespace plugsched::ule {

class Ring {
 public:
  static constexpr int kSlots = freebsd::kLists;

  int size() const { return slots_.size(); }

  // Makes the turns of every stat tick up to this one, so that an idle CPU needs no ticks.
  // The insert cursor is never more than one slot ahead: a thread waiting at the other holds both.
  void TurnUntil(int64_t tick) {
    if (tick <= turned_until_) return;
    if (slots_.empty()) {
      insert_ = remove_ = static_cast<int>((insert_ + tick - turned_until_) % kSlots);
    } else {
      for (int64_t turns = tick - turned_until_; turns > 0 && insert_ == remove_; --turns) {
        insert_ = (insert_ + 1) % kSlots;
        FollowInsertCursor();
      }
    }
    turned_until_ = tick;
  }

  void InsertByPriority(Thread& thread, const PriorityScale& scale) {
    const int distance = kSlots * (thread.priority - scale.best_batch()) / scale.batch_levels();
    int slot = (insert_ + distance) % kSlots;
    // The longest wait must not wrap round into the shortest.
    if (slot == remove_ && insert_ != remove_) slot = (slot + kSlots - 1) % kSlots;
    slots_.InsertIn(slot, thread, freebsd::End::kTail);
  }

  void InsertDue(Thread& thread, freebsd::End end) { slots_.InsertIn(remove_, thread, end); }

  void Remove(Thread& thread) {
    slots_.Remove(thread);
    FollowInsertCursor();
  }

  Thread* First() const {
    return slots_.Find([](const Thread& /*thread*/) { return true; }, remove_);
  }

  // The thread that is next to run is given away only as a last resort.
  Thread* OfferTo(sdk::Cpu cpu) const {
    Thread* first = First();
    Thread* later = slots_.Find(
        [&](const Thread& thread) { return &thread != first && thread.MayRunOn(cpu); }, remove_);
    if (later != nullptr) return later;
    return first != nullptr && first->MayRunOn(cpu) ? first : nullptr;
  }

  template <class Visit>
  void ForEach(Visit visit) const {
    slots_.ForEach(visit);
  }

  std::string Describe() const { return slots_.Describe("ring", remove_); }

 private:
  void FollowInsertCursor() {
    if (slots_[remove_].empty()) remove_ = insert_;
  }

  int insert_ = 0;
  int remove_ = 0;
  int64_t turned_until_ = 0;  // stat tick
  freebsd::BucketQueue<Thread> slots_;
};

}  // namespace plugsched::ule
