#include "framework/trace/traced_cpus.h"

#include <algorithm>
#include <map>
#include <set>

#include "framework/model/text.h"
#include "framework/trace/traced_settings.h"

namespace plugsched {
namespace {

// An idle CPU may have no events. If the trace says that more CPUs were on line than it shows, they
// are given the lowest numbers that are free.
std::vector<Cpu> OnlineCpus(const TraceNotes& notes, const RecordedHistory& history) {
  std::set<Cpu> online(notes.machine.allowed.begin(), notes.machine.allowed.end());
  for (Cpu cpu = 0; cpu < std::ssize(history.cpus_seen); ++cpu) {
    if (history.cpus_seen[cpu]) online.insert(cpu);
  }
  for (Cpu cpu = 0; std::ssize(online) < notes.machine.cpus; ++cpu) online.insert(cpu);
  return {online.begin(), online.end()};
}

// Turns the kernel's numbers for some CPUs into their places among `simulated`.
std::vector<Cpu> Renumbered(std::vector<Cpu> cpus, const std::vector<Cpu>& simulated) {
  for (Cpu& cpu : cpus)
    cpu = static_cast<Cpu>(std::ranges::lower_bound(simulated, cpu) - simulated.begin());
  return cpus;
}

// Most traces do not record affinity. But a kernel leaves a task waiting this long while another
// CPU is free only if the task is pinned.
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

}  // namespace

std::vector<Cpu> SimulatedCpus(const TraceNotes& notes, const RecordedHistory& history,
                               bool with_background) {
  std::set<Cpu> cpus(notes.machine.allowed.begin(), notes.machine.allowed.end());
  if (cpus.empty() || with_background) return OnlineCpus(notes, history);
  for (Cpu cpu = 0; cpu < std::ssize(history.cpus_used); ++cpu) {
    if (history.cpus_used[cpu]) cpus.insert(cpu);
  }
  return {cpus.begin(), cpus.end()};
}

void SetTaskSettings(const TraceNotes& notes, const RecordedHistory& history,
                     const std::vector<Cpu>& cpus, Workload& workload, Fidelity& fidelity) {
  const std::vector<bool> known =
      ApplyRecordedSettings(notes.recorder, history, cpus, workload, fidelity);
  const std::vector<Cpu>& allowed = notes.machine.allowed;
  const std::vector<Cpu> online = OnlineCpus(notes, history);
  if (cpus != online || cpus.size() == 1) return;
  const bool confined = !allowed.empty() && allowed.size() < cpus.size();
  const Cpu common_home = CommonHome(history);
  int64_t pinned = 0;
  std::vector<std::vector<Cpu>> affinities(history.threads.size());
  auto task = workload.tasks.begin();
  for (size_t i = 0; i < affinities.size(); ++i) {
    const RecordedThread& thread = history.threads[i];
    if (!thread.replayed()) continue;
    if (known[i]) {
      ++task;
      continue;
    }
    if (confined && thread.chosen) affinities[i] = allowed;
    if (SeemsPinned(thread) ||
        (thread.chosen && common_home != kNoCpu && thread.home == common_home)) {
      affinities[i] = {thread.home};
      ++pinned;
    }
    const bool inherited = thread.parent != kNobody ? affinities[i] == affinities[thread.parent]
                                                    : affinities[i].empty();
    if (!inherited) task->properties.cpus = Renumbered(affinities[i], cpus);
    ++task;
  }
  if (pinned == 0) return;
  fidelity.caveats.push_back({"pinned", pinned,
                              absl::StrCat(Counted(pinned, "task"),
                                           " assumed to be pinned, because of long waits while "
                                           "another CPU was free (--cpus unpins them)")});
}

}  // namespace plugsched
