#include "framework/observe/history.h"

#include <algorithm>
#include <cmath>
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

// The weight with which a task, or else the cgroup that stands for it, meets its competitor.
double SharesOf(const TaskHistory& task, const CgroupTree::Node* cgroup) {
  constexpr double kNiceZeroShares = 1024;
  constexpr double kRatioPerNice = 1.25;
  constexpr double kIdleShares = 3;
  if (cgroup != nullptr) return cgroup->shares;
  if (task.policy.kind == PS_POLICY_IDLE) return kIdleShares;
  return kNiceZeroShares / std::pow(kRatioPerNice, task.nice);
}

std::string WeightOf(const CgroupTree::Node& cgroup) {
  return Printable(cgroup.path) +
         (cgroup.idle ? " is idle" : absl::StrCat(" has weight ", cgroup.weight));
}

}  // namespace

int TaskHistory::Rank() const {
  if (policy.deadline()) return kTopRealtimePriority + 1 - kStrongestNice;
  if (policy.realtime()) return policy.realtime_priority - kStrongestNice;
  return policy.kind == PS_POLICY_IDLE ? -kWeakestNice - 1 : -nice;
}

[[gnu::noinline]] void History::Apply(const Event& event, std::string_view text) {
  if (event.kind == EventKind::kCreated) {
    tasks_.push_back({.cpu = event.cpu,
                      .start = event.time,
                      .name = event.view->name,
                      .bystander = static_cast<Bystander>(event.value)});
  }
  TaskHistory& task = tasks_[IndexOf(event.task)];
  if (task.state == State::kThrottled &&
      (event.kind == EventKind::kUnthrottled || event.kind == EventKind::kBlocked ||
       event.kind == EventKind::kExited)) {
    EndThrottle(event.task, event.time);
  }
  switch (event.kind) {
    case EventKind::kCreated:
    case EventKind::kReniced:
    case EventKind::kPolicyChanged:
    case EventKind::kAffinityChanged:
    case EventKind::kCgroupChanged:
      Enter(event.task, task.state, event.time);
      CopyProperties(*event.view, task);
      task.cgroup = cgroups_.Add(event.view->cgroup);
      break;
    case EventKind::kThrottled:
      if (task.state != State::kWaiting) break;
      Enter(event.task, State::kThrottled, event.time);
      task.throttle_cause = event.value;
      task.throttle_reason = text;
      throttled_[event.value].insert(event.task);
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

void History::EndThrottle(TaskId id, Time now) {
  TaskHistory& task = tasks_[IndexOf(id)];
  task.throttled += now - task.since;
  std::set<TaskId>& fellows = throttled_[task.throttle_cause];
  fellows.erase(id);
  if (fellows.empty()) throttled_.erase(task.throttle_cause);
  Enter(id, State::kWaiting, now);
}

bool History::MayBeBarred(const TaskHistory& task) const {
  if (throttled_.empty() || task.policy.deadline()) return false;
  if (task.policy.realtime()) return throttled_.contains(kThrottledByRealtimeLimit);
  for (ps_cgroup_id id = task.cgroup; id != PS_ROOT_CGROUP; id = cgroups_[id].parent) {
    if (throttled_.contains(id)) return true;
  }
  return false;
}

bool History::CompeteByWeight(const TaskHistory& one, const TaskHistory& other) const {
  return weights_count_ && one.cgroup != other.cgroup && !one.policy.ahead_of_plugin() &&
         !other.policy.ahead_of_plugin();
}

std::string History::WeightsText(const TaskHistory& one, const TaskHistory& other) const {
  if (!CompeteByWeight(one, other)) return "";
  const auto [first, second] = cgroups_.Competitors(one.cgroup, other.cgroup);
  if (first != nullptr && second != nullptr) {
    return absl::StrCat(Printable(one.name), " and ", Printable(other.name),
                        " are in different cgroups, so nice has no effect between them: ",
                        WeightOf(*first), " and ", WeightOf(*second));
  }
  const TaskHistory& inside = first != nullptr ? one : other;
  const TaskHistory& outside = first != nullptr ? other : one;
  return absl::StrCat(Printable(inside.name), " competes with ", Printable(outside.name),
                      " as part of a cgroup, so its own nice has no effect between them: ",
                      WeightOf(first != nullptr ? *first : *second));
}

bool History::Outranks(const TaskHistory& one, const TaskHistory& other) const {
  if (!CompeteByWeight(one, other)) return one.Rank() > other.Rank();
  const auto [first, second] = cgroups_.Competitors(one.cgroup, other.cgroup);
  return SharesOf(one, first) > SharesOf(other, second);
}

Cpu History::IdleCpuFor(const TaskHistory& task) const {
  for (Cpu cpu = 0; cpu < cpu_count_; ++cpu) {
    if (IsIdle(cpu) && task.MayRunOn(cpu)) return cpu;
  }
  return kNoCpu;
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
