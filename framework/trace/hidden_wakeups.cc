#include "framework/trace/hidden_wakeups.h"

#include <algorithm>
#include <utility>

namespace plugsched {

bool HiddenWakeups::Add(int waker, Duration wakes_at, int sleeper, Duration waits_at) {
  const RecordedThread& thread = history_.threads[sleeper];
  if (wakes_at == Duration(0) || waits_at >= std::min(thread.run, thread.run_when_reaped))
    return false;
  AddWake(waker, wakes_at, sleeper);
  pending_[sleeper].push_back({waits_at, {.causal = true, .hidden = true, .other = waker}});
  return true;
}

void HiddenWakeups::AddWake(int waker, Duration wakes_at, int sleeper) {
  pending_[waker].push_back(
      {wakes_at,
       {.kind = ThreadAction::Kind::kWake, .causal = true, .hidden = true, .other = sleeper}});
}

// Several actions can have one place. A new wake goes before the others and a new sleep after them,
// which is the order that cannot cause a deadlock.
void HiddenWakeups::Insert() {
  const auto is_sleep = [](const Placed& placed) { return placed.action.IsSleep(); };
  for (auto& [index, added] : std::exchange(pending_, {})) {
    RecordedThread& thread = history_.threads[index];
    std::ranges::stable_sort(
        added, {}, [&](const Placed& placed) { return std::pair(placed.place, is_sleep(placed)); });
    std::vector<ThreadAction> merged;
    merged.reserve(thread.actions.size() + added.size());
    Duration written{};
    const auto write = [&](ThreadAction action, Duration place) {
      action.work = place - std::exchange(written, place);
      merged.push_back(action);
    };
    auto next = added.begin();
    Duration place{};
    for (const ThreadAction& action : thread.actions) {
      place += action.work;
      for (; next != added.end() &&
             (next->place < place || (next->place == place && !is_sleep(*next)));
           ++next)
        write(next->action, next->place);
      write(action, place);
    }
    for (; next != added.end(); ++next) write(next->action, next->place);
    thread.last_work = place + thread.last_work - written;
    thread.actions = std::move(merged);
  }
}

}  // namespace plugsched
