// How well a live run kept control of its CPUs. Times are summed over the CPUs.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/model/latency.h"
#include "framework/model/task.h"

namespace plugsched {

struct Control {
  std::vector<Cpu> kernel_cpus;  // Linux's number for each of the run's CPUs
  Duration unchosen{};           // for which a thread ran that the plugin had not chosen
  Duration supervisor{};
  Duration outsiders{};
  LatencySummary decision_latency;  // from a decision's cause until the chosen thread runs
  int64_t lost_events = 0;
  int64_t resynchronisations = 0;
};

}  // namespace plugsched
