// Reads the headline, [[expect]], [case] and [[figure]] of a TOML workload.
#pragma once

#include "absl/status/statusor.h"
#include "framework/input/document.h"
#include "framework/model/workload.h"

namespace plugsched {

// The names of tasks and variants are checked against `workload`.
absl::StatusOr<Claims> ReadTomlClaims(const Node& root, const Workload& workload);

}  // namespace plugsched
