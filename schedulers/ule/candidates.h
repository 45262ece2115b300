// The CPUs that are eligible in one search, as a running count along the order of the search. The
// count tells in constant time whether a group has a candidate, and how many candidates precede it.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/ule/topology.h"

namespace plugsched::ule {

class Candidates {
 public:
  // MarkAbove handles this many positions at once, as the 16-bit lanes of a word.
  static constexpr int kLanes = 4;

  explicit Candidates(int cpu_count) : counts_(cpu_count + kLanes) {}

  // Starts a search of the group, whose candidates are the CPUs that pass the test.
  template <class Test>
  void Mark(const Group& group, Test eligible) {
    uint16_t* count = &counts_[group.begin];
    *count = 0;
    for (const sdk::Cpu cpu : group.cpus) {
      count[1] = eligible(cpu) ? *count + 1 : *count;
      ++count;
    }
  }

  // A faster Mark, for the test that a CPU's priority is above a bound of at least -1. `priorities`
  // is indexed by position, and has kLanes spare elements at its end.
  void MarkAbove(const Group& group, const std::vector<uint16_t>& priorities, int bound) {
    static_assert(std::endian::native == std::endian::little);
    constexpr uint64_t kEachLane = 0x0001'0001'0001'0001;
    // This addend carries into the top bit of each lane that is above the bound.
    const uint64_t addend = (0x7fff - bound) * kEachLane;
    const uint16_t* from = &priorities[group.begin];
    uint16_t* const counts = &counts_[group.begin];
    counts[0] = 0;
    uint64_t count = 0;
#pragma GCC unroll 4
    for (int64_t done = 0, size = group.end - group.begin; done < size; done += kLanes) {
      uint64_t lanes = 0;
      std::memcpy(&lanes, from + done, sizeof(lanes));
      const uint64_t above = (lanes + addend) >> 15 & kEachLane;
      // The multiplication adds each lane to all the lanes after it.
      lanes = (count + above) * kEachLane;
      std::memcpy(counts + done + 1, &lanes, sizeof(lanes));
      count = lanes >> 48;
    }
  }

  int CountBefore(int64_t position) const { return counts_[position]; }
  bool Contains(int64_t position) const { return counts_[position + 1] != counts_[position]; }
  bool AnyIn(const Group& group) const { return counts_[group.end] != counts_[group.begin]; }

 private:
  std::vector<uint16_t> counts_;
};

}  // namespace plugsched::ule
