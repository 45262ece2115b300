#include "framework/observe/starvation.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"

namespace plugsched {
namespace {

using State = TaskHistory::State;

constexpr Duration kLeastShortfall = std::chrono::milliseconds(500);
// A task starves if it gets at most a tenth of an equal share between a wake-up and its next sleep.
constexpr int kStarvedFraction = 10;

bool IsRunnable(const TaskHistory& task) {
  return task.state != State::kBlocked && task.state != State::kGone;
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
  if (task.restricted) shortfall = {};
  // The machine-wide share misses two cases: a task with a restricted affinity, and a task that is
  // repeatedly passed over among very many. Both show in how long one other task held its CPU. That
  // is slow to add up, and cannot be longer than the part of the wait that the history remembers.
  const Duration remembered = now - std::max(task.since, history_.RememberedSince(cpu));
  if (remembered / 2 >= std::max(shortfall, kLeastShortfall))
    shortfall = std::max(shortfall, history_.MostRunOn(cpu, task.since, now) / 2);
  if (shortfall < kLeastShortfall) return;
  AddStarvedTask(id, shortfall, task.since, now,
                 absl::StrCat("waited ", FormatRoughly(wait), " for a CPU"));
}

void StarvationDetector::OnThrottled(TaskId id, Time now) {
  if (history_[id].state != State::kWaiting) return;
  EndWait(id, now);
  baselines_[IndexOf(id)].share_at_wait = equal_share_;
}

void StarvationDetector::OnUnthrottled(TaskId id) {
  if (history_[id].state != State::kThrottled) return;
  Baseline& baseline = baselines_[IndexOf(id)];
  baseline.share_at_wake += equal_share_ - std::exchange(baseline.share_at_wait, equal_share_);
}

// Checks the whole time from a wake-up to the next sleep, because EndWait misses a task that gets a
// little CPU time now and then. A shortfall that comes from a weaker nice, from the division into
// cgroups or from a restricted affinity is not reported, since the user asked for it.
[[gnu::noinline]] void StarvationDetector::EndRunnablePeriod(TaskId id, Time now) {
  const TaskHistory& task = history_[id];
  OnUnthrottled(id);
  const Baseline& baseline = baselines_[IndexOf(id)];
  const Duration entitled = equal_share_ - baseline.share_at_wake;
  if (now - baseline.woke_at < kLongWait || !IsRunnable(task)) return;
  if (task.state == State::kWaiting) EndWait(id, now);
  const Duration got = task.RunUntil(now) - baseline.run_at_wake;
  if (entitled < kLeastShortfall || got * kStarvedFraction > entitled || task.restricted ||
      starved_.contains(id))
    return;
  const std::vector<TaskId> rivals = history_.RunnersOn(WhereItWaits(task), baseline.woke_at, now);
  if (!rivals.empty() && history_.Outranks(history_[rivals.front()], task)) return;
  const auto is_apart = [&](TaskId rival) {
    return history_.CompeteByWeight(history_[rival], task);
  };
  if (std::ranges::any_of(rivals, is_apart)) return;
  AddStarvedTask(id, entitled - got, baseline.woke_at, now,
                 absl::StrCat("got ", FormatRoughly(got), " of CPU time where an equal share was ",
                              FormatRoughly(entitled), ","));
}

void StarvationDetector::AddStarvedTask(TaskId id, Duration shortfall, Time from, Time until,
                                        const std::string& symptom) {
  const TaskHistory& task = history_[id];
  // The idle class is meant to starve, and so is an idle cgroup.
  if (task.policy.kind == PS_POLICY_IDLE) return;
  if (history_.weights_count() && !task.policy.ahead_of_plugin() &&
      history_.cgroups().IsWithinIdle(task.cgroup))
    return;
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
  worst_rivals_ = std::move(rivals);
}

// Names the setting that let the main rival starve the task, if there is such a setting.
std::string StarvationDetector::CauseText(const RunResult& result) const {
  const TaskHistory& task = history_[worst_];
  if (!result.knows_cgroups && task.throttle_cause > PS_ROOT_CGROUP) {
    return "; its cgroup was throttled, and this scheduler knows no cgroups, so the cause may be "
           "how throttled tasks are handed back to it";
  }
  if (worst_rivals_.empty()) return "";
  const TaskHistory& rival = history_[worst_rivals_.front()];
  if (result.knows_cgroups && history_.CompeteByWeight(task, rival))
    return "; " + history_.WeightsText(task, rival);
  if (result.realtime_limit || task.policy.ahead_of_plugin() || !rival.policy.ahead_of_plugin())
    return "";
  return absl::StrCat("; nothing limits ",
                      rival.policy.deadline() ? "what deadline tasks reserve" : "real-time tasks",
                      " in this run, whereas Linux's default, realtime_limit = \"950ms / 1s\", "
                      "leaves 5% for ordinary tasks");
}

std::optional<Finding> StarvationDetector::Finish(const RunResult& result) {
  for (int index = 0; index < std::ssize(baselines_); ++index) {
    EndRunnablePeriod(static_cast<TaskId>(index), result.elapsed);
  }
  if (starved_.empty()) return std::nullopt;
  starved_.erase(worst_);
  for (const TaskId id : starved_) finding_.tasks.push_back(history_[id].name);
  if (!starved_.empty()) {
    absl::StrAppend(&finding_.message, "; ", history_.Names({starved_.begin(), starved_.end()}),
                    " starved too");
  }
  finding_.message += CauseText(result);
  return finding_;
}

// Tasks are compared only if they existed for nearly the whole run and had the same affinity, and
// if no weights of cgroups stand between them. A difference of a slice or two is too small to be
// reported.
std::optional<Finding> FindNiceInversion(const History& history, Time end) {
  Time first_start = end;
  for (const TaskHistory& task : history.tasks()) first_start = std::min(first_start, task.start);
  const Duration nearly_all = (end - first_start) / 10 * 9;
  std::map<std::pair<ps_cgroup_id, std::vector<Cpu>>, std::vector<const TaskHistory*>> contests;
  for (const TaskHistory& task : history.tasks()) {
    const Duration life = (task.state == State::kGone ? task.since : end) - task.start;
    if (task.changed || task.policy.ahead_of_plugin() || task.policy.kind == PS_POLICY_IDLE ||
        life < nearly_all)
      continue;
    std::vector<Cpu> cpus;
    for (const Cpu cpu : task.allowed) cpus.push_back(cpu);
    contests[{history.weights_count() ? task.cgroup : PS_ROOT_CGROUP, cpus}].push_back(&task);
  }

  std::optional<Finding> finding;
  Duration widest = kLeastShortfall;
  for (auto& [place, rivals] : contests) {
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
      const bool always_runnable =
          run + task->WaitUntil(end) >= nearly_all && task->ThrottledUntil(end) == Duration(0);
      if (always_runnable && (least_served == nullptr || lead < Duration(0))) least_served = task;
    }
  }
  return finding;
}

}  // namespace plugsched
