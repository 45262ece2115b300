// One FIFO queue for each priority level, with a bitmap that finds the best in constant time.
// Level 0 is the best. The caller remembers which level holds a task.
#pragma once

#include <array>
#include <cstdint>

#include "plugsched/sdk/cpu_set.h"
#include "plugsched/sdk/queue.h"

namespace plugsched::sdk {

inline constexpr int kNoLevel = -1;

template <class T, int kLevels, class Tag = void>
class PriorityQueues {
 public:
  bool empty() const { return size_ == 0; }
  int size() const { return size_; }
  const Queue<T, Tag>& operator[](int level) const { return queues_[level]; }

  // The best level, from `from` on, that holds a task; or kNoLevel.
  int FirstLevel(int from = 0) const {
    return CpuSpan({kLevels, occupied_.data()}).FirstFrom(from);
  }

  // The head of the best level, or nullptr.
  T* First() const { return empty() ? nullptr : queues_[FirstLevel()].front(); }

  void PushBack(int level, T& item) {
    queues_[level].PushBack(item);
    Recount(level, 1);
  }
  void PushFront(int level, T& item) {
    queues_[level].PushFront(item);
    Recount(level, 1);
  }
  void InsertBefore(int level, T& position, T& item) {
    queues_[level].InsertBefore(position, item);
    Recount(level, 1);
  }
  void Remove(int level, T& item) {
    queues_[level].Remove(item);
    Recount(level, -1);
  }

  // Moves all of level `from` to the back of level `to`, in order.
  void MoveLevel(int from, int to) {
    queues_[to].Append(queues_[from]);
    Recount(from, 0);
    Recount(to, 0);
  }

 private:
  void Recount(int level, int added) {
    const uint64_t bit = uint64_t{1} << (level & 63);
    uint64_t& word = occupied_[level >> 6];
    word = queues_[level].empty() ? word & ~bit : word | bit;
    size_ += added;
  }

  int size_ = 0;
  std::array<uint64_t, (kLevels + 63) / 64> occupied_{};
  std::array<Queue<T, Tag>, kLevels> queues_;
};

}  // namespace plugsched::sdk
