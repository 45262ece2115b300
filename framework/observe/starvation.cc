#include "framework/observe/starvation.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"

namespace plugsched {
namespace {

using State = TaskHistory::State;

constexpr Duration kLeastShortfall = std::chrono::milliseconds(500);
constexpr int kStarvedFraction = 10;  // of an equal share, from a wake-up to the next sleep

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
  Duration shortfall = equal_share_ - marks_[IndexOf(id)].wait_began;
  // The machine-wide share says nothing of a task that is confined, nor of one in a crowd that is
  // passed over again and again. Both show in how long others held its CPU.
  const Duration longest_turn = history_.MostRunOn(cpu, task.since, now);
  shortfall = std::max(task.restricted ? Duration(0) : shortfall, longest_turn / 2);
  if (shortfall < kLeastShortfall) return;
  Accuse(id, shortfall, task.since, now,
         absl::StrCat("waited ", FormatRoughly(wait), " for a CPU"));
}

// A trickle of CPU time hides starvation from the test on single waits. Here a weaker nice or a
// narrow affinity is taken as the user's wish.
[[gnu::noinline]] void StarvationDetector::EndSpell(TaskId id, Time now) {
  const TaskHistory& task = history_[id];
  const Marks& marks = marks_[IndexOf(id)];
  const Duration entitled = equal_share_ - marks.woke;
  if (now - marks.woke_at < kLongWait || !IsRunnable(task)) return;
  if (task.state == State::kWaiting) EndWait(id, now);
  const Duration got = task.RunUntil(now) - marks.run_at_wake;
  if (entitled < kLeastShortfall || got * kStarvedFraction > entitled || task.restricted ||
      victims_.contains(id))
    return;
  const std::vector<TaskId> rivals = history_.RunnersOn(WhereItWaits(task), marks.woke_at, now);
  if (!rivals.empty() && history_[rivals.front()].Rank() > task.Rank()) return;
  Accuse(id, entitled - got, marks.woke_at, now,
         absl::StrCat("got ", FormatRoughly(got), " of CPU time where an equal share was ",
                      FormatRoughly(entitled), ","));
}

void StarvationDetector::Accuse(TaskId id, Duration shortfall, Time from, Time until,
                                const std::string& complaint) {
  const TaskHistory& task = history_[id];
  if (task.policy.kind == PS_POLICY_IDLE) return;  // it asked for no better
  victims_.insert(id);
  if (shortfall <= worst_shortfall_) return;
  worst_ = id;
  worst_shortfall_ = shortfall;
  const Cpu cpu = WhereItWaits(task);
  std::vector<TaskId> rivals = history_.RunnersOn(cpu, from, until);
  std::erase(rivals, id);
  finding_ = {.kind = "starvation",
              .time = from,
              .tasks = {task.name},
              .message = absl::StrCat(history_.NameOf(id), " ", complaint, " while CPU ", cpu,
                                      " ran ", history_.Names(rivals))};
}

std::optional<Finding> StarvationDetector::Finish(Time end) {
  for (int index = 0; index < std::ssize(marks_); ++index) {
    EndSpell(static_cast<TaskId>(index), end);
  }
  if (victims_.empty()) return std::nullopt;
  victims_.erase(worst_);
  for (const TaskId id : victims_) finding_.tasks.push_back(history_[id].name);
  if (!victims_.empty()) {
    absl::StrAppend(&finding_.message, "; ", history_.Names({victims_.begin(), victims_.end()}),
                    " starved too");
  }
  return finding_;
}

// Only tasks that were there for nearly the whole run, on the same CPUs, are compared. The margin
// allows for a slice or two.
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
    const TaskHistory* loser = nullptr;
    for (const TaskHistory* task : rivals) {
      const Duration run = task->RunUntil(end);
      const Duration lead = loser != nullptr ? run - loser->RunUntil(end) : Duration(0);
      if (lead > widest && lead > run / 10) {
        widest = lead;
        finding =
            Finding{"nice_inversion",
                    task->start,
                    {task->name, loser->name},
                    absl::StrCat(Printable(task->name), " at nice ", task->nice, " got ",
                                 FormatRoughly(run), " of CPU time, but ", Printable(loser->name),
                                 " at the stronger nice ", loser->nice, " got ",
                                 FormatRoughly(run - lead), " and wanted more")};
      }
      const bool hungry = run + task->WaitUntil(end) >= nearly_all;
      if (hungry && (loser == nullptr || lead < Duration(0))) loser = task;
    }
  }
  return finding;
}

}  // namespace plugsched
