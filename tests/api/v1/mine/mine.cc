// mine: all CPUs share one queue, and a stronger nice gets a longer turn.
// It does badly for a task that wakes, which waits behind every hog.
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
  static constexpr sdk::About kAbout{.name = "mine",
                                     .summary = "Turns, as long as nice says"};
  using Scheduler::Scheduler;

  // A task is new, or has woken. An idle CPU does not look for work unless it is asked to.
  void Enqueue(Task& task, const ps_enqueue_event& /*event*/) override {
    queue_.PushBack(task);
    WakeIdleCpu(task);
  }

  // A task has blocked, exited or left. One that was running is in no queue.
  void Dequeue(Task& task, const ps_dequeue_event& event) override {
    if (event.was_running == 0) queue_.Remove(task);
  }

  void Tick(sdk::Cpu cpu, Task* current) override {
    if (current != nullptr && now_ns() >= current->turn_ends_ns) Reschedule(cpu);
  }

  // The one decision. The outgoing task gets no other notice, so it is queued here.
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

  // Users set this as mine.slice=5ms.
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
