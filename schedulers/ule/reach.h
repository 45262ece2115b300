// The union of several threads' CPU sets.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "plugsched/sdk.h"

namespace plugsched::ule {

class Reach {
 public:
  explicit Reach(int cpu_count) : cpu_count_(cpu_count), words_((cpu_count + 63) / 64) {}

  sdk::CpuSpan span() const { return sdk::CpuSpan({cpu_count_, words_.data()}); }

  void Clear() { std::ranges::fill(words_, 0); }
  void Include(const sdk::Task& thread) {
    const uint64_t* allowed = thread.allowed().raw().words;
    for (uint64_t& word : words_) word |= *allowed++;
  }

 private:
  int cpu_count_;
  std::vector<uint64_t> words_;
};

}  // namespace plugsched::ule
