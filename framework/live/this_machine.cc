#include "framework/live/this_machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "framework/model/machine.h"

namespace plugsched {

std::vector<Cpu> AllowedCpus(pid_t thread) {
  std::array<cpu_set_t, kMostCpus / CPU_SETSIZE> mask{};
  std::vector<Cpu> cpus;
  if (sched_getaffinity(thread, sizeof(mask), mask.data()) != 0) return cpus;
  const int count = CPU_COUNT_S(sizeof(mask), mask.data());
  for (Cpu cpu = 0; std::ssize(cpus) < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof(mask), mask.data()) != 0) cpus.push_back(cpu);
  }
  return cpus;
}

TracedMachine ThisMachine() {
  TracedMachine machine{.cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
                        .allowed = AllowedCpus()};
  if (utsname system{}; uname(&system) == 0) machine.kernel = system.release;
  // The coarse clock moves once a tick.
  if (timespec tick{}; clock_getres(CLOCK_MONOTONIC_COARSE, &tick) == 0 && tick.tv_nsec > 0) {
    machine.hz = static_cast<int>((std::nano::den + tick.tv_nsec / 2) / tick.tv_nsec);
  }
  return machine;
}

void RaiseDescriptorLimit() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

}  // namespace plugsched
