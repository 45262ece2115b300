#include "framework/observe/history.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

using State = TaskHistory::State;

void CopyProperties(const ps_task& from, TaskHistory& to) {
  to.changed = to.run > Duration(0);
  to.nice = from.nice;
  to.policy = {static_cast<ps_policy>(from.policy), from.realtime_priority};
  to.restricted = from.restricted != 0;
  to.allowed = to.restricted ? CpuSet(CpuSpan(from.allowed)) : CpuSet();
}

}  // namespace

int TaskHistory::Rank() const {
  if (policy.realtime()) return policy.realtime_priority - kStrongestNice;
  return policy.kind == PS_POLICY_IDLE ? -kWeakestNice - 1 : -nice;
}

[[gnu::noinline]] void History::Apply(const Event& event) {
  if (event.kind == EventKind::kCreated) {
    tasks_.push_back({.cpu = event.cpu, .start = event.time, .name = event.view->name});
  }
  TaskHistory& task = tasks_[IndexOf(event.task)];
  switch (event.kind) {
    case EventKind::kCreated:
    case EventKind::kReniced:
    case EventKind::kPolicyChanged:
    case EventKind::kAffinityChanged:
      Enter(event.task, task.state, event.time);
      CopyProperties(*event.view, task);
      break;
    case EventKind::kRunnable:
    case EventKind::kPreempted: Enter(event.task, State::kWaiting, event.time); break;
    case EventKind::kDispatched:
    case EventKind::kResumed: PutOnCpu(event); break;
    case EventKind::kRenamed: task.name = event.view->name; break;
    case EventKind::kBlocked: Enter(event.task, State::kBlocked, event.time); break;
    case EventKind::kExited: Enter(event.task, State::kGone, event.time); break;
    default: break;
  }
}

std::string History::NameOf(TaskId id) const { return Printable((*this)[id].name); }

std::map<TaskId, Duration> History::TotalsOn(Cpu cpu, Time from, Time until) const {
  std::map<TaskId, Duration> totals;
  for (const Interval& interval : cpus_[cpu].intervals) {
    const Duration overlap = std::min(interval.end, until) - std::max(interval.start, from);
    if (overlap > Duration(0)) totals[interval.task] += overlap;
  }
  return totals;
}

Duration History::MostRunOn(Cpu cpu, Time from, Time until) const {
  Duration most{};
  for (const auto& total : TotalsOn(cpu, from, until)) most = std::max(most, total.second);
  return most;
}

std::vector<TaskId> History::RunnersOn(Cpu cpu, Time from, Time until) const {
  std::map<TaskId, Duration> totals = TotalsOn(cpu, from, until);
  std::vector<TaskId> runners;
  runners.reserve(totals.size());
  for (const auto& total : totals) runners.push_back(total.first);
  std::ranges::stable_sort(runners, std::greater<>(), [&](TaskId id) { return totals[id]; });
  return runners;
}

std::string History::Names(const std::vector<TaskId>& ids) const {
  if (ids.empty()) return "nothing";
  if (ids.size() == 1) return NameOf(ids[0]);
  if (ids.size() == 2) return NameOf(ids[0]) + " and " + NameOf(ids[1]);
  return absl::StrCat(NameOf(ids[0]), ", ", NameOf(ids[1]), " and ",
                      ids.size() == 3 ? NameOf(ids[2]) : Counted(std::ssize(ids) - 2, "other"));
}

}  // namespace plugsched
