#include "framework/sim/shaker.h"

#include "framework/model/random.h"

namespace plugsched {

// A bias is at least half of the shake, because a few runs must reach the edges of the range. Each
// even variation mirrors the one before it, so that every task is tried both slower and faster. The
// tasks of one group share their bias, because the threads of a trace are each a kind of their own.
Shaker::Shaker(const Workload& workload, double shake, int variation)
    : shake_(shake), first_spec_(workload.tasks.data()) {
  if (variation <= 0) return;
  const Random streams = Random((variation + 1) / 2).Branch("bias");
  for (const TaskSpec& spec : workload.tasks) {
    Random random = streams.Branch(spec.GroupName());
    const bool is_longer = random.Between(0, 1) == variation % 2;
    const int64_t size = random.Branch(variation).Between(Random::kOne / 2, Random::kOne);
    biases_.push_back((is_longer ? shake : -shake) * static_cast<double>(size) / Random::kOne);
  }
}

}  // namespace plugsched
