// Reads the source of a built-in scheduler from the installation, for `new --from`.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace plugsched {

// The text of each file, by a relative path such as "schedulers/fair/task.h".
using FileTexts = std::map<std::string, std::string>;

// Gives the files in the scheduler's folder, and in every family's folder that those files include,
// directly or through another family.
absl::StatusOr<FileTexts> SourceOfScheduler(const std::string& name);

}  // namespace plugsched
