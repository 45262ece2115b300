// Reads a workload in the project's own format, which docs/workloads.md describes.
#pragma once

#include "absl/status/statusor.h"
#include "framework/input/document.h"
#include "framework/model/workload.h"

namespace plugsched {

// `params` override the values in the file's [params].
absl::StatusOr<Workload> ReadTomlWorkload(Node root, const std::vector<Setting>& params);

}  // namespace plugsched
