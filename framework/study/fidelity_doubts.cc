#include "framework/study/fidelity_doubts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "framework/model/metric.h"
#include "framework/model/text.h"
#include "framework/study/busy_tasks.h"

namespace plugsched {
namespace {

constexpr size_t kMaxBusyTasks = 20;

// A difference matters if it is more than this part of the recorded elapsed time.
constexpr int kMaterialPart = 10;

// Waiting and tail latency vary between two real runs far more than elapsed time does.
constexpr int kLeastFactor = 2;

// Interrupts and deep idle states, which a replay does not have, add less than this to a wake-up.
constexpr Duration kLeastLatencyError = std::chrono::milliseconds(1);

// A cause is named only if it accounts for this part of the waiting that the replay lacks.
constexpr int kExplainedPart = 3;

constexpr const char* kThrottlingCause = "throttling by a CPU quota";
constexpr const char* kDroppedLoadCause = "background load that the replay drops";
constexpr const char* kLoadElsewhereCause = "background load that the replay drops, on other CPUs";
constexpr const char* kKeptLoadCause = "the groups or affinities of the background load";
constexpr const char* kLostEventsCause = "lost events";
constexpr const char* kSlowIdleCause = "idle CPUs that were slow to start a task";
constexpr const char* kGroupsCause = "control groups or autogroups";
constexpr const char* kGroupsOrCpusCause = "control groups, autogroups or the choice of CPUs";

bool FarApart(Duration one, Duration other, Duration floor) {
  const auto [low, high] = std::minmax(one, other);
  return high > kLeastFactor * low && high - low > floor;
}

// Returns the largest of the things that held the task up in the recording and are not in the
// replay, or null if even that one lasted for less than `least`.
const char* MainDelayOf(const BusyTask& task, Duration least) {
  const WaitCauses& causes = task.wait_causes;
  const auto [time, cause] = std::ranges::max(
      {std::pair(task.throttled, kThrottlingCause), std::pair(causes.dropped, kDroppedLoadCause),
       std::pair(causes.unknown, kLostEventsCause),
       std::pair(causes.idle - task.throttled, kSlowIdleCause)},
      {}, &std::pair<Duration, const char*>::first);
  return time > least ? cause : nullptr;
}

std::string CauseText(const char* cause) {
  return cause != nullptr ? absl::StrCat(" (likely cause: ", cause, ")") : " (cause not known)";
}

// Compares the figures of one replay with those of its recording.
class FidelityJudge {
 public:
  FidelityJudge(const RecordedRun& run, const Fidelity& fidelity,
                const std::vector<BusyTask>& tasks)
      : run_(run),
        fidelity_(fidelity),
        tasks_(tasks),
        tick_(Duration(std::chrono::seconds(1)) / std::max(1, fidelity.hz)),
        material_(std::max(2 * tick_, fidelity.recorded.elapsed / kMaterialPart)) {
    for (const BusyTask& task : tasks) {
      all_.wait_causes += task.wait_causes;
      all_.throttled += task.throttled;
      all_.figures.recorded.run += task.figures.recorded.run;
      all_.figures.recorded.wait += task.figures.recorded.wait;
    }
  }

  bool IsShareOff(const BusyTask& task) const {
    return SharesDiffer(task.figures.recorded.share, task.figures.replayed.share) &&
           task.share_error > material_;
  }
  // A wrong share implies a wrong wait, which then needs no doubt of its own.
  bool IsWaitOff(const BusyTask& task) const {
    return !IsShareOff(task) &&
           FarApart(task.figures.recorded.wait, task.figures.replayed.wait, material_);
  }
  // A trace does not show when the ticks came, so one wait may be a tick longer or shorter. That
  // is no excuse if most of the recorded waiting has a cause that the replay lacks.
  bool IsLatencyOff(const BusyTask& task) const {
    const TaskFigures& recorded = task.figures.recorded;
    const Duration replayed = task.figures.replayed.latency_p99;
    const bool has_cause =
        recorded.latency_p99 > replayed && MainDelayOf(task, recorded.wait / 2) != nullptr;
    const auto [less_wait, more_wait] = std::minmax(recorded.wait, task.figures.replayed.wait);
    const bool is_beyond_chance = task.has_steady_p99 || has_cause || 4 * more_wait > 5 * less_wait;
    return task.wakes_often && is_beyond_chance &&
           FarApart(recorded.latency_p99, replayed, has_cause ? kLeastLatencyError : tick_);
  }
  bool IsOff(const BusyTask& task) const {
    return IsShareOff(task) || IsWaitOff(task) || IsLatencyOff(task);
  }

  // There is at most one doubt of each kind. It names the task that is furthest off.
  std::vector<Caveat> Doubts() const {
    std::vector<Caveat> doubts;
    const Duration recorded = fidelity_.recorded.elapsed;
    const Duration replayed = fidelity_.replayed.value_or(fidelity_.recorded).elapsed;
    if (std::chrono::abs(replayed - recorded) > material_) {
      doubts.push_back({"elapsed", 1,
                        absl::StrCat("the replay takes ", FormatRoughly(replayed),
                                     " where the recording took ", FormatRoughly(recorded),
                                     CauseText(CauseOfLack(all_, recorded - replayed)))});
    }
    AddDoubt("share", &FidelityJudge::IsShareOff, "share of a CPU", Unit::kPercent, doubts,
             [](const TaskFigures& figures) { return 100 * figures.share; });
    AddDoubt("latency", &FidelityJudge::IsLatencyOff, "wake p99", Unit::kTime, doubts,
             [](const TaskFigures& figures) { return Nanoseconds(figures.latency_p99); });
    AddDoubt("wait", &FidelityJudge::IsWaitOff, "wait for a CPU", Unit::kTime, doubts,
             [](const TaskFigures& figures) { return Nanoseconds(figures.wait); });
    // The recorded figures lack this time too, so the replay can match them and still be wrong.
    if (LostMuch()) {
      doubts.push_back({"lost_events", 1,
                        absl::StrCat("missing events hide ", FormatRoughly(run_.unaccounted),
                                     " of CPU time from the replay")});
    }
    return doubts;
  }

 private:
  static double Nanoseconds(Duration time) { return static_cast<double>(time.count()); }

  bool LostMuch() const {
    return run_.unaccounted > std::max(material_, all_.figures.recorded.run / kMaterialPart);
  }

  void AddDoubt(const char* kind, bool (FidelityJudge::*is_off)(const BusyTask&) const,
                const char* figure_name, Unit unit, std::vector<Caveat>& doubts,
                double (*figure)(const TaskFigures&)) const {
    std::vector<const BusyTask*> off;
    for (const BusyTask& task : tasks_) {
      if ((this->*is_off)(task)) off.push_back(&task);
    }
    if (off.empty()) return;
    const BusyTask& worst = *std::ranges::max(off, {}, [&](const BusyTask* task) {
      return std::abs(figure(task->figures.replayed) - figure(task->figures.recorded));
    });
    doubts.push_back(
        {kind, std::ssize(off),
         absl::StrCat("the ", figure_name, " of ", worst.figures.name, " is ",
                      FormatValue(figure(worst.figures.replayed), unit), " in the replay but was ",
                      FormatValue(figure(worst.figures.recorded), unit), " in the recording",
                      CauseText(CauseFor(worst)))});
  }

  // Gives the reason why the replay lacks so much of the waiting of `task`, or null.
  const char* CauseOfLack(const BusyTask& task, Duration lacking) const {
    if (lacking <= Duration(0)) return LostMuch() ? kLostEventsCause : nullptr;
    if (const char* delay = MainDelayOf(task, lacking / kExplainedPart)) return delay;
    if (LostMuch()) return kLostEventsCause;
    // Load on one CPU makes the replayed tasks wait for each other on the remaining CPUs.
    if (run_.cpus.size() > 1 && run_.dropped_run > std::max(material_, lacking))
      return kLoadElsewhereCause;
    return run_.background_run > material_ ? kKeptLoadCause : nullptr;
  }

  const char* CauseFor(const BusyTask& task) const {
    const TaskFidelity& figures = task.figures;
    const Duration lacking = std::max(figures.recorded.wait - figures.replayed.wait,
                                      figures.recorded.latency_p99 - figures.replayed.latency_p99);
    if (const char* cause = CauseOfLack(task, lacking)) return cause;
    // Only weights decide the share of a task that never sleeps. The replay has the nice values, so
    // the weights that it lacks are those of groups.
    if (task.cpu_bound && IsShareOff(task) && !HasCgroups())
      return run_.cpus.size() == 1 ? kGroupsCause : kGroupsOrCpusCause;
    // Whatever held up the other tasks may have changed the course of this one.
    return MainDelayOf(all_, std::max(material_, all_.figures.recorded.wait / kExplainedPart));
  }

  bool HasCgroups() const {
    return std::ranges::any_of(
        run_.threads, [](const RecordedRun::Thread& thread) { return !thread.cgroup.empty(); });
  }

  const RecordedRun& run_;
  const Fidelity& fidelity_;
  const std::vector<BusyTask>& tasks_;
  Duration tick_;
  Duration material_;
  BusyTask all_;  // the causes and the recorded times of all the busy tasks
};

}  // namespace

void CompareWithRecording(const RecordedRun& run, const RunResult& recorded,
                          const RunResult& replayed, Fidelity& fidelity) {
  std::vector<BusyTask> tasks = BusyTasks(run, recorded, replayed);
  const FidelityJudge judge(run, fidelity, tasks);
  const std::vector<Caveat> doubts = judge.Doubts();
  fidelity.doubts.insert(fidelity.doubts.begin(), doubts.begin(), doubts.end());
  std::ranges::stable_partition(tasks, [&](const BusyTask& task) { return judge.IsOff(task); });
  tasks.resize(std::min(tasks.size(), kMaxBusyTasks));
  for (const BusyTask& task : tasks) fidelity.busy_tasks.push_back(task.figures);
}

}  // namespace plugsched
