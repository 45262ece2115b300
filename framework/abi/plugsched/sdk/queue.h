// An intrusive double-ended queue: no allocation, and removal in constant time.
//
// An sdk::Task can be in one Queue<Task> at a time. For a second, derive from a tagged link too:
//
//   struct Sleepers;
//   struct Task : sdk::Task, sdk::Link<Sleepers> {};
//   sdk::Queue<Task, Sleepers> sleepers;
#pragma once

#include <stdexcept>
#include <utility>

#include "plugsched/abi.h"

namespace plugsched::sdk {

template <class Tag = void>
class Link {
 private:
  template <class, class>
  friend class Queue;

  Link* previous_ = nullptr;
  Link* next_ = nullptr;
  bool linked_ = false;
};

// Queueing an item twice, or removing one that is in no queue, throws std::logic_error, which the
// SDK reports as a fault of the plugin.
template <class T, class Tag = void>
class Queue {
 public:
  // Stays valid if the item that it stands on is removed.
  class Iterator {
   public:
    explicit Iterator(T* item) : item_(item), next_(item != nullptr ? Next(*item) : nullptr) {}
    T& operator*() const { return *item_; }
    Iterator& operator++() { return *this = Iterator(next_); }
    bool operator==(const Iterator& other) const { return item_ == other.item_; }

   private:
    T* item_;
    T* next_;
  };

  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  Queue(Queue&& other) noexcept { Append(other); }
  Queue& operator=(Queue&& other) noexcept {
    std::swap(front_, other.front_);
    std::swap(back_, other.back_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Queue() = default;

  bool empty() const { return front_ == nullptr; }
  int size() const { return size_; }
  T* front() const { return static_cast<T*>(front_); }
  T* back() const { return static_cast<T*>(back_); }
  Iterator begin() const { return Iterator(front()); }
  Iterator end() const { return Iterator(nullptr); }

  static bool IsQueued(const Link<Tag>& item) { return item.linked_; }
  static T* Next(const Link<Tag>& item) { return static_cast<T*>(item.next_); }
  static T* Previous(const Link<Tag>& item) { return static_cast<T*>(item.previous_); }

  void PushBack(T& item) { Insert(item, back_, nullptr); }
  void PushFront(T& item) { Insert(item, nullptr, front_); }
  void InsertBefore(T& position, T& item) {
    Link<Tag>& next = position;
    Insert(item, next.previous_, &next);
  }

  void Remove(T& item) {
    if (!IsQueued(item)) Refuse("removed a task that is in no queue");
    Unlink(item);
  }

  // Remove, for an item that is known to be here.
  void Unlink(Link<Tag>& link) noexcept {
    (link.previous_ != nullptr ? link.previous_->next_ : front_) = link.next_;
    (link.next_ != nullptr ? link.next_->previous_ : back_) = link.previous_;
    link = {};
    --size_;
  }

  T* PopFront() {
    T* item = front();
    if (item != nullptr) Unlink(*item);
    return item;
  }

  // Removes and returns the first task that may run on `cpu`, if any.
  T* PopFirstAllowed(ps_cpu_id cpu) {
    T* task = front();
    while (task != nullptr && !task->MayRunOn(cpu)) task = Next(*task);
    if (task != nullptr) Unlink(*task);
    return task;
  }

  // Moves all of `other` to the back of this queue, in order.
  void Append(Queue& other) noexcept {
    if (other.empty()) return;
    other.front_->previous_ = back_;
    (back_ != nullptr ? back_->next_ : front_) = std::exchange(other.front_, nullptr);
    back_ = std::exchange(other.back_, nullptr);
    size_ += std::exchange(other.size_, 0);
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void Refuse(const char* misuse) {
    throw std::logic_error(misuse);
  }

  void Insert(Link<Tag>& link, Link<Tag>* previous, Link<Tag>* next) {
    if (link.linked_) Refuse("queued a task that is already in a queue");
    link.linked_ = true;
    link.previous_ = previous;
    link.next_ = next;
    (previous != nullptr ? previous->next_ : front_) = &link;
    (next != nullptr ? next->previous_ : back_) = &link;
    ++size_;
  }

  Link<Tag>* front_ = nullptr;
  Link<Tag>* back_ = nullptr;
  int size_ = 0;
};

}  // namespace plugsched::sdk
