// The bookkeeping of priority inheritance: which blocked tasks lend to which holder of a lock.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "framework/core/task_table.h"

namespace plugsched {

// What the waiters for one lock lend to its holder.
struct Loan : sdk::Link<> {
  int64_t lock = 0;
  Task* holder = nullptr;
  int64_t granted_at = 0;  // when it last changed hands, in the count of Loans::arrivals_
  sdk::Queue<Task, Lenders> lenders;                                // newest first
  std::map<decltype(LenderKeys::urgency), const Task*> by_urgency;  // only the real-time lenders
  std::multiset<std::pair<bool, int>> ranks;
};

// Owns the loans, and keeps the lists of lenders that the plugin sees. Every operation avoids a
// visit to all of a lock's waiters, because a lock changes hands once for each of them.
class Loans {
 public:
  // These return null if there is no such task or loan.
  static Task* HolderFor(const Task& lender) {
    return lender.lends_through != nullptr ? lender.lends_through->holder : nullptr;
  }
  static const Task* MostUrgentLender(const Task& holder);
  Loan* Find(int64_t lock);

  // The lowest rank among the holder's lenders through kernel locks, or through user locks.
  static int32_t BestRank(const Task& holder, bool kernel);

  void Add(Task& lender, int64_t lock, Task& holder);
  void Remove(Task& lender);

  // When a lock changes hands, its loan is withdrawn from one holder and then granted to the next.
  static void Withdraw(Loan& loan);
  void Grant(Loan& loan, Task& holder);

  // Call this when a task's real-time priority or deadline has changed, whether or not it lends.
  static void UpdateUrgency(Task& task);
  static void SetRank(Task& lender, int rank);

 private:
  std::map<int64_t, Loan> by_lock_;
  int64_t arrivals_ = 0;
};

}  // namespace plugsched
