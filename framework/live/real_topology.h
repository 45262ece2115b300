// Reads from sysfs how the CPUs of a live run share cores, caches and NUMA nodes.
#pragma once

#include <string>
#include <vector>

#include "framework/model/machine.h"

namespace plugsched {

// The CPUs of a live run, sorted by node, then by cache, then by core. A CPU's index in these
// vectors is its number within the run.
struct RealCpus {
  std::vector<Cpu> kernel_cpus;  // Linux's number for each CPU
  Topology topology;
};

RealCpus DescribeCpus(const std::vector<Cpu>& kernel_cpus,
                      const std::string& folder = "/sys/devices/system/cpu");

}  // namespace plugsched
