#include "framework/trace/caveats.h"

#include <algorithm>

#include "framework/model/text.h"

namespace plugsched {

std::vector<Caveat> CaveatsOf(const TraceNotes& notes, const RecordedHistory& history,
                              const WakeupGuesses& guesses) {
  std::vector<Caveat> caveats;
  const auto add = [&](const char* kind, int64_t count, const auto&... words) {
    if (count > 0) caveats.push_back({kind, count, absl::StrCat(words...)});
  };

  add("truncated", notes.early_end.empty() ? 0 : 1, "read only in part, since ", notes.early_end);
  add("lost_events", notes.lost_events, Counted(notes.lost_events, "event"), " lost in recording");
  add("damaged_lines", notes.damaged_lines, Counted(notes.damaged_lines, "damaged line"),
      " skipped, the first at line ", notes.first_damaged_line);
  add("misplaced_events", notes.misplaced_events, Counted(notes.misplaced_events, "event"),
      " out of order and moved");
  add("missing_switches", history.breaks, Counted(history.breaks, "gap"),
      " in the context switches repaired; ", FormatRoughly(history.unaccounted),
      " of CPU time is not counted for any task");
  for (Caveat& caveat : caveats) caveat.damage = true;

  if (history.wakes == 0) {
    add("no_wakeups", history.missing_wakes, "no wake-up events, so ",
        "each sleep is a fixed delay that includes the recorded wait for a CPU");
  } else {
    add("missing_wakeups", history.missing_wakes, Counted(history.missing_wakes, "wake-up"),
        " missing, and assumed to have come when the task next ran");
    add("no_waking", history.has_waking ? 0 : 1,
        "no sched_waking, so wakers on other CPUs may be missed");
  }
  const int64_t guessed = guesses.from_task + guesses.from_interrupt;
  if (history.has_flags) {
    add("soft_interrupts", guessed, "of ", Counted(guessed, "wake-up"), " whose waker is unclear, ",
        guesses.from_task,
        " guessed to come from the running task, and the rest from timers or devices");
  } else if (history.wakes > 0) {
    add("no_interrupt_flags", std::max<int64_t>(guessed, 1), "no interrupt flags",
        guessed == 0
            ? ""
            : absl::StrCat(", so ", guesses.from_interrupt, " of ", Counted(guessed, "wake-up"),
                           " on busy CPUs guessed to come from timers or devices"));
  }

  add("assumed_joins", history.assumed_joins, Counted(history.assumed_joins, "fork"),
      " assumed to have waited for an earlier child to exit");
  add("cut_off", history.cut_off, Counted(history.cut_off, "task"),
      " cut off by the end of the trace");
  add("unseen_start", history.unseen_start > std::chrono::milliseconds(1) ? 1 : 0, "up to ",
      FormatRoughly(history.unseen_start),
      " of CPU time before the CPUs' first events is not counted");

  const int64_t dropped = std::ranges::count_if(
      history.threads, [](const RecordedThread& thread) { return thread.ran && !thread.kept; });
  add("background_dropped", dropped, Counted(dropped, "other task"), " left out",
      history.lost_to_dropped == Duration(0)
          ? ""
          : ", which took " + FormatRoughly(history.lost_to_dropped) +
                " of CPU time while replayed tasks waited",
      " (--background keep)");
  return caveats;
}

}  // namespace plugsched
