// Reads a workload in the project's own format, which docs/workloads.md describes.
#pragma once

#include "absl/status/statusor.h"
#include "framework/input/document.h"
#include "framework/model/workload.h"

namespace plugsched {

absl::StatusOr<Workload> ReadTomlWorkload(const Node& root);

}  // namespace plugsched
