// Reads rt-app's grammar from before September 2014, in which a task or phase is an amount of work,
// a period, and a list of resources to visit.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/input/rt_app_draft.h"

namespace plugsched {

bool IsLegacyRtAppPhase(const Node& phase);

// The keys that ReadLegacyRtAppPhase reads.
const std::vector<std::string>& LegacyRtAppKeys();

absl::StatusOr<std::vector<Step>> ReadLegacyRtAppPhase(const Node& phase, const RtAppTask& task,
                                                       RtAppDraft& draft);

}  // namespace plugsched
