// Sets of CPUs: CpuSpan reads one that lives elsewhere, CpuSet owns one.
//
//   for (Cpu cpu : task.allowed()) ...
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <vector>

#include "plugsched/abi.h"

namespace plugsched::sdk {

using Cpu = ps_cpu_id;
inline constexpr Cpu kNoCpu = PS_NO_CPU;

class CpuSpan {
 public:
  // Sees changes that are made to the set ahead of it.
  class Iterator {
   public:
    Iterator(ps_cpu_set set, Cpu cpu) : set_(set), cpu_(cpu) {}
    Cpu operator*() const { return cpu_; }
    Iterator& operator++() {
      cpu_ = CpuSpan(set_).FirstFrom(cpu_ + 1);
      return *this;
    }
    bool operator==(const Iterator& other) const { return cpu_ == other.cpu_; }

   private:
    ps_cpu_set set_;
    Cpu cpu_;
  };

  explicit CpuSpan(ps_cpu_set set) : set_(set) {}

  bool Contains(Cpu cpu) const {
    return static_cast<uint32_t>(cpu) < static_cast<uint32_t>(set_.cpu_count) &&
           ((set_.words[cpu >> 6] >> (cpu & 63)) & 1) != 0;
  }

  // The lowest member, from `from` up, that is also in `other`, a set over the same CPUs; or
  // kNoCpu.
  Cpu FirstShared(CpuSpan other, Cpu from = 0) const {
    while (from < set_.cpu_count) {
      const uint64_t rest = (set_.words[from >> 6] & other.set_.words[from >> 6]) >> (from & 63);
      if (rest != 0) return from + std::countr_zero(rest);
      from = (from | 63) + 1;
    }
    return kNoCpu;
  }
  Cpu FirstFrom(Cpu from) const { return FirstShared(*this, from); }
  // The lowest that is in both and passes the test.
  template <std::predicate<Cpu> Test>
  Cpu FirstShared(CpuSpan other, Test test) const {
    for (Cpu base = 0; base < set_.cpu_count; base += 64) {
      for (uint64_t rest = set_.words[base >> 6] & other.set_.words[base >> 6]; rest != 0;
           rest &= rest - 1) {
        if (const Cpu cpu = base + std::countr_zero(rest); test(cpu)) return cpu;
      }
    }
    return kNoCpu;
  }
  Cpu First() const {
    if (set_.cpu_count > 0 && set_.words[0] != 0) return std::countr_zero(set_.words[0]);
    return FirstFrom(64);
  }
  bool empty() const { return First() == kNoCpu; }

  int Count() const {
    int count = 0;
    for (Cpu cpu = 0; cpu < set_.cpu_count; cpu += 64) count += std::popcount(set_.words[cpu >> 6]);
    return count;
  }

  Iterator begin() const { return {set_, First()}; }
  Iterator end() const { return {set_, kNoCpu}; }
  ps_cpu_set raw() const { return set_; }

 private:
  ps_cpu_set set_;
};

class CpuSet {
 public:
  CpuSet() = default;
  explicit CpuSet(int cpu_count) : cpu_count_(cpu_count), words_((cpu_count + 63) / 64) {}
  explicit CpuSet(CpuSpan other) : CpuSet(other.raw().cpu_count) {
    words_.assign(other.raw().words, other.raw().words + words_.size());
  }

  static CpuSet All(int cpu_count) {
    CpuSet set(cpu_count);
    for (Cpu cpu = 0; cpu < cpu_count; ++cpu) set.Add(cpu);
    return set;
  }

  void Add(Cpu cpu) { words_[cpu >> 6] |= uint64_t{1} << (cpu & 63); }
  void Remove(Cpu cpu) { words_[cpu >> 6] &= ~(uint64_t{1} << (cpu & 63)); }
  void Assign(Cpu cpu, bool member) { member ? Add(cpu) : Remove(cpu); }
  // `other` must be a set of the same machine's CPUs.
  void AddAll(CpuSpan other) {
    const uint64_t* added = other.raw().words;
    for (uint64_t& word : words_) word |= *added++;
  }
  void Clear() { words_.assign(words_.size(), 0); }

  CpuSpan span() const { return CpuSpan({cpu_count_, words_.data()}); }
  bool Contains(Cpu cpu) const { return span().Contains(cpu); }
  Cpu First() const { return span().First(); }
  bool empty() const { return span().empty(); }
  int Count() const { return span().Count(); }
  CpuSpan::Iterator begin() const { return span().begin(); }
  CpuSpan::Iterator end() const { return span().end(); }
  bool operator==(const CpuSet&) const = default;

 private:
  int cpu_count_ = 0;
  std::vector<uint64_t> words_;
};

}  // namespace plugsched::sdk
