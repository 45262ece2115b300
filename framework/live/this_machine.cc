#include "framework/live/this_machine.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>

#include "framework/os/affinity.h"

namespace plugsched {

TracedMachine ThisMachine() {
  TracedMachine machine{.cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
                        .allowed = AllowedCpus()};
  if (utsname system{}; uname(&system) == 0) machine.kernel = system.release;
  // The coarse clock advances once a tick, so its resolution gives the tick rate.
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
