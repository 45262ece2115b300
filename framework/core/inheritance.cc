// Priority inheritance: passing on what a lock's waiters lend, and telling the plugin of it.
#include <utility>

#include "framework/core/core.h"
#include "framework/core/loans.h"

namespace plugsched {

void Core::Lend(std::span<const TaskId> waiters, TaskId holder) {
  // These waiters name no lock, so each holder has an unnamed one, with a negative number.
  LendThrough(-1 - int64_t{IndexOf(holder)}, waiters, holder);
}

[[gnu::noinline]] void Core::LendThrough(int64_t lock, std::span<const TaskId> waiters,
                                         TaskId holder_id) {
  if (waiters.empty()) return;
  Task* holder = Living(holder_id);
  Task* former = Loans::HolderFor(tasks_[waiters.front()]);
  if (former == holder) return;
  for (const TaskId id : waiters) {
    Task& waiter = tasks_[id];
    if (waiter.lends_through != nullptr) loans_->Remove(waiter);
    if (holder != nullptr) loans_->Add(waiter, lock, *holder);
    OnLenderChanged(waiter.view);
    Record(EventKind::kLent, waiter, 0, holder != nullptr ? holder_id : TaskId::kNone);
  }
  ReviewLoans(former);
  ReviewLoans(holder);
}

[[gnu::noinline]] void Core::PassLock(int lock, TaskId new_holder) {
  Task& task = tasks_[new_holder];
  Record(EventKind::kLockPassed, task, lock);
  Task* former = Loans::HolderFor(task);
  if (former == nullptr) return;
  loans_->Remove(task);
  Record(EventKind::kLent, task);
  Loan* rest = loans_->Find(lock);
  if (rest != nullptr) Loans::Withdraw(*rest);
  ReviewLoans(former);
  if (rest == nullptr) return;
  loans_->Grant(*rest, task);
  if (journal_.WantsEveryLoan()) {
    for (const Task& lender : rest->lenders) {
      journal_.Announce(
          {now(), EventKind::kLent, lender.id(), new_holder, lender.view.cpu, 0, &lender.view}, {});
    }
  }
  ReviewLoans(&task);
}

// The task is ending, so it neither lends nor borrows any longer.
void Core::EndLoans(Task& task) {
  const TaskId id = task.id();
  Lend({&id, 1}, TaskId::kNone);
  std::vector<TaskId> lenders;
  for (const Task* lender = task.newest_lender; lender != nullptr; lender = lender->older_lender)
    lenders.push_back(lender->id());
  Lend(lenders, TaskId::kNone);
}

// The holder's lenders have changed. Updates the inherited priority of the holder, then of the task
// that the holder lends to, and so on along the chain of locks.
void Core::ReviewLoans(Task* holder) {
  for (Task* task = holder; task != nullptr && !task->on_chain; task = Loans::HolderFor(*task)) {
    task->on_chain = true;
    const bool moving = LeaveClass(*task, task->policy);
    NotifyOfLenders(*task);
    if (moving) {
      JoinClass(*task);
    } else if (task->task_class != TaskClass::kPlugin) {
      classes_[task->task_class].OnLendersChanged(*task);
    }
  }
  for (Task* task = holder; task != nullptr && task->on_chain; task = Loans::HolderFor(*task)) {
    task->on_chain = false;
  }
}

// The rank is asked for later, because this may be called from inside a hook.
void Core::OnLenderChanged(const ps_task& view) {
  Task* task = tasks_.Find(static_cast<TaskId>(view.id));
  if (task == nullptr || task->lends_through == nullptr || plugin_->hooks().lender_rank == nullptr)
    return;
  if (!std::exchange(task->lender_keys.rank_is_stale, true)) stale_lenders_.push_back(task->id());
}

void Core::NotifyOfLenders(Task& holder) {
  for (const TaskId id : stale_lenders_) {
    Task* lender = tasks_.Find(id);
    if (lender == nullptr || lender->lends_through == nullptr) continue;
    lender->lender_keys.rank_is_stale = false;
    Loans::SetRank(*lender,
                   plugin_->Ask("lender_rank", plugin_->hooks().lender_rank, &lender->view));
  }
  stale_lenders_.clear();
  ps_change_event event{.change = PS_CHANGE_LENDERS};
  if (plugin_->hooks().lender_rank != nullptr) {
    event.best_user_lender = Loans::BestRank(holder, /*kernel=*/false);
    event.best_kernel_lender = Loans::BestRank(holder, /*kernel=*/true);
  }
  NotifyChange(holder, event, TaskId::kNone);
}

}  // namespace plugsched
