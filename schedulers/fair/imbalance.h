// The first half of a balancing pass: whether a domain is out of balance, and by how much.
#pragma once

#include <cstdint>

#include "schedulers/fair/group_load.h"
#include "schedulers/fair/system.h"

namespace plugsched::fair {

// Whether one capacity is more than about 5% above another.
constexpr bool IsClearlyLarger(int64_t capacity, int64_t other) {
  constexpr int64_t kClearlyAboveFullScale = 1078;
  return capacity * kFullScale > other * kClearlyAboveFullScale;
}

struct Imbalance {
  enum class Unit : uint8_t { kTasks, kUtil, kLoad, kMisfit };

  Unit unit = Unit::kTasks;
  int64_t amount = 0;  // 0 if the domain is balanced
};

// A domain as one of its CPUs sees it.
struct Survey {
  bool from_idle_cpu = false;
  GroupLoad local;
  GroupLoad source;       // has no CPUs if there is no group to take from
  bool overload = false;  // some CPU has two tasks, or a misfit
  int64_t total_load = 0;
  int64_t total_util = 0;
  int64_t total_capacity = 0;
};

// Surveys the parent of `local`, which holds `puller`. The tasks of dropped CPUs do not count.
Survey SurveyDomain(const System& system, const RunQueue& puller, const Domain& local);

// What should move from the source group to the local one.
Imbalance ImbalanceOf(const Survey& survey, const Dialect& dialect);

}  // namespace plugsched::fair
