#include "framework/observe/inversion.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "absl/strings/str_cat.h"

namespace plugsched {
namespace {

constexpr Duration kLeastStall = std::chrono::milliseconds(10);

}  // namespace

void InversionDetector::OnLockAwaited(const Event& event, std::string_view name) {
  Lock& lock = locks_[event.value];
  if (lock.name.empty()) lock.name = name;
  SetHolder(event.value, event.other, event.time);
  lock.waiters[event.task] = {event.time, lock.stalled, lock.throttled};
  awaited_[event.task] = event.value;
  Classify(lock, event.task);
}

void InversionDetector::OnLockPassed(const Event& event) {
  Lock& lock = locks_[event.value];
  SetHolder(event.value, event.task, event.time);
  CheckWait(lock, event.task, lock.waiters[event.task], event.time);
  if (awaited_.erase(event.task) != 0) Unclassify(lock, event.task);
  lock.waiters.erase(event.task);
}

void InversionDetector::OnChanged(TaskId id) {
  const auto awaited = awaited_.find(id);
  if (awaited == awaited_.end()) return;
  Unclassify(locks_[awaited->second], id);
  Classify(locks_[awaited->second], id);
}

void InversionDetector::Classify(Lock& lock, TaskId id) const {
  const TaskHistory& task = history_[id];
  const Standing standing{task.Rank(), task.nice, task.cgroup};
  lock.waiters[id].standing = standing;
  lock.by_standing[standing].insert(id);
}

void InversionDetector::Unclassify(Lock& lock, TaskId id) {
  const Standing& standing = lock.waiters[id].standing;
  std::set<TaskId>& peers = lock.by_standing[standing];
  peers.erase(id);
  if (peers.empty()) lock.by_standing.erase(standing);
}

void InversionDetector::SetHolder(int64_t number, TaskId holder, Time now) {
  Lock& lock = locks_[number];
  if (!lock.waiters.empty()) {
    const Duration stall = history_[lock.holder].WaitUntil(now) - lock.holder_wait_before;
    lock.stalled += stall;
    if (stall > Duration(0)) lock.last_to_stall = lock.holder;
    const Duration throttled =
        history_[lock.holder].ThrottledUntil(now) - lock.holder_throttled_before;
    lock.throttled += throttled;
    if (throttled > Duration(0)) lock.last_throttled = lock.holder;
  }
  if (lock.holder != holder) {
    held_.erase({lock.holder, number});
    held_.emplace(holder, number);
  }
  lock.holder = holder;
  lock.holder_wait_before = history_[holder].WaitUntil(now);
  lock.holder_throttled_before = history_[holder].ThrottledUntil(now);
}

void InversionDetector::CheckWait(const Lock& lock, TaskId id, const Waiter& waiter, Time now) {
  const bool by_rivals = CheckRivals(lock, id, waiter, now);
  if (CheckThrottle(lock, id, waiter, now) || by_rivals) ++count_;
}

// A task that waits for a lock which this waiter holds is delayed too, so the most important of
// such tasks counts. One waiter of each standing stands for all who share it.
const TaskHistory& InversionDetector::MostImportantDelayedBy(TaskId id) const {
  const TaskHistory* delayed = &history_[id];
  for (auto held = held_.lower_bound({id, std::numeric_limits<int64_t>::min()});
       held != held_.end() && held->first == id; ++held) {
    std::set<TaskId> examples;
    for (const auto& [standing, peers] : locks_.at(held->second).by_standing)
      examples.insert(*peers.begin());
    for (const TaskId behind : examples) {
      if (history_.Outranks(history_[behind], *delayed)) delayed = &history_[behind];
    }
  }
  return *delayed;
}

bool InversionDetector::CheckRivals(const Lock& lock, TaskId id, const Waiter& waiter, Time now) {
  const Duration stall = lock.stalled - waiter.stalled_before;
  if (stall < kLeastStall) return false;
  const TaskId holder = lock.last_to_stall;
  const TaskHistory& delayed = MostImportantDelayedBy(id);
  if (!history_.Outranks(delayed, history_[holder])) return false;
  std::vector<TaskId> runners = history_.RunnersOn(history_[holder].cpu, waiter.since, now);
  std::erase_if(runners, [&](TaskId runner) {
    return runner == holder || !history_.Outranks(delayed, history_[runner]);
  });
  if (runners.empty()) return false;

  if (stall <= worst_) return true;
  worst_ = stall;
  finding_ = {
      "priority_inversion",
      waiter.since,
      {history_[id].name, history_[holder].name, history_[runners.front()].name},
      absl::StrCat(WaitText(lock, id, now - waiter.since, holder), " was kept off the CPU for ",
                   FormatRoughly(stall), " by ", history_.Names(runners))};
  return true;
}

bool InversionDetector::CheckThrottle(const Lock& lock, TaskId id, const Waiter& waiter, Time now) {
  const Duration stall = lock.throttled - waiter.throttled_before;
  if (stall < kLeastStall) return false;
  const TaskHistory& holder = history_[lock.last_throttled];
  const TaskHistory& task = history_[id];
  const bool shares_limit =
      task.policy.ahead_of_plugin()
          ? task.policy.realtime() && holder.throttle_cause == kThrottledByRealtimeLimit
          : history_.cgroups().IsWithin(task.cgroup, holder.throttle_cause);
  if (shares_limit) return false;

  if (stall <= worst_) return true;
  worst_ = stall;
  finding_ = {"priority_inversion",
              waiter.since,
              {task.name, holder.name},
              absl::StrCat(WaitText(lock, id, now - waiter.since, lock.last_throttled),
                           " was throttled for ", FormatRoughly(stall), ": ",
                           Printable(holder.throttle_reason))};
  return true;
}

std::string InversionDetector::WaitText(const Lock& lock, TaskId id, Duration length,
                                        TaskId holder) const {
  return absl::StrCat(history_.NameOf(id), " waited ", FormatRoughly(length), " for mutex ",
                      Quoted(lock.name), ", whose holder ", history_.NameOf(holder));
}

std::optional<Finding> InversionDetector::Finish(Time end) {
  for (auto& [number, lock] : locks_) {
    SetHolder(number, lock.holder, end);
    for (const auto& [id, waiter] : lock.waiters) {
      if (history_[id].state != TaskHistory::State::kGone) CheckWait(lock, id, waiter, end);
    }
  }
  if (count_ == 0) return std::nullopt;
  if (count_ > 1)
    absl::StrAppend(&finding_.message, "; it is the worst of ", count_, " such waits");
  return finding_;
}

}  // namespace plugsched
