// How well a live run had its CPUs under control.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "framework/model/latency.h"
#include "framework/model/task.h"

namespace plugsched {

// The overheads and errors of one live run. Each time is a sum over the run's CPUs.
struct Control {
  std::vector<Cpu> kernel_cpus;     // Linux's number for each of the run's CPUs
  Duration unchosen{};              // controlled threads ran without the plugin having chosen them
  Duration supervisor{};            // the supervisor itself ran
  Duration outsiders{};             // threads outside the run's control ran
  LatencySummary decision_latency;  // from a decision's cause until the chosen thread runs
  int64_t lost_events = 0;          // tracepoint events that the kernel dropped
  int64_t resynchronisations = 0;   // how often such a loss forced a reread of all threads
};

// What, other than the kernel's scheduler, affected a run under that scheduler.
struct Disturbance {
  // The CPU time of other processes and of a hypervisor, summed over the run's CPUs. It is absent
  // if it could not be measured.
  std::optional<Duration> outsiders;
  Duration stalled{};  // for milliseconds at a time no task ran, although some were runnable
  std::optional<Duration> arrival_delay;  // how late requests were delivered, on average
};

}  // namespace plugsched
