#include "framework/trace/conversations.h"

#include <algorithm>
#include <map>
#include <utility>

#include "framework/trace/hidden_wakeups.h"

namespace plugsched {
namespace {

using ActionKind = ThreadAction::Kind;

// A thread that waits for a reply blocks soon after it sends its request: within the time of a few
// system calls, or within a little more if that is small beside the work before the request.
constexpr Duration kSystemCalls = std::chrono::microseconds(25);
constexpr Duration kLongestPromptWork = std::chrono::microseconds(100);
constexpr int64_t kMinUndecided = 20;

// The cases in which the trace shows whether a rule holds for a pair of threads, and those in which
// it cannot.
template <class Case>
struct Evidence {
  bool Holds() const { return confirmed >= kMinCases && confirmed >= 4 * refuted; }
  bool IsLacking() const { return confirmed + refuted < kMinCases; }

  static constexpr int64_t kMinCases = 3;
  int64_t confirmed = 0;
  int64_t refuted = 0;
  std::vector<Case> unseen;
};

// One of a thread's actions that concerns another thread or the clock, with its place.
struct Interaction {
  const ThreadAction* action = nullptr;
  Duration place{};
  Duration work{};  // since the previous interaction
  Time blocked{};   // for a sleep, when its wait began

  // The most work after this wake-up that still counts as blocking promptly.
  Duration PromptWork() const { return std::clamp(work / 4, kSystemCalls, kLongestPromptWork); }
  bool Wakes(int thread) const {
    return action->kind == ActionKind::kWake && action->other == thread;
  }
  bool Awaits(int thread) const {
    return action->IsSleep() && action->causal && action->other == thread;
  }
};

// A wait that timed out and was resumed counts as one wait, at the place where it began.
std::vector<Interaction> InteractionsOf(const RecordedThread& thread) {
  std::vector<Interaction> interactions;
  Duration place{};
  Duration work{};
  const ThreadAction* first_try = nullptr;
  for (const ThreadAction& action : thread.actions) {
    place += action.work;
    if (first_try == nullptr) work += action.work;
    if (action.resumed && first_try == nullptr) first_try = &action;
    const bool matters = action.IsSleep() ? !action.resumed
                                          : action.causal || action.kind == ActionKind::kFork ||
                                                action.kind == ActionKind::kJoin;
    if (!matters) continue;
    const ThreadAction& begun = first_try != nullptr ? *first_try : action;
    if (action.kind != ActionKind::kWake) first_try = nullptr;
    interactions.push_back({&action, place, std::exchange(work, {}), begun.time - begun.slept});
  }
  return interactions;
}

// The rule: before a client waits for its server, it sends a request. If the server was awake, the
// request left no event. The server needs it by the start of the work that ends in the reply.
int64_t AddRequests(RecordedHistory& history, ThreadPasts& pasts) {
  using Pair = std::pair<int, int>;  // a client and its server
  struct Wait {
    Time blocked{};
    Time answered{};
  };
  std::map<Pair, Evidence<Wait>> evidence;
  for (int client = 0; client < std::ssize(history.threads); ++client) {
    const std::vector<Interaction> interactions = InteractionsOf(history.threads[client]);
    for (size_t i = 1; i < interactions.size(); ++i) {
      const Interaction& wait = interactions[i];
      const int server = wait.action->other;
      if (server == kNobody || !wait.Awaits(server) || wait.action->slept == Duration(0)) continue;
      Evidence<Wait>& cases = evidence[{client, server}];
      if (interactions[i - 1].Wakes(server) && wait.work <= interactions[i - 1].PromptWork()) {
        if (!interactions[i - 1].action->hidden) ++cases.confirmed;
      } else if (!interactions[i - 1].Wakes(server) &&
                 pasts[server].WasActive(wait.blocked, wait.blocked)) {
        cases.unseen.push_back({wait.blocked, wait.action->time});
      } else {
        ++cases.refuted;
      }
    }
  }

  HiddenWakeups hidden(history);
  int64_t added = 0;
  std::map<int, std::vector<Duration>> places;  // of each server's interactions
  for (const auto& [pair, cases] : evidence) {
    if (!cases.Holds()) continue;
    const auto [client, server] = pair;
    const auto [entry, is_new] = places.try_emplace(server, std::vector<Duration>{{}});
    if (is_new) {
      for (const Interaction& interaction : InteractionsOf(history.threads[server]))
        entry->second.push_back(interaction.place);
    }
    for (const Wait& wait : cases.unseen) {
      const Duration reply = pasts[server].RunBefore(wait.answered);
      const auto later = std::ranges::lower_bound(entry->second, reply);
      if (later == entry->second.begin()) continue;
      const Duration needed = std::max(later[-1], pasts[server].RunBefore(wait.blocked));
      if (needed < reply &&
          hidden.Add(client, pasts[client].RunBefore(wait.blocked), server, needed))
        ++added;
    }
  }
  hidden.Insert();
  return added;
}

// The rule: after a client sends a request, it waits for the reply. If it was preempted before it
// could block, and the server finished meanwhile, the reply left no event.
void AddReplies(RecordedHistory& history, ThreadPasts& pasts, Conversations& found) {
  std::vector<int64_t> wakeups;  // of each thread, by other threads
  wakeups.reserve(history.threads.size());
  for (const RecordedThread& thread : history.threads) wakeups.push_back(thread.WaitsForThreads());
  HiddenWakeups hidden(history);
  for (int client = 0; client < std::ssize(history.threads); ++client) {
    const std::vector<Interaction> interactions = InteractionsOf(history.threads[client]);
    std::map<int, Evidence<Time>> evidence;  // by server; each case is when the client ran again
    std::map<int, int64_t> worked_on;
    for (size_t i = 0; i + 1 < interactions.size(); ++i) {
      const ThreadAction& request = *interactions[i].action;
      if (request.kind != ActionKind::kWake || request.hidden) continue;
      Evidence<Time>& cases = evidence[request.other];
      const Interaction& next = interactions[i + 1];
      if (next.Awaits(request.other) && next.work <= interactions[i].PromptWork()) {
        if (!next.action->hidden) ++cases.confirmed;
        continue;
      }
      const Time left = pasts[client].StintFrom(request.time - Duration(1)).end;
      const Time resumed = pasts[client].StintFrom(left).start;
      const bool preempted =
          resumed != kNever &&
          left - request.time <= std::min(interactions[i].PromptWork(), next.work - Duration(1));
      if (preempted && pasts[request.other].LastRanBy(resumed) > request.time) {
        cases.unseen.push_back(resumed);
      } else {
        ++cases.refuted;
        if (next.work > interactions[i].PromptWork()) ++worked_on[request.other];
      }
    }
    for (const auto& [server, cases] : evidence) {
      if (cases.IsLacking() && std::ssize(cases.unseen) >= kMinUndecided)
        found.undecided.push_back({client, server});
      // A thread that only now and then wakes another, as when it releases a lock, does not feed
      // it.
      if (!cases.Holds() && worked_on[server] >= std::max<int64_t>(2, wakeups[server] / 4))
        found.streams.push_back({client, server});
      if (!cases.Holds()) continue;
      for (const Time resumed : cases.unseen) {
        if (hidden.Add(server, pasts[server].RunBefore(resumed), client,
                       pasts[client].RunBefore(resumed)))
          ++found.hidden;
      }
    }
  }
  hidden.Insert();
}

}  // namespace

Conversations InferConversations(RecordedHistory& history, ThreadPasts& pasts) {
  Conversations found{AddRequests(history, pasts)};
  AddReplies(history, pasts, found);
  return found;
}

}  // namespace plugsched
