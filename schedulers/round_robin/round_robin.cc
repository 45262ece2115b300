// Round robin, the teaching example: all CPUs share one queue, and each task runs for one slice.
// It ignores nice, and a task that wakes waits behind every hog.
#include "plugsched/sdk.h"
namespace sdk = plugsched::sdk;
namespace {

struct Task : sdk::Task {
  int64_t turn_ends_ns = 0;
};

struct RoundRobin final : sdk::Scheduler<Task> {
  static constexpr sdk::About kAbout{"round_robin", "One queue, equal turns: the teaching example"};
  using Scheduler::Scheduler;

  void Enqueue(Task& task, const ps_enqueue_event& /*event*/) override {
    queue.PushBack(task);
    Explain(task, "joins the back of the one queue, as number ", queue.size());
    WakeIdleCpu(task);
  }
  void Dequeue(Task& task, const ps_dequeue_event& event) override {
    if (event.was_running == 0) queue.Remove(task);
  }
  void Tick(sdk::Cpu cpu, Task* current) override {
    if (current != nullptr && now_ns() >= current->turn_ends_ns) Reschedule(cpu);
  }
  Task* Pick(sdk::Cpu cpu, Task* current, uint32_t /*reason*/) override {
    if (current != nullptr) queue.PushBack(*current);
    if (current != nullptr) Explain(*current, "its turn is over, so it goes to the back");
    Task* next = queue.PopFirstAllowed(cpu);
    if (next != nullptr) next->turn_ends_ns = now_ns() + slice.value() * sdk::kMillisecond;
    if (current != nullptr && current != next) WakeIdleCpu(*current);
    return next;
  }

  sdk::Queue<Task> queue;
  sdk::Tunable slice{*this,
                     {.name = "slice", .help = "one turn", .unit = "ms", .initial = 10, .min = 1}};
};

}  // namespace

const ps_plugin* plugsched_entry() { return sdk::TableOf<RoundRobin>(); }
