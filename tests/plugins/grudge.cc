// Round robin with a planted weakness: a task that wakes from a socket goes to the front, and
// stays.
#include "plugsched/sdk.h"

namespace {

namespace sdk = plugsched::sdk;

struct Grudge final : sdk::Scheduler<sdk::Task> {
  static constexpr sdk::About kAbout{"grudge", "Fair, but for one kind of sleep"};
  using Scheduler::Scheduler;

  void Enqueue(sdk::Task& task, const ps_enqueue_event& event) override {
    const bool favoured = event.reason == PS_ENQUEUE_WOKEN && task.sleep_kind() == PS_SLEEP_SOCKET;
    favoured ? queue.PushFront(task) : queue.PushBack(task);
    WakeIdleCpu(task);
  }
  void Dequeue(sdk::Task& task, const ps_dequeue_event& event) override {
    if (event.was_running == 0) queue.Remove(task);
  }
  void Tick(sdk::Cpu cpu, sdk::Task* /*current*/) override {
    if (ticks() % 10 == 0) Reschedule(cpu);
  }
  sdk::Task* Pick(sdk::Cpu cpu, sdk::Task* current, uint32_t /*reason*/) override {
    if (current != nullptr) queue.PushFront(*current);
    if (current != nullptr && current->sleep_kind() != PS_SLEEP_SOCKET)
      queue.PushBack(*queue.PopFront());
    sdk::Task* next = queue.PopFirstAllowed(cpu);
    if (current != nullptr && current != next) WakeIdleCpu(*current);
    return next;
  }

  sdk::Queue<sdk::Task> queue;
};

}  // namespace

const ps_plugin* plugsched_entry() { return sdk::TableOf<Grudge>(); }
