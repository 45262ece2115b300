// mine: weighted fair shares. Each CPU runs the task that has had the least CPU time for its
// weight, and one with nothing to do steals. It does badly with uneven loads: busy CPUs are not
// balanced.
#include <algorithm>
#include <cmath>
#include <set>
#include <utility>
#include <vector>

#include "plugsched/sdk.h"

namespace sdk = plugsched::sdk;
namespace {

struct Task : sdk::Task {
  int64_t virtual_ns = 0;  // CPU time, divided by weight
  int64_t charged_until_ns = 0;
  sdk::Cpu home = 0;
};

struct LeastServed {
  bool operator()(const Task* a, const Task* b) const {
    return std::pair(a->virtual_ns, a->id()) < std::pair(b->virtual_ns, b->id());
  }
};

struct RunQueue {
  std::set<Task*, LeastServed> tasks;
  int64_t floor_ns = 0;  // follows the least virtual time, and never goes back
};

class Policy final : public sdk::Scheduler<Task> {
 public:
  static constexpr sdk::About kAbout{.name = "mine", .summary = "Weighted fair, with stealing"};
  using Scheduler::Scheduler;

  void Enqueue(Task& task, const ps_enqueue_event& event) override {
    sdk::Cpu cpu = WakeIdleCpu(task);
    if (cpu == sdk::kNoCpu) cpu = task.MayRunOn(task.home) ? task.home : task.allowed().First();
    MoveTo(cpu, task);
    // A sleeper gets a head start. A new task gets none, or forking would be a way to jump the
    // queue.
    const int64_t credit = (event.reason == PS_ENQUEUE_NEW ? -1 : 2) * slice_.value();
    task.virtual_ns = std::max(task.virtual_ns, queues_[cpu].floor_ns - credit);
    queues_[cpu].tasks.insert(&task);
    Tick(cpu, CurrentOn(cpu));
  }
  void Dequeue(Task& task, const ps_dequeue_event& event) override {
    if (event.was_running != 0) Charge(task);
    queues_[task.home].tasks.erase(&task);
  }
  void Tick(sdk::Cpu cpu, Task* current) override {
    if (current == nullptr) return;
    Charge(*current);
    const auto& rivals = queues_[cpu].tasks;
    const int64_t least = rivals.empty() ? current->virtual_ns : (*rivals.begin())->virtual_ns;
    queues_[cpu].floor_ns = std::max(queues_[cpu].floor_ns, std::min(least, current->virtual_ns));
    if (current->virtual_ns > least + slice_.value()) Reschedule(cpu);
  }
  Task* Pick(sdk::Cpu cpu, Task* current, uint32_t /*reason*/) override {
    if (current != nullptr) Charge(*current);
    if (current != nullptr) queues_[cpu].tasks.insert(current);
    Task* next = nullptr;
    for (int step = 0; step < cpu_count() && next == nullptr; ++step) {  // its own, then steal
      const auto& tasks = queues_[(cpu + step) % cpu_count()].tasks;
      const auto found = std::ranges::find_if(tasks, [&](Task* one) { return one->MayRunOn(cpu); });
      if (found != tasks.end()) next = *found;
    }
    if (current != nullptr && current != next) WakeIdleCpu(*current);
    if (next == nullptr) return nullptr;
    queues_[next->home].tasks.erase(next);
    MoveTo(cpu, *next);
    next->charged_until_ns = now_ns();
    return next;
  }

 private:
  // Each step of nice changes the weight by a quarter.
  void Charge(Task& task) const {
    const auto ran = static_cast<double>(now_ns() - std::exchange(task.charged_until_ns, now_ns()));
    task.virtual_ns += std::llround(ran * std::pow(1.25, task.nice()));
  }
  // A task takes its lead or its debt along.
  void MoveTo(sdk::Cpu cpu, Task& task) const {
    task.virtual_ns += queues_[cpu].floor_ns - queues_[std::exchange(task.home, cpu)].floor_ns;
  }

  std::vector<RunQueue> queues_ = std::vector<RunQueue>(cpu_count());
  sdk::Tunable slice_{*this, {.name = "slice", .type = PS_TUNABLE_DURATION, .initial = 3'000'000}};
};

}  // namespace

const ps_plugin* plugsched_entry() { return sdk::TableOf<Policy>(); }
