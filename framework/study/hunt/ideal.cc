// One queue for all CPUs. At each tick and wake-up, those run that have had least for their weight,
// and each step of nice is worth a quarter. Sleep earns no credit.
#include "framework/study/hunt/ideal.h"

#include <algorithm>
#include <optional>

#include "framework/study/hunt/harm.h"
#include "plugsched/sdk.h"

namespace plugsched {
namespace {

struct Claimant : sdk::Task {
  double served = 0;
  double dearness = 1;  // of a nanosecond, by its nice
  int64_t charged_ns = 0;
};

class Ideal final : public sdk::Scheduler<Claimant> {
 public:
  static constexpr sdk::About kAbout{"ideal", "Weighted fair sharing of all CPUs"};
  using Scheduler::Scheduler;

  const char* Start() override {
    SetTickRate(1000);
    return nullptr;
  }
  void TaskCreated(Claimant& task, Claimant* /*parent*/) override { Weigh(task); }
  void TaskChanged(Claimant& task, const ps_change_event& /*event*/) override { Weigh(task); }

  void Enqueue(Claimant& task, const ps_enqueue_event& /*event*/) override {
    // It starts level with the last that has a CPU. Those before may lag for want of a second one.
    std::optional<double> level;
    Cpu most_served = kNoCpu;
    for (const Cpu cpu : task.allowed()) {
      Claimant* running = CurrentOn(cpu);
      if (running == nullptr) continue;
      const double served = Charged(*running);
      level = std::max(level.value_or(served), served);
      if (!IsPickPending(cpu) && (most_served == kNoCpu || served > CurrentOn(most_served)->served))
        most_served = cpu;
    }
    for (const Claimant& other : waiting_) {
      if (other.allowed().FirstShared(task.allowed()) != kNoCpu)
        level = std::min(level.value_or(other.served), other.served);
    }
    floor_ = level.value_or(floor_);
    task.served = std::clamp(task.served, floor_, floor_ + task.dearness * sdk::kMillisecond);
    waiting_.PushFront(task);
    if (WakeIdleCpu(task) == kNoCpu && most_served != kNoCpu) Reschedule(most_served);
  }

  void Dequeue(Claimant& task, const ps_dequeue_event& event) override {
    if (event.was_running != 0) {
      Charged(task);
    } else {
      waiting_.Remove(task);
    }
  }

  void Tick(Cpu cpu, Claimant* /*current*/) override {
    if (!waiting_.empty()) Reschedule(cpu);
  }

  Claimant* Pick(Cpu cpu, Claimant* current, uint32_t /*reason*/) override {
    if (current != nullptr) {
      Charged(*current);
      waiting_.PushBack(*current);
    }
    Claimant* next = nullptr;
    for (Claimant& task : waiting_) {
      if (task.MayRunOn(cpu) && (next == nullptr || task.served < next->served)) next = &task;
    }
    if (current != nullptr && current != next) WakeIdleCpu(*current);
    if (next == nullptr) return nullptr;
    waiting_.Remove(*next);
    next->charged_ns = now_ns();
    return next;
  }

 private:
  static void Weigh(Claimant& task) {
    task.dearness = 1;
    for (int step = 0; step < std::abs(task.nice()); ++step)
      task.dearness *= task.nice() > 0 ? kNiceStep : 1 / kNiceStep;
  }

  double Charged(Claimant& running) const {
    return running.served +=
           running.dearness *
           static_cast<double>(now_ns() - std::exchange(running.charged_ns, now_ns()));
  }

  sdk::Queue<Claimant> waiting_;
  double floor_ = 0;
};

}  // namespace

const Plugin& IdealPlugin() {
  static const Plugin kIdeal = *Plugin::FromTable(sdk::TableOf<Ideal>());
  return kIdeal;
}

}  // namespace plugsched
