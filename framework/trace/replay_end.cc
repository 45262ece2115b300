#include "framework/trace/replay_end.h"

#include <algorithm>

namespace plugsched {

void SetTiming(const RecordedHistory& history, Time origin, Workload& workload,
               Fidelity& fidelity) {
  Time first = kNever;
  Time last{};
  const bool any_background = std::ranges::any_of(
      history.threads,
      [](const RecordedThread& thread) { return thread.replayed() && !thread.chosen; });
  auto task = workload.tasks.begin();
  for (const RecordedThread& thread : history.threads) {
    if (!thread.replayed()) continue;
    TaskSpec& spec = *task++;
    if (!thread.chosen) continue;
    first = std::min(first, spec.count > 0 ? origin + spec.start.low : thread.start);
    last = std::max(last, thread.end);
    fidelity.recorded.wait += thread.wait;
    spec.ends_run = any_background;
    if (any_background) fidelity.tasks.push_back(spec.name);
  }
  fidelity.recorded.elapsed = last - first;
}

}  // namespace plugsched
