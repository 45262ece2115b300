// Recognises the traces and profiles that plugsched cannot replay, so that an error can name the
// format and say how to get a usable trace.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace plugsched {

// A format is recognised by this much of the start of its file.
inline constexpr size_t kSignatureBytes = size_t{1} << 16;

inline constexpr const char* kHowToRecord =
    "Record a usable trace with one of:\n"
    "  plugsched record -o FILE -- COMMAND\n"
    "  trace-cmd record -e sched COMMAND\n"
    "  perf record -a -e 'sched:sched_switch,sched:sched_wak*,sched:sched_process_*' COMMAND";

// Returns an error if the file's name or `head` shows a known format. The signatures are loose, so
// call this only for a file that could not be read.
absl::Status RefuseForeignFormat(std::string_view head, const std::string& file);

}  // namespace plugsched
