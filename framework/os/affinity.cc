#include "framework/os/affinity.h"

#include <sched.h>

#include <array>

#include "framework/model/machine.h"

namespace plugsched {

std::vector<Cpu> AllowedCpus(pid_t thread) {
  std::array<cpu_set_t, kMaxCpus / CPU_SETSIZE> mask{};
  std::vector<Cpu> cpus;
  if (sched_getaffinity(thread, sizeof(mask), mask.data()) != 0) return cpus;
  const int count = CPU_COUNT_S(sizeof(mask), mask.data());
  for (Cpu cpu = 0; std::ssize(cpus) < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof(mask), mask.data()) != 0) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace plugsched
