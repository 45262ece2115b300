#include "framework/observe/starvation.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"

namespace plugsched {
namespace {

using State = TaskHistory::State;

constexpr Duration kLeastShortfall = std::chrono::milliseconds(500);
// A task starves if it gets at most a tenth of an equal share between a wake-up and its next sleep.
constexpr int kStarvedFraction = 10;

bool IsRunnable(const TaskHistory& task) {
  return task.state == State::kWaiting || task.state == State::kRunning;
}

Cpu WhereItWaits(const TaskHistory& task) {
  return task.MayRunOn(task.cpu) ? task.cpu : task.allowed.First();
}

}  // namespace

[[gnu::noinline]] void StarvationDetector::EndWait(TaskId id, Time now) {
  const TaskHistory& task = history_[id];
  const Duration wait = now - task.since;
  if (wait < kLongWait) return;
  const Cpu cpu = WhereItWaits(task);
  Duration shortfall = equal_share_ - baselines_[IndexOf(id)].share_at_wait;
  // The machine-wide share misses two cases: a task with a restricted affinity, and a task that is
  // repeatedly passed over among very many. Both show in how long one other task held its CPU.
  const Duration longest_turn = history_.MostRunOn(cpu, task.since, now);
  shortfall = std::max(task.restricted ? Duration(0) : shortfall, longest_turn / 2);
  if (shortfall < kLeastShortfall) return;
  AddStarvedTask(id, shortfall, task.since, now,
                 absl::StrCat("waited ", FormatRoughly(wait), " for a CPU"));
}

// Checks the whole time from a wake-up to the next sleep, because EndWait misses a task that gets a
// little CPU time now and then. A shortfall that comes from a weaker nice or a restricted affinity
// is not reported, since the user asked for it.
[[gnu::noinline]] void StarvationDetector::EndRunnablePeriod(TaskId id, Time now) {
  const TaskHistory& task = history_[id];
  const Baseline& baseline = baselines_[IndexOf(id)];
  const Duration entitled = equal_share_ - baseline.share_at_wake;
  if (now - baseline.woke_at < kLongWait || !IsRunnable(task)) return;
  if (task.state == State::kWaiting) EndWait(id, now);
  const Duration got = task.RunUntil(now) - baseline.run_at_wake;
  if (entitled < kLeastShortfall || got * kStarvedFraction > entitled || task.restricted ||
      starved_.contains(id))
    return;
  const std::vector<TaskId> rivals = history_.RunnersOn(WhereItWaits(task), baseline.woke_at, now);
  if (!rivals.empty() && history_[rivals.front()].Rank() > task.Rank()) return;
  AddStarvedTask(id, entitled - got, baseline.woke_at, now,
                 absl::StrCat("got ", FormatRoughly(got), " of CPU time where an equal share was ",
                              FormatRoughly(entitled), ","));
}

void StarvationDetector::AddStarvedTask(TaskId id, Duration shortfall, Time from, Time until,
                                        const std::string& symptom) {
  const TaskHistory& task = history_[id];
  if (task.policy.kind == PS_POLICY_IDLE) return;  // the idle class is meant to starve
  starved_.insert(id);
  if (shortfall <= worst_shortfall_) return;
  worst_ = id;
  worst_shortfall_ = shortfall;
  const Cpu cpu = WhereItWaits(task);
  std::vector<TaskId> rivals = history_.RunnersOn(cpu, from, until);
  std::erase(rivals, id);
  finding_ = {.kind = "starvation",
              .time = from,
              .tasks = {task.name},
              .message = absl::StrCat(history_.NameOf(id), " ", symptom, " while CPU ", cpu,
                                      " ran ", history_.Names(rivals))};
}

std::optional<Finding> StarvationDetector::Finish(Time end) {
  for (int index = 0; index < std::ssize(baselines_); ++index) {
    EndRunnablePeriod(static_cast<TaskId>(index), end);
  }
  if (starved_.empty()) return std::nullopt;
  starved_.erase(worst_);
  for (const TaskId id : starved_) finding_.tasks.push_back(history_[id].name);
  if (!starved_.empty()) {
    absl::StrAppend(&finding_.message, "; ", history_.Names({starved_.begin(), starved_.end()}),
                    " starved too");
  }
  return finding_;
}

// Tasks are compared only if they existed for nearly the whole run and had the same affinity. A
// difference of a slice or two is too small to be reported.
std::optional<Finding> FindNiceInversion(const History& history, Time end) {
  Time first_start = end;
  for (const TaskHistory& task : history.tasks()) first_start = std::min(first_start, task.start);
  const Duration nearly_all = (end - first_start) / 10 * 9;
  std::map<std::vector<Cpu>, std::vector<const TaskHistory*>> rivals_by_cpus;
  for (const TaskHistory& task : history.tasks()) {
    const Duration life = (task.state == State::kGone ? task.since : end) - task.start;
    if (task.changed || task.policy.realtime() || task.policy.kind == PS_POLICY_IDLE ||
        life < nearly_all)
      continue;
    std::vector<Cpu> cpus;
    for (const Cpu cpu : task.allowed) cpus.push_back(cpu);
    rivals_by_cpus[cpus].push_back(&task);
  }

  std::optional<Finding> finding;
  Duration widest = kLeastShortfall;
  for (auto& [cpus, rivals] : rivals_by_cpus) {
    std::ranges::stable_sort(rivals, {}, [&](const TaskHistory* task) {
      return std::pair(task->nice, -task->RunUntil(end));
    });
    const TaskHistory* least_served = nullptr;
    for (const TaskHistory* task : rivals) {
      const Duration run = task->RunUntil(end);
      const Duration lead =
          least_served != nullptr ? run - least_served->RunUntil(end) : Duration(0);
      if (lead > widest && lead > run / 10) {
        widest = lead;
        finding = Finding{
            "nice_inversion",
            task->start,
            {task->name, least_served->name},
            absl::StrCat(Printable(task->name), " at nice ", task->nice, " got ",
                         FormatRoughly(run), " of CPU time, but ", Printable(least_served->name),
                         " at the stronger nice ", least_served->nice, " got ",
                         FormatRoughly(run - lead), " and wanted more")};
      }
      const bool always_runnable = run + task->WaitUntil(end) >= nearly_all;
      if (always_runnable && (least_served == nullptr || lead < Duration(0))) least_served = task;
    }
  }
  return finding;
}

}  // namespace plugsched
