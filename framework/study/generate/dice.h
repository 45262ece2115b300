// The random choices of the workload generator.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "framework/model/random.h"
#include "framework/study/generate/edit.h"

namespace plugsched {

// A statement should make at most one draw, because the order in which a call's arguments are
// evaluated is not fixed.
class Dice {
 public:
  explicit Dice(Random random) : random_(random) {}

  int64_t Number(int64_t low, int64_t high) { return random_.Between(low, high); }
  bool Chance(int percent) { return Number(1, 100) <= percent; }

  template <class Option>
  Option Choice(std::initializer_list<Option> options) {
    return options.begin()[Number(0, std::ssize(options) - 1)];
  }
  template <class Items>
  auto& AnyOf(Items& items) {
    return items[Number(0, std::ssize(items) - 1)];
  }

  // Returns one CPU, or several neighbours, of a machine that has this many.
  std::vector<Cpu> SomeCpus(int cpus) {
    const int64_t first = Number(0, cpus - 1);
    return CpuRange(first, Chance(50) ? first : Number(first, cpus - 1));
  }

 private:
  Random random_;
};

}  // namespace plugsched
