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

// One wait of a client for its server.
struct ClientWait {
  Time blocked{};
  Time answered{};
};

// The rule: before a client waits for its server, it sends a request. If the server was awake, the
// request left no event. The result is by server.
std::map<int, Evidence<ClientWait>> EvidenceOfRequests(const RecordedThread& client,
                                                       ThreadPasts& pasts) {
  std::map<int, Evidence<ClientWait>> evidence;
  const std::vector<Interaction> interactions = InteractionsOf(client);
  for (size_t i = 1; i < interactions.size(); ++i) {
    const Interaction& before = interactions[i - 1];
    const Interaction& wait = interactions[i];
    const int server = wait.action->other;
    if (server == kNobody || !wait.Awaits(server) || wait.action->slept == Duration(0)) continue;
    Evidence<ClientWait>& cases = evidence[server];
    if (before.Wakes(server) && wait.work <= before.PromptWork()) {
      if (!before.action->hidden) ++cases.confirmed;
    } else if (!before.Wakes(server) && pasts[server].WasActive(wait.blocked, wait.blocked)) {
      cases.unseen.push_back({wait.blocked, wait.action->time});
    } else {
      ++cases.refuted;
    }
  }
  return evidence;
}

// The thread's start, and then the place of each of its interactions.
std::vector<Duration> PlacesOf(const RecordedThread& thread) {
  std::vector<Duration> places(1);
  for (const Interaction& interaction : InteractionsOf(thread)) places.push_back(interaction.place);
  return places;
}

// The server needs a request by the start of the work that ends in the reply.
int64_t AddRequests(RecordedHistory& history, ThreadPasts& pasts) {
  HiddenWakeups hidden(history);
  int64_t added = 0;
  std::map<int, std::vector<Duration>> places_by_server;
  for (int client = 0; client < std::ssize(history.threads); ++client) {
    for (const auto& [server, cases] : EvidenceOfRequests(history.threads[client], pasts)) {
      if (!cases.Holds()) continue;
      std::vector<Duration>& places = places_by_server[server];
      if (places.empty()) places = PlacesOf(history.threads[server]);
      for (const ClientWait& wait : cases.unseen) {
        const Duration reply = pasts[server].RunBefore(wait.answered);
        const auto later = std::ranges::lower_bound(places, reply);
        if (later == places.begin()) continue;
        const Duration needed = std::max(later[-1], pasts[server].RunBefore(wait.blocked));
        if (needed < reply &&
            hidden.Add(client, pasts[client].RunBefore(wait.blocked), server, needed))
          ++added;
      }
    }
  }
  hidden.Insert();
  return added;
}

// Each unseen case is the time at which the client ran again.
struct ReplyEvidence : Evidence<Time> {
  int64_t worked_on = 0;  // the cases in which the client went on working after the wake-up
};

// The rule: after a client sends a request, it waits for the reply. If it was preempted before it
// could block, and the server finished meanwhile, the reply left no event. The result is by server.
std::map<int, ReplyEvidence> EvidenceOfReplies(const RecordedHistory& history, int client,
                                               ThreadPasts& pasts) {
  std::map<int, ReplyEvidence> evidence;
  const std::vector<Interaction> interactions = InteractionsOf(history.threads[client]);
  for (size_t i = 0; i + 1 < interactions.size(); ++i) {
    const ThreadAction& request = *interactions[i].action;
    if (request.kind != ActionKind::kWake || request.hidden) continue;
    ReplyEvidence& cases = evidence[request.other];
    const Duration prompt = interactions[i].PromptWork();
    const Interaction& next = interactions[i + 1];
    if (next.Awaits(request.other) && next.work <= prompt) {
      if (!next.action->hidden) ++cases.confirmed;
      continue;
    }
    const Time left = pasts[client].StintFrom(request.time - Duration(1)).end;
    const Time resumed = pasts[client].StintFrom(left).start;
    const bool preempted =
        resumed != kNever && left - request.time <= std::min(prompt, next.work - Duration(1));
    if (preempted && pasts[request.other].LastRanBy(resumed) > request.time) {
      cases.unseen.push_back(resumed);
    } else {
      ++cases.refuted;
      if (next.work > prompt) ++cases.worked_on;
    }
  }
  return evidence;
}

void AddReplies(RecordedHistory& history, ThreadPasts& pasts, Conversations& found) {
  std::vector<int64_t> wakeups;  // of each thread, by other threads
  wakeups.reserve(history.threads.size());
  for (const RecordedThread& thread : history.threads) wakeups.push_back(thread.WaitsForThreads());
  HiddenWakeups hidden(history);
  for (int client = 0; client < std::ssize(history.threads); ++client) {
    for (const auto& [server, cases] : EvidenceOfReplies(history, client, pasts)) {
      if (cases.IsLacking() && std::ssize(cases.unseen) >= kMinUndecided)
        found.undecided.push_back({client, server});
      // A thread that only now and then wakes another, as by releasing a lock, does not feed it.
      if (!cases.Holds() && cases.worked_on >= std::max<int64_t>(2, wakeups[server] / 4))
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
