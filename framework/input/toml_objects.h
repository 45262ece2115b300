// Reads the tables of a TOML workload that describe its objects, such as [pipe.NAME], and the
// [[arrivals]] that fill its pipes.
#pragma once

#include "absl/status/status.h"
#include "framework/input/document.h"
#include "framework/input/draft.h"

namespace plugsched {

// Creates the objects of each table that has a `count`. Call this before the steps are read.
absl::Status DeclareArrays(const Node& root, WorkloadDraft& draft);

// Call this after the steps have been read.
absl::Status ReadObjectsAndArrivals(const Node& root, WorkloadDraft& draft);

}  // namespace plugsched
