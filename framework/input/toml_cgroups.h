// Reads the [cgroup."/path"] tables of a TOML workload.
#pragma once

#include <vector>

#include "absl/status/status.h"
#include "framework/input/document.h"
#include "framework/model/cgroup.h"

namespace plugsched {

// `root` is the whole workload. CheckCgroupsAndLimits checks the cgroups against each other.
absl::Status ReadTomlCgroups(const Node& root, std::vector<CgroupSpec>& cgroups);

// Prepares the cgroups that a variant inherits in `root` for the variant's changes. An inherited
// setting gives way to a new one that rules it out, as a weight does to `idle`.
void PrepareInheritedCgroups(const Node& variant, Node& root);

}  // namespace plugsched
