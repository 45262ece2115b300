#include "schedulers/linux26/loads.h"

namespace plugsched::linux26 {
namespace {

// Moves an average by one part in `memory`. Rounding towards the present load lets it get there.
constexpr int64_t Approach(uint64_t average, uint64_t present, uint64_t memory) {
  const uint64_t rounding = present > average ? memory - 1 : 0;
  return static_cast<int64_t>(((memory - 1) * average + present + rounding) / memory);
}

}  // namespace

Loads::Loads(const sdk::Services& services, const Domains& domains)
    : services_(services),
      cpus_(services.cpu_count()),
      core_tasks_(domains.cores().size()),
      revisions_(domains.cores().size() / kCoresPerBlock + 1) {
  for (Cpu cpu = 0; cpu < services.cpu_count(); ++cpu) {
    cpus_[cpu].core = domains.CoreOf(cpu);
    cpus_[cpu].block = domains.CoreOf(cpu) / kCoresPerBlock;
  }
}

void Loads::MoveAverages(Cpu cpu) {
  auto& load = cpus_[cpu].load;
  load[1] = load[0];
  load[2] = Approach(load[2], load[0], 2);
  load[3] = Approach(load[3], load[0], 4);
  ++revisions_[cpus_[cpu].block];
}

}  // namespace plugsched::linux26
