#include "schedulers/fair/pelt.h"

#include <algorithm>

namespace plugsched::fair {

// The input comes in parts, so that callers need not store it for a call that is rarely made.
void Averages::CrossMany(int64_t units, int64_t load, int64_t runnable, bool running,
                         int64_t weight) {
  Cross(Decay((units >> kPeriodBits) - period()), units, {load, runnable, running}, weight);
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

void Averages::FollowArrival(const Averages& queue, const Averages& task, int64_t weight) {
  Follow(queue, std::min(load_sum_ + task.load_sum_, FullSum()), weight);
}

// How the tasks' times overlapped is not known, so those that remain are taken to be equally busy.
void Averages::FollowDeparture(const Averages& queue, int64_t queue_weight, int64_t weight) {
  Follow(queue, queue_weight != 0 ? std::min(load_sum_, queue.load_sum_ / queue_weight) : 0,
         weight);
}

// The sums are rebuilt from the averages, since a throttle puts the queue's clock out of step.
void Averages::Follow(const Averages& queue, int64_t load_sum, int64_t weight) {
  util_ = queue.util_;
  util_sum_ = util_ * FullSum();
  runnable_ = queue.runnable_;
  runnable_sum_ = runnable_ * FullSum();
  load_sum_ = std::max(load_sum, util_sum_ / kFullScale);
  Reweigh(weight);
}

}  // namespace plugsched::fair
