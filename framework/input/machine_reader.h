// Reads the [machine] table of a workload, or a file that holds only a machine.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "framework/input/document.h"
#include "framework/model/machine.h"

namespace plugsched {

absl::StatusOr<Machine> ReadMachine(const Node& table);

bool IsMachineFile(const Node& root);

// `name` is a path, or that of a shipped machine. The keys may stand under [machine] or at the top
// of the file.
absl::StatusOr<Machine> ReadMachineFile(const std::string& name);

}  // namespace plugsched
