// Changes the lengths of bursts, to show which results are an accident of timing.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/model/workload.h"
#include "framework/sim/actor.h"

namespace plugsched {

// Applies the `shake` and the `variation` of SimOptions.
class Shaker {
 public:
  Shaker(const Workload& workload, double shake, int variation);

  // Shaking uses separate random streams, so that the task's other draws do not change.
  Duration Shaken(Duration work, const Actor& actor) const {
    if (!is_on_ || work == kNever) return work;
    const auto part = [&](double fraction) {
      return static_cast<int64_t>(fraction * static_cast<double>(work.count()));
    };
    if (!biases_.empty()) return work + Duration(part(biases_[actor.spec - first_spec_]));
    return work +
           Duration(actor.random.Branch(~actor.steps_begun).Between(-part(shake_), part(shake_)));
  }

 private:
  double shake_;
  bool is_on_ = shake_ != 0;  // this is quicker to test
  const TaskSpec* first_spec_;
  std::vector<double> biases_;  // in a variation, the change for each kind of task
};

}  // namespace plugsched
