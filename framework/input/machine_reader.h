// Reads the [machine] table of a workload, or a file that holds only a machine.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "framework/input/document.h"
#include "framework/model/machine.h"

namespace plugsched {

// Reads a machine from the table that holds its keys.
absl::StatusOr<Machine> ReadMachine(const Node& table);

// Adds the devices of the table `device` to the machine, in place of any that have the same names.
absl::Status ReadDevices(const Node& devices, Machine& machine);

// Whether a parsed TOML file describes a machine rather than a workload.
bool IsMachineFile(const Node& root);

// `name` is a path, or the name of a shipped machine. The keys may be under [machine] or at the top
// of the file. Errors quote the file, so use this only for a file that the user named.
absl::StatusOr<Machine> ReadMachineFile(const std::string& name);

// Like ReadMachineFile, but an error gives only the file's name and a line number. Use this for a
// file that a workload names: the workload may come from a stranger, and name a private file.
absl::StatusOr<Machine> ReadMachineFileWithoutQuoting(const std::string& name);

}  // namespace plugsched
