#include "schedulers/linux26/loads.h"

namespace plugsched::linux26 {

Loads::Loads(const sdk::Services& services, const Domains& domains)
    : services_(services),
      domains_(domains),
      cpus_(services.cpu_count()),
      core_tasks_(domains.cores().size()),
      revisions_(domains.cores().size() / kCoresPerBlock + 1) {}

void Loads::MoveAverages(Cpu cpu) {
  auto& load = cpus_[cpu].load;
  for (size_t index = 1; index < load.size(); ++index) {
    const int64_t memory = int64_t{1} << (index - 1);
    // Rounding towards the present load lets the average reach it.
    const int64_t rounding = load[0] > load[index] ? memory - 1 : 0;
    load[index] = ((memory - 1) * load[index] + load[0] + rounding) / memory;
  }
  ++revisions_[domains_.CoreOf(cpu) / kCoresPerBlock];
}

}  // namespace plugsched::linux26
