// Reads one step of a TOML workload, such as "run 2ms" or "fork cc max 8".
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "framework/input/draft.h"

namespace plugsched {

// All the draft's tasks must have their names already. The caller must add the file and line to an
// error.
absl::StatusOr<Step> ParseStep(const std::string& text, int line, WorkloadDraft& draft);

}  // namespace plugsched
