// FreeBSD's run queue: 64 FIFO lists, each shared by four neighbouring priorities.
#pragma once

#include <array>
#include <bit>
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

  bool empty() const { return occupied_ == 0; }
  int size() const { return size_; }
  const sdk::Queue<T>& operator[](int list) const { return lists_[list]; }

  void Insert(T& thread, End end = End::kTail) { InsertIn(ListFor(thread.priority), thread, end); }
  void InsertIn(int list, T& thread, End end) {
    thread.list = list;
    end == End::kHead ? lists_[list].PushFront(thread) : lists_[list].PushBack(thread);
    occupied_ |= uint64_t{1} << list;
    ++size_;
  }
  void Remove(T& thread) {
    sdk::Queue<T>& list = lists_[thread.list];
    list.Remove(thread);
    if (list.empty()) occupied_ ^= uint64_t{1} << thread.list;
    --size_;
  }

  T* First() const { return empty() ? nullptr : lists_[std::countr_zero(occupied_)].front(); }

  // The first thread that passes the test, going round the lists from `start`.
  template <class Test>
  T* Find(Test test, int start = 0) const {
    for (uint64_t rest = std::rotr(occupied_, start); rest != 0; rest &= rest - 1) {
      for (T& thread : lists_[(start + std::countr_zero(rest)) % kLists]) {
        if (test(thread)) return &thread;
      }
    }
    return nullptr;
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
  uint64_t occupied_ = 0;  // a bit for each list
  int size_ = 0;
  std::array<sdk::Queue<T>, kLists> lists_;
};

}  // namespace plugsched::freebsd
