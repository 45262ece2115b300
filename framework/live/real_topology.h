// Which of this machine's CPUs a live run takes, and how they are related.
#pragma once

#include <string>
#include <vector>

#include "framework/model/machine.h"

namespace plugsched {

// In an order in which neighbours share a core, then a cache, then a node.
struct RealCpus {
  std::vector<Cpu> kernel_cpus;
  Topology topology;
};

RealCpus DescribeCpus(const std::vector<Cpu>& kernel_cpus,
                      const std::string& folder = "/sys/devices/system/cpu");

}  // namespace plugsched
