#include "framework/trace/inferred_waits.h"

#include <algorithm>

#include "framework/model/text.h"
#include "framework/trace/conversations.h"
#include "framework/trace/timeouts.h"

namespace plugsched {

void InferWaits(RecordedHistory& history, Fidelity& fidelity) {
  ThreadPasts pasts(history);
  const TimeoutCounts timeouts = InferTimeouts(history, pasts);
  const ConversationCounts conversations = InferConversations(history, pasts);
  const int64_t killed = std::ranges::count_if(history.threads, [](const RecordedThread& thread) {
    return std::ranges::any_of(thread.actions, [](const ThreadAction& action) {
      return action.kind == ThreadAction::Kind::kKilled && action.causal;
    });
  });

  const auto add = [&](const char* kind, int64_t count, const char* noun, const char* words) {
    if (count > 0) fidelity.caveats.push_back({kind, count, Counted(count, noun) + words});
  };
  add("timeouts", timeouts.known, "timeout", " replayed as part of a wait for another task");
  add("guessed_timeouts", timeouts.guessed, "sleep",
      " guessed to be the timeout of a wait for another task, since the trace has no system calls");
  add("hidden_wakeups", conversations.hidden, "message",
      " assumed to have left no event, between tasks that otherwise wait for each other's replies");
  add("killed", killed, "busy task", " assumed to work until killed, however long that takes");
}

}  // namespace plugsched
