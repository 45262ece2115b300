// Carries a cell from the process that judged it to its parent. Both are the same program, so the
// bytes are no format and are never stored.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "framework/model/matrix.h"

namespace plugsched {

std::string EncodeCell(const absl::StatusOr<Cell>& cell);

// Fills in the results, and leaves what says which cell it is.
absl::Status DecodeCell(std::string_view bytes, Cell& cell);

}  // namespace plugsched
