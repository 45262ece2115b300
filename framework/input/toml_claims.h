// Reads what a TOML workload claims about its results: headline, [[expect]], [case] and [[figure]].
#pragma once

#include "absl/status/statusor.h"
#include "framework/input/document.h"
#include "framework/model/workload.h"

namespace plugsched {

// The names of tasks and variants are checked against `workload`.
absl::StatusOr<Claims> ReadTomlClaims(const Node& root, const Workload& workload);

}  // namespace plugsched
