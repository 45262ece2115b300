// A dispatch queue (DSQ): tasks in the order of their insertion, or else of their virtual time.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "framework/scx/constants.h"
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
  using Tasks = std::multimap<Place, Task*>;

  // The part of a task that its queue uses. A built-in queue is always FIFO and has no iterator, so
  // it is a linked list. A queue that the scheduler has created is a tree.
  struct Links {
    Task* previous = nullptr;
    Task* next = nullptr;
    Tasks::iterator place;
    Tasks::node_type spare_node;  // saves an allocation for each insertion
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
  // These return null if there is none.
  Task* front() const { return front_; }
  Task* After(const Task& task) const;
  Task* FirstAllowedOn(Cpu cpu) const;

  // These are only for a queue that the scheduler has created.
  const Tasks& tasks() const { return tasks_; }
  bool is_by_vtime() const { return is_by_vtime_; }
  uint64_t insertions() const { return insertions_; }

 private:
  bool is_built_in() const { return (id_ & kDsqBuiltIn) != 0; }
  void InsertInList(Task& task, bool at_head);
  void InsertInTree(Task& task, uint64_t flags);
  void RemoveFromTree(Task& task);

  uint64_t id_;
  int64_t size_ = 0;
  Task* front_ = nullptr;
  Task* back_ = nullptr;  // of a list
  Tasks tasks_;
  bool is_by_vtime_ = false;
  uint64_t insertions_ = 0;
};

}  // namespace plugsched::scx
