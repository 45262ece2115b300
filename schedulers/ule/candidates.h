// The CPUs that are eligible in one search, as a running count along the order of the search. The
// count tells in constant time whether a group has a candidate, and how many candidates precede it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

#include "schedulers/ule/topology.h"

namespace plugsched::ule {

class Candidates {
 public:
  // MarkAbove may read and write this many positions beyond the end of its group.
  static constexpr int kOverrun = 16;

  explicit Candidates(int cpu_count) : counts_(cpu_count + kOverrun), ascending_(cpu_count + 1) {
    std::iota(ascending_.begin(), ascending_.end(), uint16_t{0});
  }

  // Starts a search of the group, whose candidates are the positions that pass the test.
  template <class Test>
  void Mark(const Group& group, Test eligible) {
    uint16_t count = 0;
    counts_[group.begin] = 0;
    for (int64_t position = group.begin; position < group.end; ++position) {
      if (eligible(position)) ++count;
      counts_[position + 1] = count;
    }
  }

  void MarkAll(const Group& group) {
    std::copy_n(ascending_.begin(), group.end - group.begin + 1, &counts_[group.begin]);
  }

  // A faster Mark, for the test that the priority at a position is above the bound. It treats four
  // positions at once, as the 16-bit lanes of a word.
  void MarkAbove(const Group& group, const uint16_t* priorities, int bound) {
    static_assert(std::endian::native == std::endian::little);
    const uint64_t each_lane = each_lane_;
    // This addend carries into the top bit of each lane that is above the bound.
    const uint64_t addend = (0x7fff - bound) * each_lane;
    const uint16_t* from = &priorities[group.begin];
    uint16_t* const counts = &counts_[group.begin];
    counts[0] = 0;
    uint64_t count = 0;
    for (int64_t done = 0, size = group.end - group.begin; done < size; done += kOverrun) {
#pragma GCC unroll 4
      for (int offset = 0; offset < kOverrun; offset += 4) {
        uint64_t lanes = 0;
        std::memcpy(&lanes, from + done + offset, sizeof(lanes));
        const uint64_t above = (lanes + addend) >> 15 & each_lane;
        // The multiplication adds each lane to all the lanes after it.
        lanes = (count + above) * each_lane;
        std::memcpy(counts + done + offset + 1, &lanes, sizeof(lanes));
        count = lanes >> 48;
      }
    }
  }

  uint32_t CountBefore(int64_t position) const { return counts_[position]; }
  bool Contains(int64_t position) const { return counts_[position + 1] != counts_[position]; }
  bool AnyIn(const Group& group) const { return counts_[group.end] != counts_[group.begin]; }

 private:
  std::vector<uint16_t> counts_;
  std::vector<uint16_t> ascending_;  // the counts if every CPU is a candidate
  // This is a variable because GCC would expand a multiplication by the constant into shifts.
  uint64_t each_lane_ = 0x0001'0001'0001'0001;
};

}  // namespace plugsched::ule
