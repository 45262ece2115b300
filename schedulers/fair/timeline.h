// The entities that wait in one queue, sorted by vruntime or by virtual deadline.
//
// Linux keeps them in a tree. Most queues are short, and most entities join near the back and leave
// from the front, so a sorted list is far cheaper. When a walk along the list gets long, the
// timeline builds a tree as an index, which keeps the amortised time of every operation
// logarithmic. Both are intrusive and allocate no memory.
#pragma once

#include "schedulers/fair/timeline_index.h"
#include "schedulers/fair/virtual_time.h"

namespace plugsched::fair {

// Neither vruntime nor the key may change while the node is in a timeline.
class TimelineNode : public IndexNode {
 public:
  VirtualTime vruntime;

 private:
  template <class, auto, bool>
  friend class Timeline;

  TimelineNode* earlier_ = nullptr;
  TimelineNode* later_ = nullptr;
};

// T derives from TimelineNode, and Key points to the member that orders it. Only a Searchable
// timeline has FirstUpTo.
template <class T, auto Key, bool Searchable>
class Timeline {
 public:
  T* first() const { return static_cast<T*>(first_); }
  static T* After(const T& item) { return static_cast<T*>(item.later_); }

  // The first item whose vruntime is at most `limit`, or nullptr.
  T* FirstUpTo(VirtualTime limit) const
    requires Searchable
  {
    if (first_ == nullptr || first_->vruntime <= limit) return first();
    if (index_.empty()) {
      Node* node = first_->later_;
      for (int steps = 0; steps < kMaxSteps; ++steps, node = node->later_) {
        if (node == nullptr || node->vruntime <= limit) return static_cast<T*>(node);
      }
      BuildIndex();
    }
    return index_.FirstUpTo(limit);
  }

  // The item goes behind those with an equal key.
  void Insert(T& item) {
    Node* earlier = FindPlace(item);
    Node*& link = earlier != nullptr ? earlier->later_ : first_;
    item.earlier_ = earlier;
    item.later_ = link;
    (link != nullptr ? link->earlier_ : last_) = &item;
    link = &item;
  }

  void Remove(T& item) {
    (item.earlier_ != nullptr ? item.earlier_->later_ : first_) = item.later_;
    (item.later_ != nullptr ? item.later_->earlier_ : last_) = item.earlier_;
    if (!index_.empty()) [[unlikely]]
      RemoveFromIndex(item);
  }

 private:
  using Node = TimelineNode;

  // A walk of this length costs about as much as the index does.
  static constexpr int kMaxSteps = 48;
  // An index that is no higher than this holds at most 15 items, and is discarded.
  static constexpr int kDiscardedHeight = 4;

  // Returns the node that a new item follows, or nullptr. Adds the item to the index, if any.
  Node* FindPlace(T& item) {
    if (index_.empty()) [[likely]] {
      Node* node = last_;
      for (int steps = 0; steps < kMaxSteps; ++steps, node = node->earlier_) {
        if (node == nullptr || static_cast<T*>(node)->*Key <= item.*Key) return node;
      }
      BuildIndex();
    }
    return index_.Insert(item);
  }

  [[gnu::noinline, gnu::cold]] void BuildIndex() const {
    for (T* item = first(); item != nullptr; item = After(*item)) index_.Insert(*item);
  }

  [[gnu::noinline, gnu::flatten]] void RemoveFromIndex(T& item) {
    index_.Remove(item);
    if (index_.height() <= kDiscardedHeight) index_ = {};
  }

  Node* first_ = nullptr;
  Node* last_ = nullptr;
  mutable TimelineIndex<T, Key, Searchable> index_;  // holds every item, or none
};

}  // namespace plugsched::fair
