#include "framework/observe/inversion.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace plugsched {
namespace {

constexpr Duration kLeastStall = std::chrono::milliseconds(10);

}  // namespace

void InversionDetector::OnLockAwaited(const Event& event, std::string_view name) {
  Lock& lock = locks_[event.value];
  if (lock.name.empty()) lock.name = name;
  Update(lock, event.other, event.time);
  lock.waiters[event.task] = {event.time, lock.stalled, lock.throttled};
}

void InversionDetector::OnLockPassed(const Event& event) {
  Lock& lock = locks_[event.value];
  Update(lock, event.task, event.time);
  CheckWait(lock, event.task, lock.waiters[event.task], event.time);
  lock.waiters.erase(event.task);
}

void InversionDetector::Update(Lock& lock, TaskId holder, Time now) const {
  if (!lock.waiters.empty()) {
    const Duration stall = history_[lock.holder].WaitUntil(now) - lock.holder_wait_before;
    lock.stalled += stall;
    if (stall > Duration(0)) lock.last_to_stall = lock.holder;
    const Duration throttled =
        history_[lock.holder].ThrottledUntil(now) - lock.holder_throttled_before;
    lock.throttled += throttled;
    if (throttled > Duration(0)) lock.last_throttled = lock.holder;
  }
  lock.holder = holder;
  lock.holder_wait_before = history_[holder].WaitUntil(now);
  lock.holder_throttled_before = history_[holder].ThrottledUntil(now);
}

void InversionDetector::CheckWait(const Lock& lock, TaskId id, const Waiter& waiter, Time now) {
  const bool by_rivals = CheckRivals(lock, id, waiter, now);
  if (CheckThrottle(lock, id, waiter, now) || by_rivals) ++count_;
}

bool InversionDetector::CheckRivals(const Lock& lock, TaskId id, const Waiter& waiter, Time now) {
  const Duration stall = lock.stalled - waiter.stalled_before;
  if (stall < kLeastStall) return false;
  const TaskId holder = lock.last_to_stall;
  // A task that waits for another lock, which this waiter holds, is delayed too. So the most
  // important of such tasks counts.
  const TaskHistory* delayed = &history_[id];
  for (const auto& other : locks_) {
    if (other.second.holder != id) continue;
    for (const auto& behind : other.second.waiters) {
      if (history_.Outranks(history_[behind.first], *delayed)) delayed = &history_[behind.first];
    }
  }
  if (!history_.Outranks(*delayed, history_[holder])) return false;
  std::vector<TaskId> runners = history_.RunnersOn(history_[holder].cpu, waiter.since, now);
  std::erase_if(runners, [&](TaskId runner) {
    return runner == holder || !history_.Outranks(*delayed, history_[runner]);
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
    Update(lock, lock.holder, end);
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
