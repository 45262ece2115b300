#include "framework/trace/trace_checks.h"

#include <set>

#include "framework/model/status.h"
#include "framework/trace/foreign_formats.h"

namespace plugsched {
namespace {

absl::Status NoCpuTime(const TraceNotes& notes, const RecordedHistory& history) {
  const std::string cause =
      history.breaks == 0
          ? "it ends before any chosen task has run for a measurable time"
          : "it shows tasks leaving a CPU but not getting one, as when only one process is "
            "recorded. Record all CPUs (perf's -a), and choose the process later with --tree";
  return BadInput(notes.early_end.empty() ? "" : notes.early_end + "; ",
                  "no CPU time can be read from it, because ", cause,
                  notes.scheduler.empty() ? absl::StrCat(". ", kHowToRecord) : "");
}

absl::Status CheckContents(const TraceNotes& notes, const RecordedHistory& history,
                           const TraceOptions& options) {
  if (history.switches == 0) {
    return BadInput(notes.early_end.empty() ? "" : notes.early_end + "; ",
                    "there are no scheduler events in it (sched_switch). ", kHowToRecord);
  }
  std::set<std::string> names;
  int64_t replayed = 0;
  bool any_chosen = false;
  Duration chosen_run{};
  for (const RecordedThread& thread : history.threads) {
    if (thread.ran && !thread.name.empty()) names.insert(thread.name);
    if (thread.replayed()) ++replayed;
    any_chosen = any_chosen || (thread.ran && thread.chosen);
    if (thread.chosen) chosen_run += thread.run;
  }
  if (replayed > kMaxTasks) {
    return BadInput("it has more than the limit of ", kMaxTasks, " tasks; pick some with --tree");
  }
  if (!history.unmatched_trees.empty()) {
    const std::string& tree = history.unmatched_trees.front();
    if (ParseInteger(tree)) return BadInput("--tree: no task with the id ", tree, " runs in it");
    return BadInput("--tree: ", Unknown("task", tree, {names.begin(), names.end()}));
  }
  if (chosen_run > Duration(0)) return absl::OkStatus();
  if (any_chosen) return NoCpuTime(notes, history);
  if (!options.tree.empty())
    return BadInput("--tree: no task of ", Quoted(options.tree), " runs in it");
  return BadInput("no task runs in it, unless it is called \"", kOutsiderName,
                  "\", and tasks of that name are left out; pick a task with --tree");
}

}  // namespace

absl::Status CheckUsable(const TraceNotes& notes, const RecordedHistory& history,
                         const TraceOptions& options, const std::string& file) {
  if (history.switches == 0 && notes.damaged_events > 0) {
    return At({file, static_cast<int>(notes.first_damaged_line)},
              BadInput("this and ", Counted(notes.damaged_lines - 1, "other line"),
                       " cannot be read, and no sched_switch line is readable; were the lines "
                       "wrapped, clipped or pasted with different spacing?"));
  }
  return At({file}, CheckContents(notes, history, options));
}

}  // namespace plugsched
