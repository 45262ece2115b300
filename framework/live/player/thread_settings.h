// Gives the threads of a native run the nice values, policies, affinities and slices that the
// workload asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/core/resolver.h"
#include "framework/model/kernel_event.h"

namespace plugsched {

// What the kernel is told about one thread.
struct ThreadSettings {
  int nice = 0;
  Policy policy;
  std::vector<Cpu> cpus;  // numbered within the run; empty means all of the run's CPUs
  Duration slice{};       // 0 means the kernel's own

  bool operator==(const ThreadSettings&) const = default;
};

// Returns `settings` with the `asked` properties, and then with the task's what-ifs.
ThreadSettings SettingsAfter(ThreadSettings settings, const Properties& asked,
                             const Workload& workload, TaskOrdinal which);

// Fails if a slice is invalid, or if the kernel would ignore it. Returns a warning for each
// attribute that Linux does not have.
absl::StatusOr<std::vector<std::string>> CheckAttributes(const Workload& workload,
                                                         bool kernel_takes_slices);

// Changes whatever differs from `before`, or everything if that is absent. `kernel_cpus` gives
// Linux's number for each of the run's CPUs. It is no error if the thread has exited.
absl::Status ApplySettings(Tid thread, const std::optional<ThreadSettings>& before,
                           const ThreadSettings& after, const std::vector<Cpu>& kernel_cpus);

}  // namespace plugsched
