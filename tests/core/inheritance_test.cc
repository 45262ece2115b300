// Loans through numbered locks: the list of lenders, the ranks, and passing a lock on.
#include <string>

#include "framework/core/driver.h"
#include "plugsched/sdk.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

struct Ranked : sdk::Task {
  int best_user_lender = PS_NO_LENDER_RANK;
  int best_kernel_lender = PS_NO_LENDER_RANK;
};

// Runs nothing, and ranks a lender by its nice.
struct Ranker final : sdk::Scheduler<Ranked> {
  static constexpr sdk::About kAbout{"ranker"};
  using Scheduler::Scheduler;

  void Enqueue(Ranked& /*task*/, const ps_enqueue_event& /*event*/) override {}
  void Dequeue(Ranked& /*task*/, const ps_dequeue_event& /*event*/) override {}
  Ranked* Pick(Cpu /*cpu*/, Ranked* /*current*/, uint32_t /*reason*/) override { return nullptr; }
  int LenderRank(const Ranked& task) const override { return task.nice(); }
  void TaskChanged(Ranked& task, const ps_change_event& event) override {
    if (event.change == PS_CHANGE_NICE) LenderChanged(task);
    if (event.change != PS_CHANGE_LENDERS) return;
    task.best_user_lender = event.best_user_lender;
    task.best_kernel_lender = event.best_kernel_lender;
  }
};

struct Locks : Driver {
  Locks() : Driver(*Plugin::FromTable(sdk::TableOf<Ranker>())) {}

  TaskId Await(int lock, const std::string& name, const TaskOptions& options, bool kernel = false) {
    const TaskId waiter = Create(name, options);
    core().Block(waiter, PS_SLEEP_LOCK, kernel);
    core().LendThrough(lock, {&waiter, 1}, holder);
    return waiter;
  }

  std::string LendersOf(TaskId task) {
    std::string names;
    for (const ps_task* lender = core().task(task).view.first_lender; lender != nullptr;
         lender = lender->next_lender)
      names += lender->name;
    return names;
  }

  TaskId holder = Create("holder");
};

TEST_CASE("a lock that changes hands takes only its own lenders along") {
  Locks test;
  const TaskId a = test.Await(1, "a", {.policy = Policy{PS_POLICY_FIFO, 9}});
  test.Await(2, "x", {.policy = Policy{PS_POLICY_FIFO, 3}});
  const TaskId b = test.Await(1, "b", {});
  test.Await(1, "c", {.policy = Policy{PS_POLICY_FIFO, 5}});
  CHECK(test.LendersOf(test.holder) == "cbxa");
  CHECK(test.core().task(test.holder).realtime_priority == 9);

  test.core().PassLock(1, b);
  CHECK(test.LendersOf(test.holder) == "x");
  CHECK(test.core().task(test.holder).realtime_priority == 3);
  CHECK(test.LendersOf(b) == "ca");
  CHECK(test.core().task(b).realtime_priority == 9);

  test.Exit(a);
  CHECK(test.LendersOf(b) == "c");
  CHECK(test.core().task(b).realtime_priority == 5);
}

TEST_CASE("the list starts with the newest lender, also after a newer one has gone") {
  Locks test;
  test.Await(1, "a", {});
  test.Await(2, "x", {});
  test.Exit(test.Await(1, "b", {}));
  CHECK(test.LendersOf(test.holder) == "xa");
}

TEST_CASE("the list stays newest first as two locks with mingled waiters change hands") {
  Locks test;
  const TaskId a = test.Await(1, "a", {});
  const TaskId b = test.Await(1, "b", {});
  test.Await(2, "x", {});
  test.Await(1, "c", {});
  test.Await(1, "d", {});
  const TaskId first_holder = test.holder;
  CHECK(test.LendersOf(first_holder) == "dcxba");

  test.core().PassLock(1, a);
  test.holder = a;
  test.Await(3, "y", {});
  test.Await(1, "e", {});
  test.Await(3, "z", {});
  test.Await(1, "f", {});
  CHECK(test.LendersOf(first_holder) == "x");
  CHECK(test.LendersOf(a) == "fzeydcb");

  test.core().PassLock(1, b);
  CHECK(test.LendersOf(a) == "zy");
  CHECK(test.LendersOf(b) == "fedc");
}

TEST_CASE("the best ranks follow arrivals, changes and the passing of a lock") {
  Locks test;
  const Ranked& holder = test.StateOf<Ranked>(test.holder);
  const TaskId a = test.Await(1, "a", {.nice = 2});
  const TaskId b = test.Await(1, "b", {.nice = 7});
  test.Await(2, "x", {.nice = 11}, /*kernel=*/true);
  CHECK(holder.best_user_lender == 2);
  CHECK(holder.best_kernel_lender == 11);

  test.core().Renice(b, -4);
  CHECK(holder.best_user_lender == -4);

  test.core().PassLock(1, b);
  CHECK(holder.best_user_lender == PS_NO_LENDER_RANK);
  CHECK(holder.best_kernel_lender == 11);
  CHECK(test.StateOf<Ranked>(b).best_user_lender == 2);
  CHECK(test.core().task(a).view.lends == 1);
  CHECK(test.core().task(b).view.lends == 0);
}

}  // namespace
}  // namespace plugsched
