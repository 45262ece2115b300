#include "framework/scx/dispatch_queue.h"

#include <iterator>
#include <utility>

#include "framework/scx/ejection.h"
#include "framework/scx/task.h"

namespace plugsched::scx {
namespace {

// Schedulers build large ids out of fields of bits.
constexpr uint64_t kSmallestHexadecimalId = 1 << 16;

constexpr uint64_t kFlagsForHead = kEnqHead | kEnqPreempt;

// To pass this many tasks in the list costs about as much as to use the index.
constexpr int kMaxTasksPassed = 12;

}  // namespace

[[gnu::cold, gnu::noinline]] std::string DispatchQueue::Name() const {
  if (id_ == kDsqGlobal) return "the global dispatch queue";
  if (id_ >= kDsqLocalOn)
    return absl::StrCat("the local dispatch queue of CPU ", id_ - kDsqLocalOn);
  if (id_ >= kSmallestHexadecimalId) return absl::StrCat("dispatch queue 0x", absl::Hex(id_));
  return absl::StrCat("dispatch queue ", id_);
}

void DispatchQueue::Insert(Task& task, uint64_t flags) {
  const bool by_vtime = (flags & kEnqByVtime) != 0;
  if ((by_vtime && (id_ & kDsqBuiltIn) != 0) || (by_vtime != is_by_vtime_ && !empty()))
    RefuseOrder(task, by_vtime);
  is_by_vtime_ = by_vtime;
  ++insertions_;
  // In a FIFO queue, keys rise from 0 towards the tail and fall from 0 towards the head.
  const uint64_t fifo_key = (flags & kFlagsForHead) != 0 ? -insertions_ : insertions_;
  task.links.place = {by_vtime ? task.scx().dsq_vtime : fifo_key, insertions_};
  if (back_ == nullptr || (index_.empty() && back_->links.place < task.links.place)) {
    Link(task, back_);
  } else {
    InsertInOrder(task);
  }
}

[[gnu::cold, gnu::noinline]] void DispatchQueue::RefuseOrder(const Task& task,
                                                             bool by_vtime) const {
  if (by_vtime && (id_ & kDsqBuiltIn) != 0)
    Eject("it inserted ", task.Name(), " by virtual time into ", Name(), ", which is always FIFO");
  Eject("it mixed FIFO and virtual-time tasks in ", Name(), ", when it inserted ", task.Name());
}

// Puts the task after `previous`, or at the head if that is null.
void DispatchQueue::Link(Task& task, Task* previous) {
  Task* next = std::exchange(previous != nullptr ? previous->links.next : front_, &task);
  (next != nullptr ? next->links.previous : back_) = &task;
  task.links.previous = previous;
  task.links.next = next;
  task.queue = this;
  ++size_;
}

// The queue must not be empty.
[[gnu::flatten, gnu::noinline]] void DispatchQueue::InsertInOrder(Task& task) {
  if (index_.empty()) {
    Task* previous =
        task.links.place < front_->links.place ? nullptr : LastBefore(task.links.place);
    // The search may have built the index.
    if (index_.empty()) {
      Link(task, previous);
      return;
    }
  }
  AddToIndex(task);
  const Index::iterator entry = task.links.entry;
  Link(task, entry != index_.begin() ? std::prev(entry)->second : nullptr);
}

void DispatchQueue::Remove(Task& task) {
  Task* previous = task.links.previous;
  Task* next = task.links.next;
  (previous != nullptr ? previous->links.next : front_) = next;
  (next != nullptr ? next->links.previous : back_) = previous;
  task.queue = nullptr;
  --size_;
  if (!index_.empty()) RemoveFromIndex(task);
}

Task* DispatchQueue::FirstAllowedOn(Cpu cpu) const {
  Task* task = front_;
  while (task != nullptr && !task->allowed.Contains(cpu)) task = task->links.next;
  return task;
}

Task* DispatchQueue::FirstAfter(const Place& place) {
  if (index_.empty()) {
    Task* task = front_;
    for (int passed = 0; passed < kMaxTasksPassed; ++passed, task = task->links.next) {
      if (task == nullptr || place < task->links.place) return task;
    }
    BuildIndex();
  }
  const auto after = index_.upper_bound(place);
  return after != index_.end() ? after->second : nullptr;
}

Task* DispatchQueue::LastBefore(const Place& place) {
  if (index_.empty()) {
    Task* task = back_;
    for (int passed = 0; passed < kMaxTasksPassed; ++passed, task = task->links.previous) {
      if (task == nullptr || task->links.place < place) return task;
    }
    BuildIndex();
  }
  const auto after = index_.lower_bound(place);
  return after != index_.begin() ? std::prev(after)->second : nullptr;
}

[[gnu::noinline]] void DispatchQueue::BuildIndex() {
  for (Task* task = front_; task != nullptr; task = task->links.next) AddToIndex(*task);
}

void DispatchQueue::AddToIndex(Task& task) {
  Links& links = task.links;
  if (links.spare_node.empty()) {
    links.entry = index_.emplace_hint(index_.end(), links.place, &task);
  } else {
    links.spare_node.key() = links.place;
    links.entry = index_.insert(index_.end(), std::move(links.spare_node));
  }
}

[[gnu::noinline]] void DispatchQueue::RemoveFromIndex(Task& task) {
  task.links.spare_node = index_.extract(task.links.entry);
}

}  // namespace plugsched::scx
