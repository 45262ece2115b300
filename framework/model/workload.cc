#include "framework/model/workload.h"

namespace plugsched {

absl::StatusOr<const Workload*> Workload::Variant(const std::string& name) const {
  if (name.empty()) return this;
  std::vector<std::string> names;
  for (const Workload& other : variants) {
    if (names.emplace_back(other.variant) == name) return &other;
  }
  return BadInput(Unknown("variant", name, names));
}

}  // namespace plugsched
