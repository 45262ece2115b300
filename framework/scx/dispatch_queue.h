// A dispatch queue (DSQ): tasks in the order of their insertion, or else of their virtual time.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "framework/scx/cpumask.h"

namespace plugsched::scx {

struct Task;

class DispatchQueue {
 public:
  // A task's place in the order. It stays meaningful after the task has left.
  struct Place {
    uint64_t key = 0;
    uint64_t serial = 0;  // insertions are numbered from 1

    // Virtual time may wrap round, so keys are compared by their difference.
    bool operator<(const Place& other) const {
      return key != other.key ? static_cast<int64_t>(key - other.key) < 0 : serial < other.serial;
    }
  };
  using Index = std::multimap<Place, Task*>;

  // The part of a task that its queue uses.
  struct Links {
    Task* previous = nullptr;
    Task* next = nullptr;
    Place place;
    Index::iterator entry;        // while the queue has an index
    Index::node_type spare_node;  // saves an allocation for each entry
  };

  explicit DispatchQueue(uint64_t id) : id_(id) {}

  // For example, "dispatch queue 3" or "the local dispatch queue of CPU 0".
  std::string Name() const;

  // `flags` are those of an enqueue. A mixture of the two orders ejects the scheduler.
  void Insert(Task& task, uint64_t flags);
  void Remove(Task& task);

  uint64_t id() const { return id_; }
  int64_t size() const { return size_; }
  bool empty() const { return front_ == nullptr; }
  bool is_by_vtime() const { return is_by_vtime_; }
  uint64_t insertions() const { return insertions_; }

  // These return null if there is none.
  Task* front() const { return front_; }
  Task* back() const { return back_; }
  Task* FirstAllowedOn(Cpu cpu) const;
  Task* FirstAfter(const Place& place);
  Task* LastBefore(const Place& place);

 private:
  [[noreturn]] void RefuseOrder(const Task& task, bool by_vtime) const;
  void Link(Task& task, Task* previous);
  void InsertInOrder(Task& task);
  void BuildIndex();
  void AddToIndex(Task& task);
  void RemoveFromIndex(Task& task);

  uint64_t id_;
  int64_t size_ = 0;
  // The tasks form a linked list, since most join and leave near an end. The first search that goes
  // far along the list builds the index, which then holds every task until the queue is empty.
  Task* front_ = nullptr;
  Task* back_ = nullptr;
  Index index_;
  bool is_by_vtime_ = false;
  uint64_t insertions_ = 0;
};

}  // namespace plugsched::scx
