// Catches mistakes in a workload whose syntax is valid. Objects need no declaration, so a misspelt
// name shows only as an object that is used from one side, such as a pipe with no writer.
#pragma once

#include "absl/status/status.h"
#include "framework/model/workload.h"

namespace plugsched {

absl::Status CheckForMistakes(const Workload& workload);

// Warns of mutexes or barriers whose names differ only in case. Each task uses these objects in the
// same way, so CheckForMistakes cannot notice a misspelt name.
void WarnOfLookAlikes(Workload& workload);

// Returns the first step that releases a mutex that no earlier step has locked, or null.
const Step* FirstUnheldMutex(const TaskSpec& task);

}  // namespace plugsched
