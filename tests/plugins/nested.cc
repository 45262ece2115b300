// A fair scheduler that knows cgroups and holds back throttled tasks itself, with one planted bug
// chosen by the tunable `bug`.
#include <algorithm>
#include <map>

#include "plugsched/sdk.h"

namespace sdk = plugsched::sdk;
namespace {

// In the order of the tunable's choices.
enum class Bug : uint8_t {
  kNone,
  kLosesThrottled,
  kSleepsThroughRefill,
  kPicksThrottled,
  kIgnoresAncestors,
  kForgetsMove,
  // These are weaknesses, and break no rule.
  kIgnoresWeights,
  kResumesLate,
  kHidesStarvation,
};

constexpr int64_t kTaskWeight = 1024;

struct NestedCgroup : sdk::Cgroup {
  std::map<sdk::Cpu, int> tasks_on;  // the runnable tasks beneath it
};

struct NestedTask : sdk::Task {
  NestedCgroup* cgroup = nullptr;
  sdk::Cpu home = sdk::kNoCpu;  // where it counts while it is runnable
  double vruntime = 0;
};

class Nested final : public sdk::Scheduler<NestedTask, NestedCgroup> {
 public:
  static constexpr sdk::About kAbout{.name = "nested", .fair_server = true};
  using Scheduler::Scheduler;

  void TaskCreated(NestedTask& task, NestedTask* /*parent*/) override {
    task.cgroup = &CgroupOf(task);
  }
  void Enqueue(NestedTask& task, const ps_enqueue_event& /*event*/) override {
    task.vruntime = std::max(task.vruntime, floor_);
    queue_.PushBack(task);
    Rehome(task);
  }
  void Dequeue(NestedTask& task, const ps_dequeue_event& /*event*/) override {
    if (sdk::Queue<NestedTask>::IsQueued(task)) queue_.Remove(task);
    SetHome(task, sdk::kNoCpu);
  }
  void TaskChanged(NestedTask& task, const ps_change_event& event) override {
    if (event.change == PS_CHANGE_CGROUP && !Has(Bug::kForgetsMove)) {
      const sdk::Cpu home = task.home;
      SetHome(task, sdk::kNoCpu);
      task.cgroup = &CgroupOf(task);
      SetHome(task, home);
    }
    if (task.waiting()) Rehome(task);
  }
  void CgroupThrottled(NestedCgroup& cgroup, sdk::Cpu cpu, bool throttled) override {
    if (throttled) {
      for (NestedTask& task : queue_) {
        if (Has(Bug::kLosesThrottled) && task.cgroup == &cgroup) queue_.Remove(task);
      }
    } else if (Has(Bug::kResumesLate)) {
      SetTimer(cpu, now_ns() + 80 * sdk::kMillisecond);
    } else if (!Has(Bug::kSleepsThroughRefill)) {
      Reschedule(cpu);
    }
  }
  void Timer(uint64_t cpu) override { Reschedule(static_cast<sdk::Cpu>(cpu)); }
  void Tick(sdk::Cpu cpu, NestedTask* current) override {
    if (current == nullptr) return;
    current->vruntime += Has(Bug::kIgnoresWeights) ? 1 : 1 / current->cgroup->ShareOf(kTaskWeight);
    if (ticks() % 4 == 0) Reschedule(cpu);
  }
  NestedTask* Pick(sdk::Cpu cpu, NestedTask* current, uint32_t /*reason*/) override {
    if (current != nullptr) queue_.PushBack(*current);
    NestedTask* next = nullptr;
    for (NestedTask& task : queue_) {
      if (MayPick(task, cpu) && (next == nullptr || task.vruntime < next->vruntime)) next = &task;
    }
    if (current != nullptr && current != next) Rehome(*current);
    if (next == nullptr) return nullptr;
    queue_.Remove(*next);
    SetHome(*next, cpu);
    floor_ = std::max(floor_, next->vruntime);
    return next;
  }
  std::string Dump() const override { return sdk::Text(queue_.size(), " queued"); }

 private:
  bool Has(Bug bug) const { return static_cast<Bug>(bug_.value()) == bug; }

  bool MayPick(const NestedTask& task, sdk::Cpu cpu) const {
    for (const NestedCgroup* cgroup = task.cgroup; cgroup != nullptr; cgroup = ParentOf(*cgroup)) {
      if (cgroup->IsThrottledOn(cpu) && !Has(Bug::kPicksThrottled)) return false;
      if (Has(Bug::kIgnoresAncestors)) break;
    }
    return task.MayRunOn(cpu);
  }

  // Gives a waiting task a CPU that it may use, and has an idle CPU look for work.
  void Rehome(NestedTask& task) {
    SetHome(task, task.MayRunOn(task.cpu()) ? task.cpu() : task.allowed().First());
    TaskQueued(task, task.home);
    const sdk::Cpu idle = idle_cpus().FirstShared(
        task.allowed(), [&](sdk::Cpu cpu) { return MayPick(task, cpu) && !IsPickPending(cpu); });
    if (idle != sdk::kNoCpu) Reschedule(idle);
  }

  void SetHome(NestedTask& task, sdk::Cpu home) {
    if (task.home == home) return;
    if (task.home != sdk::kNoCpu) Count(task, -1);
    task.home = home;
    if (task.home != sdk::kNoCpu) Count(task, 1);
  }

  void Count(NestedTask& task, int change) {
    task.cgroup->AddWeight(change * kTaskWeight);
    for (NestedCgroup* cgroup = task.cgroup; cgroup != nullptr; cgroup = ParentOf(*cgroup)) {
      const int tasks = cgroup->tasks_on[task.home] += change;
      if (!cgroup->is_root() || (has_fair_server() && !Has(Bug::kHidesStarvation)))
        CgroupOccupied(*cgroup, task.home, tasks > 0);
    }
  }

  sdk::Queue<NestedTask> queue_;
  double floor_ = 0;
  sdk::Tunable bug_{*this,
                    {.name = "bug",
                     .type = PS_TUNABLE_CHOICE,
                     .choices = "none,loses_throttled,sleeps_through_refill,picks_throttled,"
                                "ignores_ancestors,forgets_move,ignores_weights,resumes_late,"
                                "hides_starvation"}};
};

}  // namespace

const ps_plugin* plugsched_entry() { return sdk::TableOf<Nested>(); }
