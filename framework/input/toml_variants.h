// A [[variant]] is a workload written as its differences from the file's own, or from an earlier
// variant. Tables are merged key by key, and tasks by name.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/input/document.h"

namespace plugsched {

struct VariantDocument {
  std::string name;
  Node root;  // as if it were a file of its own
};

// `workload_keys` are those that describe a workload, and so may vary.
absl::StatusOr<std::vector<VariantDocument>> ExpandVariants(
    const Node& root, const std::vector<std::string>& workload_keys);

}  // namespace plugsched
