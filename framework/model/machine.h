// A machine: its CPUs, what switching and sharing cost, and its devices.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/model/task.h"
#include "framework/model/time.h"

namespace plugsched {

inline constexpr int kMaxCpus = 4096;
inline constexpr int kMostCpus = kMaxCpus;  // an older name, for programs that use it

// Speeds are in millionths, so that all arithmetic on them is exact.
inline constexpr int64_t kUnitSpeed = 1'000'000;

// The time that `work` takes at `speed`, rounded up; just beyond the longest run at most.
Duration TimeAtOtherSpeed(Duration work, int64_t speed);
inline Duration TimeFor(Duration work, int64_t speed) {
  return speed == kUnitSpeed ? work : TimeAtOtherSpeed(work, speed);
}

// Where a CPU sits. See ps_cpu.
struct CpuPlace {
  int core = 0;
  int cache = 0;
  int node = 0;
  int capacity = PS_FULL_CAPACITY;
};

using Topology = std::vector<CpuPlace>;

// Serves requests in order of arrival, `depth` at a time.
struct Device {
  std::string name;
  int depth = 1;
  int64_t speed = kUnitSpeed;

  bool operator==(const Device&) const = default;
};

// Neighbouring CPU numbers share a core, then a cache, then a node.
struct Machine {
  std::string file;  // where it was described; empty for the default machine
  int cpus = 1;
  int cpus_per_core = 1;
  int cpus_per_cache = kMaxCpus;
  int cpus_per_node = kMaxCpus;
  std::vector<int64_t> speeds{kUnitSpeed};  // one for all CPUs, or one for each
  int64_t smt_speed = kUnitSpeed;           // the factor on a CPU while a sibling is busy

  Duration switch_cost{};
  Duration idle_exit{};  // what a switch costs more on a CPU that was idle

  // The extra work of a task that last ran on another core, under another cache, or on another
  // node. The first is also due after an absence of `cache_lifetime` from the same core.
  Duration core_refill{};
  Duration cache_refill{};
  Duration node_refill{};
  Duration cache_lifetime = kNever;

  std::vector<Device> devices;

  int64_t SpeedOf(Cpu cpu) const { return speeds[speeds.size() == 1 ? 0 : cpu]; }
  Topology Layout() const;
  bool operator==(const Machine&) const = default;
};

}  // namespace plugsched
