// The simulated machine: its CPUs, its devices, and the costs of switching and moving tasks.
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

// The time that `work` takes at `speed`, rounded up. Work that would take longer than kLongestRun
// at a speed other than kUnitSpeed takes kLongestRun plus 1 ns, so that the time cannot overflow.
Duration TimeAtOtherSpeed(Duration work, int64_t speed);
inline Duration TimeFor(Duration work, int64_t speed) {
  return speed == kUnitSpeed ? work : TimeAtOtherSpeed(work, speed);
}

// A CPU's place in the topology, and its capacity. See ps_cpu.
struct CpuPlace {
  int core = 0;
  int cache = 0;
  int node = 0;
  int capacity = PS_FULL_CAPACITY;
};

using Topology = std::vector<CpuPlace>;

// An I/O device. It serves requests in order of arrival, `depth` of them at a time.
struct Device {
  std::string name;
  int depth = 1;
  int64_t speed = kUnitSpeed;

  bool operator==(const Device&) const = default;
};

// The description of a machine. Consecutive CPUs are grouped into cores, caches and nodes.
struct Machine {
  std::string file;  // the file that describes it; empty for the default machine
  int cpus = 1;
  int cpus_per_core = 1;
  int cpus_per_cache = kMaxCpus;
  int cpus_per_node = kMaxCpus;
  std::vector<int64_t> speeds{kUnitSpeed};  // one speed for all CPUs, or one for each CPU
  int64_t smt_speed = kUnitSpeed;           // multiplies a CPU's speed while a sibling is busy

  Duration switch_cost{};
  Duration idle_exit{};  // the extra cost of a switch on a CPU that was idle

  // The extra work that a task must do if it last ran on another core, under another cache, or on
  // another node. A task also pays `core_refill` if it returns to the same core after an absence of
  // `cache_lifetime`.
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
