// my_scheduler: all CPUs share one queue, and a task with a lower nice gets a longer turn.
// Its weakness is latency: a task that wakes must wait behind every task that is already queued.
//
// plugsched/abi.h says when each hook is called. Only Enqueue, Dequeue and Pick are required.
#include "plugsched/sdk.h"

namespace sdk = plugsched::sdk;
namespace {

// The core keeps one of these for each task.
struct Task : sdk::Task {
  int64_t turn_ends_ns = 0;
};

class Policy final : public sdk::Scheduler<Task> {
 public:
  static constexpr sdk::About kAbout{.name = "my_scheduler",
                                     .summary = "Round robin; nice sets the length of a turn"};
  using Scheduler::Scheduler;

  // Called when a task is new or has woken. An idle CPU does not look for work until it is woken.
  void Enqueue(Task& task, const ps_enqueue_event& /*event*/) override {
    queue_.PushBack(task);
    WakeIdleCpu(task);
  }

  // Called when a task blocks, exits or leaves this scheduler. A running task is not in the queue.
  void Dequeue(Task& task, const ps_dequeue_event& event) override {
    if (event.was_running == 0) queue_.Remove(task);
  }

  void Tick(sdk::Cpu cpu, Task* current) override {
    if (current != nullptr && now_ns() >= current->turn_ends_ns) Reschedule(cpu);
  }

  // Chooses the task that `cpu` runs next. Enqueue is not called for `current`, the task that was
  // running, so Pick must queue it.
  Task* Pick(sdk::Cpu cpu, Task* current, uint32_t /*reason*/) override {
    if (current != nullptr) queue_.PushBack(*current);
    Task* next = queue_.PopFirstAllowed(cpu);
    if (next != nullptr) next->turn_ends_ns = now_ns() + slice_.value() * (21 - next->nice()) / 21;
    if (current != nullptr && current != next) WakeIdleCpu(*current);
    return next;
  }

  // `plugsched check` prints this when something has gone wrong.
  std::string Dump() const override {
    std::string text = "queue:";
    for (const Task& task : queue_) text += sdk::Text(" ", task.name());
    return text;
  }

 private:
  sdk::Queue<Task> queue_;

  // Users set this as my_scheduler.slice=5ms.
  sdk::Tunable slice_{*this,
                      {.name = "slice",
                       .help = "the length of a turn at nice 0",
                       .type = PS_TUNABLE_DURATION,
                       .initial = 10 * sdk::kMillisecond,
                       .min = 1,
                       .max = sdk::kSecond}};
};

}  // namespace

const ps_plugin* plugsched_entry() { return sdk::TableOf<Policy>(); }
