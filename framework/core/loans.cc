#include "framework/core/loans.h"

#include <algorithm>
#include <limits>

namespace plugsched {
namespace {

using LenderList = sdk::Queue<Task, Lenders>;

bool WaitsForKernelLock(const Task& task) {
  return task.view.sleep_kind == PS_SLEEP_LOCK && task.view.uninterruptible != 0;
}

// Joins the lists of the holder's loans into the one list that the plugin sees.
void PublishLenders(Task& holder) {
  const ps_task** link = &holder.view.first_lender;
  for (const Loan& loan : holder.loans) {
    *link = &loan.lenders.front()->view;
    link = &loan.lenders.back()->view.next_lender;
  }
  *link = nullptr;
}

// When the loan's newest lender began to lend to the present holder.
int64_t NewestArrival(const Loan& loan) {
  return std::max(loan.moved_at, -std::get<2>(loan.lenders.front()->lender_keys.urgency));
}

// Puts the loan among its holder's others, which are sorted by their newest lenders.
void FileWithHolder(Loan& loan) {
  sdk::Queue<Loan>& loans = loan.holder->loans;
  if (sdk::Queue<Loan>::IsQueued(loan)) loans.Remove(loan);
  Loan* older = loans.front();
  while (older != nullptr && NewestArrival(*older) > NewestArrival(loan))
    older = sdk::Queue<Loan>::Next(*older);
  older != nullptr ? loans.InsertBefore(*older, loan) : loans.PushBack(loan);
  PublishLenders(*loan.holder);
}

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
  loan.lock = lock;
  loan.holder = &holder;
  lender.view.lends = 1;
  lender.view.next_lender = loan.lenders.empty() ? nullptr : &loan.lenders.front()->view;
  loan.lenders.PushFront(lender);
  lender.lends_through = &loan;
  lender.lender_keys = {.urgency = {0, Time(), -++arrivals_}};
  UpdateUrgency(lender);
  FileWithHolder(loan);
}

void Loans::Remove(Task& lender) {
  Loan& loan = *lender.lends_through;
  Task& holder = *loan.holder;
  ForgetRank(lender);
  loan.by_urgency.erase(lender.lender_keys.urgency);
  if (Task* newer = LenderList::Previous(lender)) newer->view.next_lender = lender.view.next_lender;
  loan.lenders.Remove(lender);
  lender.lends_through = nullptr;
  lender.view.lends = 0;
  lender.view.next_lender = nullptr;
  if (!loan.lenders.empty()) {
    FileWithHolder(loan);
    return;
  }
  holder.loans.Remove(loan);
  by_lock_.erase(by_lock_.find(loan.lock));
  PublishLenders(holder);
}

void Loans::Move(Loan& loan, Task* holder) {
  if (Task* former = std::exchange(loan.holder, holder)) {
    former->loans.Remove(loan);
    PublishLenders(*former);
  }
  loan.lenders.back()->view.next_lender = nullptr;
  loan.moved_at = ++arrivals_;
  if (holder != nullptr) FileWithHolder(loan);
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
