#include "framework/trace/inferred_waits.h"

#include <algorithm>
#include <set>
#include <utility>

#include "framework/model/text.h"
#include "framework/trace/conversations.h"
#include "framework/trace/replay_end.h"
#include "framework/trace/sleep_pattern.h"
#include "framework/trace/timeouts.h"

namespace plugsched {
namespace {

// The CPU time of the replayed threads whose indexes `counts` accepts.
template <class Predicate>
Duration RunOf(const RecordedHistory& history, Predicate counts) {
  Duration run{};
  for (int index = 0; index < std::ssize(history.threads); ++index) {
    if (history.threads[index].replayed() && counts(index)) run += history.threads[index].run;
  }
  return run;
}

Duration RunOfAll(const RecordedHistory& history) {
  return RunOf(history, [](int /*thread*/) { return true; });
}

// Keeps the pairs within the program whose receivers do at least 1% of all the work.
std::vector<ThreadPair> Material(std::vector<ThreadPair> pairs, const RecordedHistory& history) {
  const Duration least = RunOfAll(history) / 100;
  std::erase_if(pairs, [&](const ThreadPair& pair) {
    const RecordedThread& receiver = history.threads[pair.receiver];
    return !history.threads[pair.sender].chosen || !receiver.chosen || receiver.run < least;
  });
  return pairs;
}

// The names of the sender and the receiver of the busiest pair.
std::pair<std::string, std::string> Busiest(const std::vector<ThreadPair>& pairs,
                                            const RecordedHistory& history) {
  const ThreadPair busiest = std::ranges::max(
      pairs, {}, [&](const ThreadPair& pair) { return history.threads[pair.receiver].run; });
  const std::string sender = Printable(history.threads[busiest.sender].name);
  const std::string receiver = Printable(history.threads[busiest.receiver].name);
  return {sender, receiver == sender ? "another " + receiver : receiver};
}

// Whether the thread always had work, and had to queue for it.
bool IsRival(const RecordedThread& thread) {
  return 4 * (thread.run + thread.wait) >= 3 * (thread.end - thread.start) &&
         4 * thread.wait >= thread.run;
}

// A scheduler that lets a receiver preempt its sender splits a batch into single messages. That
// costs little, unless each preemption puts the sender behind hogs that have nothing to do with it.
void DoubtStreams(const std::vector<ThreadPair>& streams, const RecordedHistory& history,
                  Fidelity& fidelity) {
  std::set<int> members;
  for (const ThreadPair& pair : streams) members.insert({pair.sender, pair.receiver});
  const Duration rivals = RunOf(history, [&](int thread) {
    return !members.contains(thread) && IsRival(history.threads[thread]);
  });
  if (streams.empty() || rivals < RunOfAll(history) / 4) return;
  const auto [sender, receiver] = Busiest(streams, history);
  fidelity.doubts.push_back(
      {"batches", std::ssize(streams),
       absl::StrCat(
           sender, " hands work to ", receiver,
           " in batches, whose size depends on the scheduler and is fixed in the replay")});
}

void DoubtUndecided(const std::vector<ThreadPair>& undecided, const RecordedHistory& history,
                    Fidelity& fidelity) {
  if (undecided.empty()) return;
  const auto [sender, receiver] = Busiest(undecided, history);
  fidelity.doubts.push_back({"hidden_replies", std::ssize(undecided),
                             absl::StrCat("the trace does not show whether ", sender,
                                          " waits for replies from ", receiver)});
}

// Whether the thread spends much of the trace in naps of one length, and does nothing between them.
bool SeemsToPoll(const RecordedThread& thread, Duration least_time) {
  constexpr size_t kMinNaps = 20;
  constexpr Duration kLongestLook = std::chrono::microseconds(100);
  std::vector<const ThreadAction*> naps;
  Duration time{};
  bool after_nap = false;
  for (const ThreadAction& action : thread.actions) {
    const bool is_nap = action.IsEndedByTimer() && action.call == WaitOutcome::Call::kSleep;
    if (!std::exchange(after_nap, is_nap) || !is_nap || action.work > kLongestLook) continue;
    naps.push_back(&action);
    time += action.slept;
  }
  if (naps.size() < kMinNaps || time < least_time) return false;
  const std::optional<SleepPattern> pattern = SleepPatternOf(naps);
  return pattern && !pattern->periodic;
}

// What such a thread waits for leaves no event. That matters only if another thread has work whose
// end the scheduler can move.
void DoubtPolling(const RecordedHistory& history, Fidelity& fidelity) {
  const auto is_chosen = [&](int thread) { return history.threads[thread].chosen; };
  const Duration quarter = (history.end - history.threads.front().start) / 4;
  if (RunOf(history, is_chosen) < quarter) return;
  const auto poller = std::ranges::find_if(history.threads, [&](const RecordedThread& thread) {
    return thread.chosen && thread.exited && SeemsToPoll(thread, quarter);
  });
  if (poller == history.threads.end()) return;
  fidelity.doubts.push_back({"polling", 1,
                             Printable(poller->name) +
                                 " seems to poll for something that the trace does not show, and "
                                 "naps as often in the replay as it did then"});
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
      " guessed to be the timeout of a wait for another task, since the trace does not name the "
      "system call");
  add("hidden_wakeups", conversations.hidden, "message",
      " assumed to have left no event, between tasks that otherwise wait for each other's replies");
  add("killed", killed, "busy task", " assumed to work until killed, however long that takes");
  DoubtStreams(Material(conversations.streams, history), history, fidelity);
  DoubtUndecided(Material(conversations.undecided, history), history, fidelity);
  DoubtPolling(history, fidelity);
  DoubtCutOffLoad(history, fidelity);
}

}  // namespace plugsched
