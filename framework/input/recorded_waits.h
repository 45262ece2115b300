// Frees the tasks of a recorded program from their waits for tasks that a what-if removes. A
// recording says only that one task woke another, and not what the sleeper needed. So the sleeper
// does the rest of its recorded work, without that wait.
#pragma once

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/result.h"
#include "framework/model/what_if_scope.h"

namespace plugsched {

// Runs the workload as it was before any what-if. It is called only if the order in which some
// tasks end is needed.
using Replay = std::function<absl::StatusOr<RunResult>()>;

// Whether the workload is a trace, or a file that `import` made of a trace with wake-ups.
bool IsRecording(const Workload& workload);

// A recorded task that works until it is killed has no amount of work of its own. This refuses to
// remove its killer without it.
absl::Status CheckKillersRemain(const std::vector<Survivors>& survivors, const Workload& workload);

// Drops the waits for wake-ups from removed tasks, and gives the kinds of task that had such waits.
std::vector<int> DropRecordedWaits(const std::vector<Survivors>& survivors, Workload& workload);

// A dropped wait is a burst of no length, which does nothing. It keeps its other members.
inline bool IsDroppedWait(const Step& step) {
  return step.action == Action::kRun && step.object != kNoObject;
}

// A recorded wait for a child is a wait until no more than so many children are alive. This lowers
// each such number by the removed children that it counted, so that the parent still waits for the
// same surviving children. In a program that it changes, each fork's `second_object` becomes the
// index of the step that waited for that child, or the number of steps if none did.
absl::Status RecountChildren(const std::vector<Survivors>& survivors, const Replay& replay,
                             Workload& workload);

}  // namespace plugsched
