#include "framework/scx/dispatch_queue.h"

#include "framework/scx/ejection.h"
#include "framework/scx/task.h"

namespace plugsched::scx {
namespace {

// Schedulers build large ids out of fields of bits.
constexpr uint64_t kSmallestHexadecimalId = 1 << 16;

constexpr uint64_t kFlagsForHead = kEnqHead | kEnqPreempt;

}  // namespace

[[gnu::cold, gnu::noinline]] std::string DispatchQueue::Name() const {
  if (id_ == kDsqGlobal) return "the global dispatch queue";
  if (id_ >= kDsqLocalOn)
    return absl::StrCat("the local dispatch queue of CPU ", id_ - kDsqLocalOn);
  if (id_ >= kSmallestHexadecimalId) return absl::StrCat("dispatch queue 0x", absl::Hex(id_));
  return absl::StrCat("dispatch queue ", id_);
}

void DispatchQueue::Insert(Task& task, uint64_t flags) {
  if (!is_built_in()) {
    InsertInTree(task, flags);
  } else if ((flags & kEnqByVtime) == 0) {
    InsertInList(task, (flags & kFlagsForHead) != 0);
  } else {
    Eject("it inserted ", task.Name(), " by virtual time into ", Name(), ", which is always FIFO");
  }
  task.queue = this;
  ++size_;
}

void DispatchQueue::InsertInList(Task& task, bool at_head) {
  Task* previous = task.links.previous = at_head ? nullptr : back_;
  Task* next = task.links.next = at_head ? front_ : nullptr;
  (previous != nullptr ? previous->links.next : front_) = &task;
  (next != nullptr ? next->links.previous : back_) = &task;
}

void DispatchQueue::InsertInTree(Task& task, uint64_t flags) {
  const bool by_vtime = (flags & kEnqByVtime) != 0;
  if (!empty() && by_vtime != is_by_vtime_)
    Eject("it mixed FIFO and virtual-time tasks in ", Name(), ", when it inserted ", task.Name());
  is_by_vtime_ = by_vtime;
  ++insertions_;
  // In a FIFO queue, keys rise from 0 towards the tail and fall from 0 towards the head.
  const uint64_t fifo_key = (flags & kFlagsForHead) != 0 ? -insertions_ : insertions_;
  const Place place{by_vtime ? task.scx().dsq_vtime : fifo_key, insertions_};
  Links& links = task.links;
  if (links.spare_node.empty()) [[unlikely]] {
    links.place = tasks_.emplace(place, &task);
  } else {
    links.spare_node.key() = place;
    links.place = tasks_.insert(tasks_.end(), std::move(links.spare_node));
  }
  front_ = tasks_.begin()->second;
}

void DispatchQueue::Remove(Task& task) {
  task.queue = nullptr;
  --size_;
  if (!is_built_in()) {
    RemoveFromTree(task);
    return;
  }
  Task* previous = task.links.previous;
  Task* next = task.links.next;
  (previous != nullptr ? previous->links.next : front_) = next;
  (next != nullptr ? next->links.previous : back_) = previous;
}

void DispatchQueue::RemoveFromTree(Task& task) {
  task.links.spare_node = tasks_.extract(task.links.place);
  front_ = size_ > 0 ? tasks_.begin()->second : nullptr;
}

Task* DispatchQueue::After(const Task& task) const {
  if (is_built_in()) return task.links.next;
  const auto next = std::next(task.links.place);
  return next != tasks_.end() ? next->second : nullptr;
}

Task* DispatchQueue::FirstAllowedOn(Cpu cpu) const {
  Task* task = front_;
  while (task != nullptr && !task->allowed.Contains(cpu)) task = After(*task);
  return task;
}

}  // namespace plugsched::scx
