// Seeded random workloads that use every step and every part of the machine model.
#pragma once

#include <cstdint>
#include <string>

namespace plugsched {

// TOML, for a machine of 1 to 64 CPUs. Its tasks cannot all block for good.
std::string RandomWorkload(uint64_t seed);

// The [machine] table of such a workload.
std::string RandomMachine(uint64_t seed);

}  // namespace plugsched
