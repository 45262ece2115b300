// Catches the slips that the syntax allows. Objects need no declaration, so a misspelt name shows
// only as an object that is used from one side.
#pragma once

#include "absl/status/status.h"
#include "framework/model/workload.h"

namespace plugsched {

absl::Status CheckForSlips(const Workload& workload);

// Mutexes and barriers have no other side to show a slip, so names that differ only in case are
// warned of.
void WarnOfLookAlikes(Workload& workload);

// The first step that gives up a mutex that the steps before it have not taken, or null.
const Step* FirstUnheldMutex(const TaskSpec& task);

}  // namespace plugsched
