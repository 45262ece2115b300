// Catches the slips that the syntax allows. Objects need no declaration, so a misspelt name shows
// only as an object that is used from one side.
#pragma once

#include "absl/status/status.h"
#include "framework/model/workload.h"

namespace plugsched {

absl::Status CheckForSlips(const Workload& workload);

}  // namespace plugsched
