#include "framework/core/loans.h"

#include <algorithm>
#include <limits>

namespace plugsched {
namespace {

using LenderList = sdk::Queue<Task, Lenders>;

bool WaitsForKernelLock(const Task& task) {
  return task.view.sleep_kind == PS_SLEEP_LOCK && task.view.uninterruptible != 0;
}

// Makes `older` follow `newer` in the holder's list of lenders. Null stands for an end of the list.
void Chain(Task& holder, Task* newer, Task* older) {
  (newer != nullptr ? newer->older_lender : holder.newest_lender) = older;
  (newer != nullptr ? newer->view.next_lender : holder.view.first_lender) =
      older != nullptr ? &older->view : nullptr;
  if (older != nullptr) older->newer_lender = newer;
}

// These take a stretch of lenders that follow each other, from `first` to `last`.
void Prepend(Task& holder, Task& first, Task& last) {
  Chain(holder, &last, holder.newest_lender);
  Chain(holder, nullptr, &first);
}

void CutOut(Task& holder, const Task& first, Task& last) {
  Chain(holder, first.newer_lender, last.older_lender);
  Chain(holder, &last, nullptr);
}

int64_t ArrivalOf(const Task& lender) { return -std::get<2>(lender.lender_keys.urgency); }

void ForgetRank(Task& lender) {
  auto& ranks = lender.lends_through->ranks;
  if (const auto rank = std::exchange(lender.lender_keys.rank, std::nullopt))
    ranks.erase(ranks.find(*rank));
}

}  // namespace

const Task* Loans::MostUrgentLender(const Task& holder) {
  const Task* best = nullptr;
  for (const Loan& loan : holder.loans) {
    if (loan.by_urgency.empty()) continue;
    const auto& [urgency, lender] = *loan.by_urgency.begin();
    if (best == nullptr || urgency < best->lender_keys.urgency) best = lender;
  }
  return best;
}

Loan* Loans::Find(int64_t lock) {
  const auto found = by_lock_.find(lock);
  return found != by_lock_.end() ? &found->second : nullptr;
}

int32_t Loans::BestRank(const Task& holder, bool kernel) {
  int32_t best = PS_NO_LENDER_RANK;
  for (const Loan& loan : holder.loans) {
    const auto first = loan.ranks.lower_bound({kernel, std::numeric_limits<int>::min()});
    if (first != loan.ranks.end() && first->first == kernel) best = std::min(best, first->second);
  }
  return best;
}

void Loans::Add(Task& lender, int64_t lock, Task& holder) {
  Loan& loan = by_lock_[lock];
  if (loan.lenders.empty()) {
    loan.lock = lock;
    loan.holder = &holder;
    holder.loans.PushBack(loan);
  }
  loan.lenders.PushFront(lender);
  Prepend(*loan.holder, lender, lender);
  lender.view.lends = 1;
  lender.lends_through = &loan;
  lender.lender_keys = {.urgency = {0, Time(), -++arrivals_}};
  UpdateUrgency(lender);
}

void Loans::Remove(Task& lender) {
  Loan& loan = *lender.lends_through;
  ForgetRank(lender);
  loan.by_urgency.erase(lender.lender_keys.urgency);
  loan.lenders.Remove(lender);
  CutOut(*loan.holder, lender, lender);
  lender.lends_through = nullptr;
  lender.view.lends = 0;
  if (!loan.lenders.empty()) return;
  loan.holder->loans.Remove(loan);
  by_lock_.erase(by_lock_.find(loan.lock));
}

// The lenders that came with the loan are still one stretch of the holder's list. Only those that
// have arrived since then can be among another lock's waiters, and must be cut out one by one.
void Loans::Withdraw(Loan& loan) {
  Task& holder = *std::exchange(loan.holder, nullptr);
  holder.loans.Remove(loan);
  for (Task& lender : loan.lenders) {
    const bool came_with_loan = ArrivalOf(lender) < loan.granted_at;
    CutOut(holder, lender, came_with_loan ? *loan.lenders.back() : lender);
    if (Task* newer = LenderList::Previous(lender)) Chain(holder, newer, &lender);
    if (came_with_loan) return;
  }
}

void Loans::Grant(Loan& loan, Task& holder) {
  loan.holder = &holder;
  loan.granted_at = ++arrivals_;
  holder.loans.PushBack(loan);
  Prepend(holder, *loan.lenders.front(), *loan.lenders.back());
}

void Loans::UpdateUrgency(Task& task) {
  if (task.lends_through == nullptr) return;
  auto& by_urgency = task.lends_through->by_urgency;
  auto& [negated_priority, deadline, arrival] = task.lender_keys.urgency;
  by_urgency.erase(task.lender_keys.urgency);
  negated_priority = -task.realtime_priority;
  deadline = task.task_class == TaskClass::kDeadline ? task.deadline.budget.deadline : kNever;
  if (task.realtime_priority > 0) by_urgency.emplace(task.lender_keys.urgency, &task);
}

void Loans::SetRank(Task& lender, int rank) {
  ForgetRank(lender);
  lender.lender_keys.rank = *lender.lends_through->ranks.emplace(WaitsForKernelLock(lender), rank);
}

}  // namespace plugsched
