// Reads a length of time in any of its forms: those that ParseSpan reads, and the distributions.
//
//   99.5% 100us, 0.5% 20ms        lognormal median 1ms sigma 0.8
//   pareto min 100us shape 1.5    samples service.txt in us
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "framework/input/draft.h"

namespace plugsched {

// Adds any distribution to the draft. The caller must add the file and line to an error.
absl::StatusOr<Span> ParseLength(const std::string& text, WorkloadDraft& draft);

// Whether a length may begin with this word, as it does with "exp".
bool IsDistributionName(const std::string& word);

}  // namespace plugsched
