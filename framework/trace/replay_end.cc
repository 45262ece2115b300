#include "framework/trace/replay_end.h"

#include <algorithm>

#include "framework/model/text.h"

namespace plugsched {
namespace {

// A thread that has worked this long without a sleep is taken to have more work.
constexpr Duration kLongBurst = std::chrono::milliseconds(20);
// `record` stops within this time of its command's exit.
constexpr Duration kRecorderDelay = std::chrono::milliseconds(50);

bool WasBusyAtEnd(const RecordedThread& thread) {
  return thread.runnable_at_end && !thread.exited && thread.last_work >= kLongBurst;
}

// Whether the trace ends because the program's first thread did.
bool EndsWithCommand(const RecordedHistory& history) {
  const auto first = std::ranges::find_if(history.threads, [](const RecordedThread& thread) {
    return thread.chosen && thread.replayed();
  });
  return first != history.threads.end() && first->exited &&
         history.end - first->end <= kRecorderDelay;
}

// Whether the thread ever wakes a thread that ran to its exit, and so is part of the finished job.
bool ServesFinishedThread(const RecordedThread& thread, const RecordedHistory& history) {
  return std::ranges::any_of(thread.actions, [&](const ThreadAction& action) {
    return action.kind == ThreadAction::Kind::kWake && action.causal &&
           history.threads[action.other].exited;
  });
}

}  // namespace

void DoubtCutOffLoad(const RecordedHistory& history, Fidelity& fidelity) {
  const bool ends_with_command = EndsWithCommand(history);
  Duration all{};
  Duration cut_off{};
  int64_t count = 0;
  const RecordedThread* busiest = nullptr;
  for (const RecordedThread& thread : history.threads) {
    if (!thread.replayed()) continue;
    all += thread.run;
    if (!ends_with_command || thread.exited || !thread.runnable_at_end || WasBusyAtEnd(thread) ||
        ServesFinishedThread(thread, history))
      continue;
    cut_off += thread.run;
    ++count;
    if (busiest == nullptr || thread.run > busiest->run) busiest = &thread;
  }
  if (busiest == nullptr || cut_off < all / 10) return;
  fidelity.doubts.push_back(
      {"cut_off_load", count,
       "the task " + Quoted(busiest->name) +
           " was still at work when the trace ended, but runs out of work in the replay"});
}

void SetTiming(const RecordedHistory& history, Time origin, Workload& workload,
               Fidelity& fidelity) {
  const bool ends_with_command = EndsWithCommand(history);
  const auto is_load = [&](const RecordedThread& thread) {
    return thread.replayed() && (!thread.chosen || (ends_with_command && WasBusyAtEnd(thread)));
  };
  const bool any_load = std::ranges::any_of(history.threads, is_load);
  Time first = kNever;
  Time last{};
  int64_t endless = 0;
  auto task = workload.tasks.begin();
  for (const RecordedThread& thread : history.threads) {
    if (!thread.replayed()) continue;
    TaskSpec& spec = *task++;
    if (is_load(thread)) {
      // Load that ran out at its recorded end would flatter a scheduler that slows the program.
      if (!WasBusyAtEnd(thread)) continue;
      spec.steps.push_back({.span = Span::Exactly(kNever)});
      ++endless;
      continue;
    }
    first = std::min(first, spec.count > 0 ? origin + spec.start.low : thread.start);
    last = std::max(last, thread.end);
    fidelity.recorded.wait += thread.wait;
    spec.ends_run = any_load;
    if (any_load) fidelity.tasks.push_back(spec.name);
  }
  fidelity.recorded.elapsed = last - first;
  if (endless == 0) return;
  fidelity.caveats.push_back(
      {"endless_load", endless,
       Counted(endless, "task") +
           " still busy at the end of the trace, and assumed to work until the program ends"});
}

}  // namespace plugsched
