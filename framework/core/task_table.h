// The core's record of each task, and the results that remain after tasks have ended.
#pragma once

#include <cstddef>
#include <cstring>
#include <deque>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "framework/core/account.h"
#include "framework/core/deadline_budget.h"
#include "framework/model/result.h"
#include "framework/model/task.h"
#include "plugsched/sdk/queue.h"

namespace plugsched {

// The position of a task's scheduling class in the ClassList, counted from the plugin. Classes
// ahead of the plugin are negative, and classes behind it are positive. A new class needs no name
// here.
enum class TaskClass : int8_t { kDeadline = -2, kRealtime = -1, kPlugin = 0, kIdle = 1 };

struct Lenders;     // tags the link by which a task is in a Loan's list of lenders
struct UnderQuota;  // tags the link by which a task is in a CpuQuota's list
struct AffinityGroup;
struct Cgroup;
struct Loan;

using QueuePosition = std::pair<int64_t, int64_t>;  // a rank, and the order among equal ranks

// What a Loan has filed one of its lenders under.
struct LenderKeys {
  // The negated real-time priority, the deadline and the negated order of arrival. Less is more
  // urgent.
  std::tuple<int, Time, int64_t> urgency;
  // Whether it waits for a kernel lock, and the plugin's last answer to lender_rank.
  std::optional<std::pair<bool, int>> rank;
  bool rank_is_stale = false;
};

// Inside the core, a deadline task has this real-time priority, which it can lend like any other.
inline constexpr int kDeadlinePriority = kTopRealtimePriority + 1;

inline int OwnPriority(const Policy& policy) {
  return policy.deadline() ? kDeadlinePriority : policy.realtime_priority;
}

// Gives a plugin's storage for a task or a cgroup `bytes` zeroed bytes, and returns their address.
inline void* ClearStorage(std::vector<std::max_align_t>& storage, size_t bytes) {
  storage.resize(bytes / sizeof(std::max_align_t) + 1);
  std::memset(storage.data(), 0, storage.size() * sizeof(std::max_align_t));  // padding too
  return storage.data();
}

// The core's record of one task. The untagged link is for the task's SchedulingClass to use.
struct Task : sdk::Link<>, sdk::Link<Lenders>, sdk::Link<UnderQuota> {
  TaskId id() const { return static_cast<TaskId>(view.id); }
  RunState state() const { return account.state(); }
  bool running() const { return state() == RunState::kRunning; }
  bool runnable() const { return running() || state() == RunState::kRunnable; }
  bool ahead_of_plugin() const { return task_class < TaskClass::kPlugin; }
  bool behind_plugin() const { return task_class > TaskClass::kPlugin; }
  bool MayRunOn(Cpu cpu) const {
    return view.restricted == 0 || CpuSpan(view.allowed).Contains(cpu);
  }

  // The priority that top shows when the task's scheduler has no priorities of its own.
  int PriorityFromNice() const {
    constexpr int kPriorityAtNiceZero = 20;
    return kPriorityAtNiceZero + view.nice;
  }

  bool listed_under_quota() const { return sdk::Queue<Task, UnderQuota>::IsQueued(*this); }

  ps_task view{};               // what the plugin sees
  bool known_to_plugin = true;  // false if the task exited before this plugin took over
  TaskClass task_class = TaskClass::kPlugin;
  int realtime_priority = 0;  // its own or inherited; 0 if the task has neither
  TaskAccount account;
  Policy policy;
  Duration quantum_left{};      // see TimeSlicedClass
  TaskId heir = TaskId::kNone;  // the parent that task_exited names

  // Priority inheritance: a task that waits for a lock lends its priority to the lock's holder.
  Loan* lends_through = nullptr;
  LenderKeys lender_keys;
  sdk::Queue<Loan> loans;  // those that it receives
  bool on_chain = false;   // marks a task as visited, since in a deadlock the loans form a cycle

  // A holder's list of the lenders of all its loans, which the plugin sees in `view`.
  Task* newest_lender = nullptr;
  Task* newer_lender = nullptr;
  Task* older_lender = nullptr;

  AffinityGroup* affinity_group = nullptr;  // not null while the task is in a ClassQueue
  QueuePosition queue_position;

  Cgroup* cgroup = nullptr;
  Duration run_charged_to_cgroups{};
  bool under_quota = false;  // a cgroup's quota limits it, as it does only in some classes
  bool parked = false;       // it is runnable, but the Throttler has taken it from its class
  bool was_cut_off = false;  // it was parked while it ran, rather than when it was picked
  Cpu queued_on = kNoCpu;    // whose balance it waits for or uses, while it is listed under a quota
  DeadlineTask deadline;
  Time bandwidth_freed_at{};  // see DeadlineAdmission

  CpuSet affinity;  // the CPUs that it has asked for; empty if it has never asked
  CpuSet allowed;   // what its cgroup leaves of those; empty unless restricted
  std::vector<int64_t> attributes;
  std::vector<std::max_align_t> storage;
};

// Owns the tasks, finds them by id, and keeps the result of every task that has existed.
class TaskTable {
 public:
  // Adds a task with the next id and with zeroed storage.
  Task& Add(std::string name, int group, size_t storage_bytes, Time now);

  void Rename(Task& task, std::string name, int group);

  // Ends the task's accounting and fills in its result. The name and the result outlast Remove.
  void Retire(Task& task, Time now);
  void Remove(Task& task);
  void ForgetWakeLatencies();

  // Returns null if no task has had this id, or if the task has been removed.
  Task* Find(TaskId id) const {
    return static_cast<size_t>(id) < by_id_.size() ? by_id_[IndexOf(id)] : nullptr;
  }
  Task& operator[](TaskId id) const { return *by_id_[IndexOf(id)]; }

  // How many tasks have been added. Their ids run from 0 to created() - 1.
  int created() const { return static_cast<int>(by_id_.size()); }
  const std::string& NameOf(TaskId id) const { return results_[IndexOf(id)].name; }
  TaskResult& ResultOf(TaskId id) { return results_[IndexOf(id)]; }

  // Puts the results of all tasks, which must have been retired, into `result` in order of id.
  void Report(RunResult& result) const;

 private:
  struct WakeLatencies {
    LatencyHistogram finished;
    LatencyHistogram unfinished;
  };

  std::deque<Task> slots_;
  std::deque<Task*> free_slots_;
  std::vector<Task*> by_id_;
  std::deque<TaskResult> results_;  // a deque, since ps_task.name points into it
  std::vector<WakeLatencies> group_latencies_;
};

}  // namespace plugsched
