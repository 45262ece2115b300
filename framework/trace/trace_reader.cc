#include "framework/trace/trace_reader.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "framework/model/linux_version.h"
#include "framework/model/status.h"
#include "framework/trace/caveats.h"
#include "framework/trace/programs.h"
#include "framework/trace/tracker.h"

namespace plugsched {
namespace {

absl::Status CheckUsable(const TraceNotes& notes, const RecordedHistory& history,
                         const TraceOptions& options) {
  if (history.switches == 0) {
    return BadInput(
        notes.early_end.empty() ? "" : notes.early_end + "; ",
        "there are no scheduler events in it (sched_switch). Record them with one of:\n"
        "  plugsched record -o FILE -- COMMAND\n"
        "  trace-cmd record -e sched COMMAND\n"
        "  perf record -a -e 'sched:sched_switch,sched:sched_wak*,sched:sched_process_*' COMMAND");
  }
  std::set<std::string> names;
  int64_t replayed = 0;
  bool any_chosen = false;
  for (const RecordedThread& thread : history.threads) {
    if (thread.ran && !thread.name.empty()) names.insert(thread.name);
    if (thread.replayed()) ++replayed;
    any_chosen = any_chosen || (thread.ran && thread.chosen);
  }
  if (replayed > kMaxTasks) {
    return BadInput("it has more than the limit of ", kMaxTasks, " tasks; pick some with --tree");
  }
  if (any_chosen) return absl::OkStatus();
  if (options.tree.empty())
    return BadInput("no task runs in it, unless it is called \"", kOutsiderName,
                    "\", and tasks of that name are left out; pick a task with --tree");
  if (ParseInteger(options.tree))
    return BadInput("--tree: no task with the id ", options.tree, " runs in it");
  return BadInput("--tree: ", Unknown("task", options.tree, {names.begin(), names.end()}));
}

// Linux 6.6 replaced CFS with EEVDF.
void SetKernel(const TraceNotes& notes, const RecordedHistory& history, Workload& workload,
               Fidelity& fidelity) {
  const std::optional<LinuxVersion> stated = LinuxVersionOf(notes.machine.kernel);
  const bool old = stated ? *stated < kFirstLinuxWithEevdf : notes.old_kernel;
  fidelity.scheduler = old ? "cfs" : "eevdf";
  fidelity.hz = workload.hz = notes.machine.hz.value_or(history.hz.value_or(workload.hz));

  std::vector<std::string> guessed;
  if (!stated) guessed.emplace_back("the kernel's scheduler guessed from the format");
  if (!notes.machine.hz)
    guessed.emplace_back(history.hz ? "HZ guessed from preemptions" : "HZ not known");
  if (!guessed.empty())
    fidelity.caveats.push_back({"kernel_guessed", 1, absl::StrJoin(guessed, ", ")});
}

// The number of CPUs to simulate. A command that was confined to some CPUs in effect ran on a
// smaller machine.
int CpusOf(const TraceNotes& notes, const RecordedHistory& history, bool with_background) {
  const std::vector<bool>& used = history.cpus_used;
  const std::set<Cpu> allowed(notes.machine.allowed.begin(), notes.machine.allowed.end());
  if (allowed.empty() || with_background)
    return std::max(notes.machine.cpus, static_cast<int>(used.size()));
  size_t cpus = allowed.size();
  for (Cpu cpu = 0; cpu < std::ssize(used); ++cpu) {
    if (used[cpu] && !allowed.contains(cpu)) ++cpus;
  }
  return static_cast<int>(cpus);
}

// A trace does not record affinity. But a kernel leaves a task waiting this long while another CPU
// is free only if the task is pinned.
constexpr Duration kLongWait = std::chrono::milliseconds(250);

bool SeemsPinned(const RecordedThread& thread) {
  return thread.wait_beside_spare_cpu >= std::max(kLongWait, thread.run / 2) &&
         thread.run - thread.run_at_home <= thread.run / 100 && thread.home != kNoCpu;
}

// The CPU to which the whole program seems pinned, or kNoCpu. Each of its tasks may be too short
// for SeemsPinned to tell.
Cpu CommonHome(const RecordedHistory& history) {
  std::map<Cpu, Duration> runs;
  Duration run{};
  Duration wait{};
  for (const RecordedThread& thread : history.threads) {
    if (!thread.chosen) continue;
    runs[thread.home] += thread.run_at_home;
    run += thread.run;
    wait += thread.wait_beside_spare_cpu;
  }
  const auto most =
      std::ranges::max_element(runs, {}, [](const auto& entry) { return entry.second; });
  return wait >= std::max(kLongWait, run / 2) && run - most->second <= run / 25 ? most->first
                                                                                : kNoCpu;
}

void SetAffinities(const TraceNotes& notes, const RecordedHistory& history, Workload& workload,
                   Fidelity& fidelity) {
  const std::vector<Cpu>& allowed = notes.machine.allowed;
  const int traced_cpus = std::max(notes.machine.cpus, static_cast<int>(history.cpus_used.size()));
  if (workload.machine.cpus != traced_cpus || traced_cpus == 1) return;
  const bool confined = !allowed.empty() && std::ssize(allowed) < traced_cpus &&
                        std::ranges::max(allowed) < traced_cpus;
  const Cpu common_home = CommonHome(history);
  int64_t pinned = 0;
  std::vector<std::vector<Cpu>> affinities(history.threads.size());
  auto task = workload.tasks.begin();
  for (size_t i = 0; i < affinities.size(); ++i) {
    const RecordedThread& thread = history.threads[i];
    if (!thread.replayed()) continue;
    if (confined && thread.chosen) affinities[i] = allowed;
    if (SeemsPinned(thread) ||
        (thread.chosen && common_home != kNoCpu && thread.home == common_home)) {
      affinities[i] = {thread.home};
      ++pinned;
    }
    const bool inherited = thread.parent != kNobody ? affinities[i] == affinities[thread.parent]
                                                    : affinities[i].empty();
    if (!inherited) task->properties.cpus = affinities[i];
    ++task;
  }
  if (pinned == 0) return;
  fidelity.caveats.push_back({"pinned", pinned,
                              absl::StrCat(Counted(pinned, "task"),
                                           " assumed to be pinned, because of long waits while "
                                           "another CPU was free (--cpus unpins them)")});
}

void NotePeriodicTasks(const Workload& workload, Fidelity& fidelity) {
  const int64_t periodic = std::ranges::count_if(workload.tasks, [](const TaskSpec& task) {
    return std::ranges::count(task.steps, Action::kPeriod, &Step::action) > 0;
  });
  if (periodic > 0)
    fidelity.caveats.push_back(
        {"periodic", periodic, Counted(periodic, "task") + " assumed to wake on a periodic timer"});
}

// Records the program's elapsed and waiting time, and makes the run end when the program ends, so
// that background load cannot prolong the run.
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

}  // namespace

absl::StatusOr<Workload> ReadTrace(TextStream& text, const std::string& file,
                                   const TraceOptions& options) {
  Tracker tracker(options);
  const TraceListener listener{[&](const KernelEvent& event) { tracker.OnEvent(event); },
                               [&](Cpu cpu) { tracker.OnLoss(cpu); }};
  PS_ASSIGN_OR_RETURN(const TraceNotes notes, ScanTrace(text, file, listener));
  RecordedHistory history = tracker.Finish();
  if (history.switches == 0 && notes.damaged_events > 0) {
    return At({file, static_cast<int>(notes.first_damaged_line)},
              BadInput("this and ", Counted(notes.damaged_lines - 1, "other line"),
                       " cannot be read, and no sched_switch line is readable; were the lines "
                       "wrapped, clipped or pasted with different spacing?"));
  }
  PS_RETURN_IF_ERROR(At({file}, CheckUsable(notes, history, options)));

  Fidelity fidelity{.caveats = CaveatsOf(notes, history, AttributeWakeups(history))};
  Workload workload{.file = file};
  workload.machine.cpus = CpusOf(notes, history, options.background.value_or(false));
  workload.machine.idle_exit = history.idle_exit;
  Time origin = kNever;
  for (const RecordedThread& thread : history.threads) {
    if (thread.replayed()) origin = std::min(origin, thread.start);
  }
  AddPrograms(history, origin, workload);
  SetAffinities(notes, history, workload, fidelity);
  SetKernel(notes, history, workload, fidelity);
  NotePeriodicTasks(workload, fidelity);
  SetTiming(history, origin, workload, fidelity);
  for (const Caveat& caveat : fidelity.caveats) {
    if (caveat.damage) workload.warnings.push_back(Origin{file}.Prefix() + caveat.message);
  }
  workload.fidelity = std::move(fidelity);
  return workload;
}

}  // namespace plugsched
