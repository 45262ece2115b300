// The ideal scheduler has one run queue for all CPUs. At each tick and wake-up, it runs the tasks
// with the least virtual runtime, which is CPU time divided by weight. Each step down in nice gives
// 25% more weight. Sleeping earns no credit.
#include "framework/study/hunt/ideal.h"

#include <algorithm>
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
};

// Shares all CPUs among the runnable tasks by weight.
class Ideal final : public sdk::Scheduler<IdealTask> {
 public:
  static constexpr sdk::About kAbout{"ideal", "Weighted fair sharing of all CPUs"};
  using Scheduler::Scheduler;

  const char* Start() override {
    SetTickRate(1000);
    return nullptr;
  }
  void TaskCreated(IdealTask& task, IdealTask* /*parent*/) override { Weigh(task); }
  void TaskChanged(IdealTask& task, const ps_change_event& /*event*/) override { Weigh(task); }

  void Enqueue(IdealTask& task, const ps_enqueue_event& /*event*/) override {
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
        std::clamp(task.vruntime, floor_, floor_ + task.inverse_weight * sdk::kMillisecond);
    waiting_.PushFront(task);
    if (WakeIdleCpu(task) == kNoCpu && furthest_ahead != kNoCpu) Reschedule(furthest_ahead);
  }

  void Dequeue(IdealTask& task, const ps_dequeue_event& event) override {
    if (event.was_running != 0) {
      Charge(task);
    } else {
      waiting_.Remove(task);
    }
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

  // Brings a running task's virtual runtime up to date, and returns it.
  double Charge(IdealTask& running) const {
    return running.vruntime +=
           running.inverse_weight *
           static_cast<double>(now_ns() - std::exchange(running.charged_ns, now_ns()));
  }

  sdk::Queue<IdealTask> waiting_;
  double floor_ = 0;
};

}  // namespace

const Plugin& IdealPlugin() {
  static const Plugin kIdeal = *Plugin::FromTable(sdk::TableOf<Ideal>());
  return kIdeal;
}

}  // namespace plugsched
