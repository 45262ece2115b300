// Expands the [[variant]] tables of a TOML workload. A variant is written as its differences from
// the file's main workload, or from an earlier variant. Tables are merged key by key, and tasks by
// name.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/input/document.h"

namespace plugsched {

// A variant, with all that it inherits filled in.
struct VariantDocument {
  std::string name;
  Node root;  // as if it were a file of its own
};

// `workload_keys` are the top-level keys that a variant may change.
absl::StatusOr<std::vector<VariantDocument>> ExpandVariants(
    const Node& root, const std::vector<std::string>& workload_keys);

}  // namespace plugsched
