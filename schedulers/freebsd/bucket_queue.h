// FreeBSD's run queue: 64 FIFO lists, each shared by four neighbouring priorities.
#pragma once

#include <cstdint>
#include <string>

#include "plugsched/sdk.h"

namespace plugsched::freebsd {

inline constexpr int kLists = 64;
inline constexpr int kPrioritiesPerList = 4;

enum class End : uint8_t { kTail, kHead };

template <class T>
class BucketQueue {
 public:
  static int ListFor(int priority) { return priority / kPrioritiesPerList; }

  bool empty() const { return lists_.empty(); }
  int size() const { return lists_.size(); }
  const sdk::Queue<T>& operator[](int list) const { return lists_[list]; }

  void Insert(T& thread, End end = End::kTail) { InsertIn(ListFor(thread.priority), thread, end); }
  void InsertIn(int list, T& thread, End end) {
    thread.list = list;
    end == End::kHead ? lists_.PushFront(list, thread) : lists_.PushBack(list, thread);
  }
  void Remove(T& thread) { lists_.Remove(thread.list, thread); }

  T* First() const { return lists_.First(); }

  // The first thread that passes the test, going round the lists from `start`.
  template <class Test>
  T* Find(Test test, int start = 0) const {
    if (empty()) return nullptr;
    T* found = FindBetween(start, kLists, test);
    return found != nullptr ? found : FindBetween(0, start, test);
  }

  template <class Visit>
  void ForEach(Visit visit) const {
    Find([&](const T& thread) {
      visit(thread);
      return false;
    });
  }

  T* FirstAllowedOn(sdk::Cpu cpu) const {
    return Find([cpu](const T& thread) { return thread.MayRunOn(cpu); });
  }

  // " label: name(priority) ...", or nothing for an empty queue.
  std::string Describe(const char* label, int start = 0) const {
    constexpr int kMaxNames = 12;
    if (empty()) return {};
    std::string text = sdk::Text(" ", label, ":");
    int named = 0;
    const auto name = [&](const T& thread) {
      text += sdk::Text(" ", thread.name(), "(", thread.priority, ")");
      return ++named == kMaxNames;
    };
    Find(name, start);
    return named < size() ? sdk::Text(text, " and ", size() - named, " more") : text;
  }

 private:
  template <class Test>
  T* FindBetween(int from, int until, Test& test) const {
    for (int list = lists_.FirstLevel(from); list >= from && list < until;
         list = lists_.FirstLevel(list + 1)) {
      for (T& thread : lists_[list]) {
        if (test(thread)) return &thread;
      }
    }
    return nullptr;
  }

  sdk::PriorityQueues<T, kLists> lists_;
};

}  // namespace plugsched::freebsd
