// Reads the [[task]] tables of a TOML workload.
#pragma once

#include "absl/status/status.h"
#include "framework/input/document.h"
#include "framework/input/draft.h"

namespace plugsched {

absl::Status ReadTomlTasks(const Node& tasks, WorkloadDraft& draft);

// Reads a list of CPUs, which is written as [0, 1] or as "0-1".
absl::StatusOr<std::vector<Cpu>> ReadTomlCpus(const Node& node);

}  // namespace plugsched
