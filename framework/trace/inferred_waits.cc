#include "framework/trace/inferred_waits.h"

#include <algorithm>
#include <set>

#include "framework/model/text.h"
#include "framework/trace/conversations.h"
#include "framework/trace/replay_end.h"
#include "framework/trace/timeouts.h"

namespace plugsched {
namespace {

Duration Total(const RecordedHistory& history, Duration RecordedThread::* figure) {
  Duration total{};
  for (const RecordedThread& thread : history.threads) {
    if (thread.replayed()) total += thread.*figure;
  }
  return total;
}

// The CPU time of the threads at both ends of these channels.
Duration RunOf(const std::vector<Channel>& channels, const RecordedHistory& history) {
  std::set<int> threads;
  for (const Channel& channel : channels) threads.insert({channel.sender, channel.receiver});
  Duration run{};
  for (const int thread : threads) run += history.threads[thread].run;
  return run;
}

// The names of the sender and the receiver of the busiest channel.
std::pair<std::string, std::string> Busiest(const std::vector<Channel>& channels,
                                            const RecordedHistory& history) {
  const Channel busiest = std::ranges::max(
      channels, {}, [&](const Channel& channel) { return history.threads[channel.receiver].run; });
  const std::string sender = Printable(history.threads[busiest.sender].name);
  const std::string receiver = Printable(history.threads[busiest.receiver].name);
  return {sender, receiver == sender ? "another " + receiver : receiver};
}

// A scheduler that lets a receiver preempt its sender splits a batch into single messages. That
// costs little, unless each preemption puts the sender behind tasks that have nothing to do with
// either.
void DoubtStreams(const std::vector<Channel>& streams, const RecordedHistory& history,
                  Fidelity& fidelity) {
  const Duration all = Total(history, &RecordedThread::run);
  const Duration run = RunOf(streams, history);
  const bool has_rivals = all - run >= all / 4 && Total(history, &RecordedThread::wait) >= all / 4;
  if (streams.empty() || run < all / 20 || !has_rivals) return;
  const auto [sender, receiver] = Busiest(streams, history);
  fidelity.doubts.push_back(
      {"batches", std::ssize(streams),
       absl::StrCat(
           sender, " hands work to ", receiver,
           " in batches, whose size depends on the scheduler and is fixed in the replay")});
}

void DoubtUndecided(const std::vector<Channel>& undecided, const RecordedHistory& history,
                    Fidelity& fidelity) {
  if (undecided.empty() || RunOf(undecided, history) < Total(history, &RecordedThread::run) / 20)
    return;
  const auto [sender, receiver] = Busiest(undecided, history);
  fidelity.doubts.push_back({"hidden_replies", std::ssize(undecided),
                             absl::StrCat("the trace does not show whether ", sender,
                                          " waits for replies from ", receiver)});
}

}  // namespace

void InferWaits(RecordedHistory& history, Fidelity& fidelity) {
  ThreadPasts pasts(history);
  const TimeoutCounts timeouts = InferTimeouts(history, pasts);
  const Conversations conversations = InferConversations(history, pasts);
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
  DoubtStreams(conversations.streams, history, fidelity);
  DoubtUndecided(conversations.undecided, history, fidelity);
  DoubtCutOffLoad(history, fidelity);
}

}  // namespace plugsched
