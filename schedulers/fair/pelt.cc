#include "schedulers/fair/pelt.h"

#include <algorithm>
#include <array>

#include "schedulers/fair/weights.h"

namespace plugsched::fair {
namespace {

constexpr int kHalfLifePeriods = 32;
constexpr uint64_t kLongestMemoryPeriods = 63 * kHalfLifePeriods;
constexpr double kDecayPerPeriod = 0.97857206208770013;  // the 32nd root of a half

// What is left after 0 to 31 periods, as 32-bit fractions.
constexpr auto kRemainders = [] {
  std::array<uint32_t, kHalfLifePeriods> remainders{};
  double remainder = UINT32_MAX;
  for (uint32_t& entry : remainders) {
    entry = static_cast<uint32_t>(remainder);
    remainder *= kDecayPerPeriod;
  }
  return remainders;
}();

class Decay {
 public:
  explicit Decay(uint64_t periods) {
    if (periods > kLongestMemoryPeriods) return;
    halvings_ = periods / kHalfLifePeriods;
    remainder_ = kRemainders[periods % kHalfLifePeriods];
  }

  int64_t operator()(int64_t sum) const {
    return MultiplyAndShift(sum >> halvings_, remainder_, Fraction::kBits);
  }

 private:
  uint64_t halvings_ = 0;
  uint32_t remainder_ = 0;
};

}  // namespace

inline void Averages::Accumulate(Input input, int64_t units) {
  load_sum_ += input.load * units;
  runnable_sum_ += input.runnable * units * kFullScale;
  if (input.running) util_sum_ += units * kFullScale;
}

void Averages::Advance(int64_t clock_ns, Input input, int64_t weight) {
  const int64_t units = clock_ns >> kUnitBits;
  const int64_t periods = (units >> kPeriodBits) - (units_ >> kPeriodBits);
  if (periods == 0) {
    Accumulate(input, units - units_);
    units_ = units;
    return;
  }

  const Decay decay(periods);
  const int64_t rest_of_first_period = decay(kPeriodUnits - Phase());
  const int64_t whole_periods = kCarriedSumUnits - decay(kGreatestSumUnits);
  units_ = units;
  load_sum_ = decay(load_sum_);
  runnable_sum_ = decay(runnable_sum_);
  util_sum_ = decay(util_sum_);
  Accumulate(input, rest_of_first_period + whole_periods + Phase());

  Reweigh(weight);
  runnable_ = runnable_sum_ / FullSum();
  util_ = util_sum_ / FullSum();
}

void Averages::Start(int64_t clock_ns, int64_t weight, int64_t util) {
  units_ = clock_ns >> kUnitBits;
  load_ = weight;
  load_sum_ = FullSum();
  runnable_ = util_ = util;
  runnable_sum_ = util_sum_ = util * FullSum();
}

void Averages::Rebase(int64_t clock_ns) {
  if (IsAt(clock_ns)) return;
  const int64_t old_full_sum = FullSum();
  units_ = clock_ns >> kUnitBits;
  for (int64_t* sum : {&load_sum_, &runnable_sum_, &util_sum_}) {
    *sum = *sum * FullSum() / old_full_sum;
  }
}

void Averages::Combine(const Averages& task, int64_t weight, int64_t sign) {
  // A share is rounded apart from the total, so it can be a little the larger.
  const auto combine = [sign](int64_t& total, int64_t share) {
    total = std::max<int64_t>(0, total + sign * share);
  };
  combine(load_sum_, weight * task.load_sum_);
  combine(runnable_sum_, task.runnable_sum_);
  combine(util_sum_, task.util_sum_);
  combine(load_, task.load_);
  combine(runnable_, task.runnable_);
  combine(util_, task.util_);
}

}  // namespace plugsched::fair
