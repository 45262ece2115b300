// Reads an rt-app file as its author meant it. docs/rt-app.md says how, and what is left out.
#pragma once

#include "absl/status/statusor.h"
#include "framework/input/document.h"
#include "framework/model/workload.h"

namespace plugsched {

absl::StatusOr<Workload> ReadRtAppWorkload(const Node& root);

}  // namespace plugsched
