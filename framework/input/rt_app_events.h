// Turns rt-app's events into steps.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "framework/input/rt_app_draft.h"

namespace plugsched {

const std::vector<std::string>& RtAppEventNames();

// The event that a key begins with ("run" for "run2"), or "".
std::string_view RtAppEventOf(const std::string& key);

// Appends the steps for the event `node`, whose key must begin with an event's name.
absl::Status AppendRtAppEvent(const Node& node, const RtAppTask& task, RtAppDraft& draft,
                              std::vector<Step>& steps);

}  // namespace plugsched
