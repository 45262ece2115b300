// The SystemDriver that controls the whole system through Linux's sched_ext.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/live/daemon/system_driver.h"

namespace plugsched {

// Attaches the BPF program. From then on an ordinary thread runs only when it is assigned to a CPU,
// so the calling thread must already be real-time.
absl::StatusOr<std::unique_ptr<SystemDriver>> AttachSchedExt(const std::vector<Cpu>& kernel_cpus);

}  // namespace plugsched
