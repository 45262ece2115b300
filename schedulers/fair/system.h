// The machine-wide state that placement and balancing read: every CPU's run queue, the scheduling
// domains and the shared tunables.
#pragma once

#include <cstdint>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/fair/domains.h"
#include "schedulers/fair/scaling.h"
#include "schedulers/fair/task.h"

namespace plugsched::fair {

// Where the shared rules differ between Linux 6.1 and 6.12.
struct Dialect {
  // Inflates a new task's util, which is otherwise its weight's part of the CPU's.
  int64_t new_util_factor = 1;
  // A task that had to wait for the CPU keeps its estimated util.
  bool spares_starved_estimates = false;
  // Wholly idle cores balance first, and a core with several tasks is a class of its own.
  bool relieves_shared_cores = false;
  // Only idle CPUs even out task counts, and they compare tasks per core.
  bool counts_tasks_per_core = false;
  // No task is a misfit on its largest CPU, and passes for misfits leave the back-off alone.
  bool has_refined_misfits = false;
  // The wake-up test asks which of the two entities is idle before it looks at the tasks' policies.
  bool ranks_entities_first = false;
  // A cgroup's entity keeps its weight while its queue is empty.
  bool empty_keeps_weight = false;
  // The least time between two publications of the load of a cgroup's queue.
  int64_t publication_gap_ns = 0;
};

// One of the switches in /sys/kernel/debug/sched/features, all of which start on.
constexpr sdk::Setting Feature(const char* name, const char* original, const char* help) {
  return {.name = name, .help = help, .type = PS_TUNABLE_FLAG, .initial = 1, .original = original};
}

// What the balancer needs of the policy that orders each queue.
class Mover {
 public:
  // Moves a member to another CPU; a running one goes when its CPU next picks.
  virtual void Move(Task& task, Cpu cpu) = 0;
  virtual bool IsBuddy(const Task& task) const = 0;

 protected:
  ~Mover() = default;
};

class System : public sdk::Services {
 public:
  System(const sdk::Services& services, const Dialect& dialect)
      : Services(services), dialect_(dialect), domains_(services) {}

  // Each CPU's queue is added once, in order.
  void AddQueue(RunQueue& queue) { queues_.push_back(&queue); }
  void SetRootCgroup(const sdk::Cgroup& root) { root_cgroup_ = &root; }

  const sdk::Cgroup& root_cgroup() const { return *root_cgroup_; }
  RunQueue& queue(Cpu cpu) const { return *queues_[cpu]; }
  const Dialect& dialect() const { return dialect_; }
  const Domains& domains() const { return domains_; }
  int64_t migration_cost_ns() const { return migration_cost_.value(); }
  int64_t tasks_per_pass() const { return tasks_per_pass_.value(); }
  bool skips_new_idle_passes() const { return random_new_idle_.enabled(); }

 private:
  Dialect dialect_;
  Domains domains_;
  std::vector<RunQueue*> queues_;
  const sdk::Cgroup* root_cgroup_ = nullptr;

  sdk::Tunable migration_cost_{
      *this, InNanoseconds({.name = "migration_cost_ns",
                            .help = "how long after running a task counts as cache-hot",
                            .initial = 500 * sdk::kMicrosecond,
                            .original = "/sys/kernel/debug/sched/migration_cost_ns"})};
  sdk::Tunable tasks_per_pass_{*this,
                               {.name = "nr_migrate",
                                .help = "the most tasks that one balancing pass examines",
                                .unit = "tasks",
                                .initial = 32,
                                .min = 1,
                                .original = "/sys/kernel/debug/sched/nr_migrate"}};
  sdk::Tunable random_new_idle_{
      *this, Feature("ni_random", "NI_RANDOM",
                     "a CPU that goes idle balances only as often as that has lately paid off")};
};

}  // namespace plugsched::fair
