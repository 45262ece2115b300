// Steers the whole system through sched_ext.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/live/daemon/system_driver.h"

namespace plugsched {

// From here on, ordinary threads run only when they are assigned. The caller must be real-time.
absl::StatusOr<std::unique_ptr<SystemDriver>> AttachSchedExt(const std::vector<Cpu>& kernel_cpus);

}  // namespace plugsched
