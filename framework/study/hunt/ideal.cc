// The ideal scheduler has one run queue for all CPUs. At each tick and wake-up, it runs the tasks
// with the least virtual runtime, which is CPU time divided by weight. Each step down in nice gives
// 25% more weight. Sleeping earns no credit. A cgroup's weight is divided among its runnable
// members.
#include "framework/study/hunt/ideal.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "framework/study/hunt/harm.h"
#include "plugsched/sdk.h"

namespace plugsched {
namespace {

// The ideal scheduler's state for one task.
struct IdealTask : sdk::Task {
  double vruntime = 0;
  double inverse_weight = 1;
  int64_t charged_ns = 0;  // the time up to which `vruntime` is counted

  // While the task is runnable, its weight counts in a cgroup.
  sdk::Cgroup* counted_in = nullptr;
  int64_t counted_weight = 0;
};

// Shares all CPUs among the runnable tasks by weight.
template <bool kHonoursCgroupWeights>
class Ideal final : public sdk::Scheduler<IdealTask, sdk::Cgroup> {
 public:
  static constexpr sdk::About kAbout{"ideal", "Weighted fair sharing of all CPUs"};
  using Scheduler::Scheduler;

  const char* Start() override {
    SetTickRate(1000);
    return nullptr;
  }
  void TaskCreated(IdealTask& task, IdealTask* /*parent*/) override { Weigh(task); }
  void TaskChanged(IdealTask& task, const ps_change_event& /*event*/) override {
    Weigh(task);
    if (task.counted_in != nullptr) CountIn(&CgroupOf(task), task);
    if (task.waiting()) WakeIdleCpu(task);
  }

  void Enqueue(IdealTask& task, const ps_enqueue_event& event) override {
    if (event.reason == PS_ENQUEUE_DISPLACED) {
      Charge(task);
      waiting_.PushBack(task);
      WakeIdleCpu(task);
      return;
    }
    CountIn(&CgroupOf(task), task);

    // The task starts level with the running task that is furthest ahead, or with a waiting task
    // that is behind that. Other running tasks may lag only because no task can use two CPUs.
    std::optional<double> level;
    Cpu furthest_ahead = kNoCpu;
    for (const Cpu cpu : task.allowed()) {
      IdealTask* running = CurrentOn(cpu);
      if (running == nullptr) continue;
      const double vruntime = Charge(*running);
      level = std::max(level.value_or(vruntime), vruntime);
      if (!IsPickPending(cpu) &&
          (furthest_ahead == kNoCpu || vruntime > CurrentOn(furthest_ahead)->vruntime))
        furthest_ahead = cpu;
    }
    for (const IdealTask& other : waiting_) {
      if (other.allowed().FirstShared(task.allowed()) != kNoCpu)
        level = std::min(level.value_or(other.vruntime), other.vruntime);
    }
    floor_ = level.value_or(floor_);
    task.vruntime =
        std::clamp(task.vruntime, floor_, floor_ + InverseWeightOf(task) * sdk::kMillisecond);
    waiting_.PushFront(task);
    if (WakeIdleCpu(task) == kNoCpu && furthest_ahead != kNoCpu) Reschedule(furthest_ahead);
  }

  void Dequeue(IdealTask& task, const ps_dequeue_event& event) override {
    if (event.was_running != 0) {
      Charge(task);
    } else {
      waiting_.Remove(task);
    }
    CountIn(nullptr, task);
  }

  void Tick(Cpu cpu, IdealTask* /*current*/) override {
    if (!waiting_.empty()) Reschedule(cpu);
  }

  IdealTask* Pick(Cpu cpu, IdealTask* current, uint32_t /*reason*/) override {
    if (current != nullptr) {
      Charge(*current);
      waiting_.PushBack(*current);
    }
    IdealTask* next = nullptr;
    for (IdealTask& task : waiting_) {
      if (task.MayRunOn(cpu) && (next == nullptr || task.vruntime < next->vruntime)) next = &task;
    }
    if (current != nullptr && current != next) WakeIdleCpu(*current);
    if (next == nullptr) return nullptr;
    waiting_.Remove(*next);
    next->charged_ns = now_ns();
    return next;
  }

 private:
  static void Weigh(IdealTask& task) {
    task.inverse_weight = 1;
    for (int step = 0; step < std::abs(task.nice()); ++step)
      task.inverse_weight *= task.nice() > 0 ? kNiceStep : 1 / kNiceStep;
  }

  // Moves the task's weight to `cgroup`, which is null if the task is no longer runnable.
  void CountIn(sdk::Cgroup* cgroup, IdealTask& task) {
    if (!kHonoursCgroupWeights || cgroups().size() == 1) return;
    // The running tasks' weights are about to change.
    for (Cpu cpu = 0; cpu < cpu_count(); ++cpu) {
      if (IdealTask* running = CurrentOn(cpu)) Charge(*running);
    }
    if (task.counted_in != nullptr) task.counted_in->RemoveWeight(task.counted_weight);
    task.counted_in = cgroup;
    task.counted_weight = std::llround(kNiceZeroWeight / task.inverse_weight);
    if (cgroup != nullptr) cgroup->AddWeight(task.counted_weight);
  }

  // A task in a cgroup weighs as much as a task in the root that is entitled to the same share.
  double InverseWeightOf(const IdealTask& task) const {
    if (task.counted_in == nullptr || task.counted_in->is_root()) return task.inverse_weight;
    return kNiceZeroWeight * cgroups().front()->ShareOf(1) /
           task.counted_in->ShareOf(task.counted_weight);
  }

  // Brings a running task's virtual runtime up to date, and returns it.
  double Charge(IdealTask& running) const {
    return running.vruntime +=
           InverseWeightOf(running) *
           static_cast<double>(now_ns() - std::exchange(running.charged_ns, now_ns()));
  }

  sdk::Queue<IdealTask> waiting_;
  double floor_ = 0;
};

}  // namespace

const Plugin& IdealPlugin(bool honours_cgroup_weights) {
  static const Plugin kFlat = *Plugin::FromTable(sdk::TableOf<Ideal<false>>());
  static const Plugin kNested = *Plugin::FromTable(sdk::TableOf<Ideal<true>>());
  return honours_cgroup_weights ? kNested : kFlat;
}

bool IsIdeal(const Plugin& plugin) {
  return plugin.table().create == IdealPlugin(HonoursCgroupWeights(plugin)).table().create;
}

bool HonoursCgroupWeights(const Plugin& plugin) {
  return plugin.knows_cgroups() && plugin.table().create != IdealPlugin(false).table().create;
}

}  // namespace plugsched
