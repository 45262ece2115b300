// Formats the answer to `plugsched status`. The daemon calls this, and the verb prints the result.
#pragma once

#include <string>

#include "framework/live/daemon/daemon_status.h"

namespace plugsched {

std::string FormatDaemonStatus(const DaemonStatus& status, bool as_json);

}  // namespace plugsched
