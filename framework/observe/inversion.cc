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
  lock.waiters[event.task] = {event.time, lock.stalled};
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
  }
  lock.holder = holder;
  lock.holder_wait_before = history_[holder].WaitUntil(now);
}

void InversionDetector::CheckWait(const Lock& lock, TaskId id, const Waiter& waiter, Time now) {
  const Duration stall = lock.stalled - waiter.stalled_before;
  if (stall < kLeastStall) return;
  const TaskId holder = lock.last_to_stall;
  // A task that waits for another lock, which this waiter holds, is delayed too. So the waiter
  // takes the highest rank among such tasks.
  int rank = history_[id].Rank();
  for (const auto& other : locks_) {
    if (other.second.holder != id) continue;
    for (const auto& behind : other.second.waiters)
      rank = std::max(rank, history_[behind.first].Rank());
  }
  if (history_[holder].Rank() >= rank) return;
  std::vector<TaskId> runners = history_.RunnersOn(history_[holder].cpu, waiter.since, now);
  std::erase_if(runners,
                [&](TaskId runner) { return runner == holder || history_[runner].Rank() >= rank; });
  if (runners.empty()) return;

  ++count_;
  if (stall <= worst_) return;
  worst_ = stall;
  finding_ = {"priority_inversion",
              waiter.since,
              {history_[id].name, history_[holder].name, history_[runners.front()].name},
              absl::StrCat(history_.NameOf(id), " waited ", FormatRoughly(now - waiter.since),
                           " for mutex ", Quoted(lock.name), ", whose holder ",
                           history_.NameOf(holder), " was kept off the CPU for ",
                           FormatRoughly(stall), " by ", history_.Names(runners))};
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
