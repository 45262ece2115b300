// Reads the [[task]] tables of a TOML workload.
#pragma once

#include "absl/status/status.h"
#include "framework/input/document.h"
#include "framework/input/draft.h"

namespace plugsched {

absl::Status ReadTomlTasks(const Node& tasks, WorkloadDraft& draft);

}  // namespace plugsched
