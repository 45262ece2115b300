// Replaces each ${NAME} in a TOML workload's strings with the value of NAME in its [params] table.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "framework/input/document.h"
#include "framework/model/setting.h"

namespace plugsched {

// Changes `root`, apart from its variants, and returns the values in force. A document without
// [params] stays as it is. An override applies only if the table has its name.
absl::StatusOr<std::vector<Setting>> SubstituteParams(Node& root,
                                                      const std::vector<Setting>& overrides);

}  // namespace plugsched
