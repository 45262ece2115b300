// The hooks that CFS and EEVDF share. Each hook finds the CPU that an event concerns, and calls
// methods of that CPU's `Queue`, an OrderedQueue that implements the policy for one CPU:
//
//   Create(task, parent)   a task has been created on this CPU
//   Start(task)            enqueues a new task for the first time
//   Wake(task, previous)   enqueues a task that went to sleep on the queue `previous`
//   Arrive(task)           enqueues a task that was dequeued by Leave
//   TestPreemption(task)   is called after each Start, Wake and Arrive
//   Tick(), Yield()        apply to the running task
//   Pick()                 returns the task to run, or nullptr
//   PutBack()              the running task loses the CPU but stays on the queue
//   Block(task)            a task on the queue goes to sleep
//   Leave(task)            a task on the queue migrates or exits
//   Change(task, event)    a task, queued or not, has a new nice, policy or attribute
//   IsBuddy(task), Describe(), Describe(task)
//
// Queue::Tunables must have Update(changed). Queue::kDialect selects the Linux 6.1 or 6.12 variant
// of the shared rules.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>

#include "plugsched/sdk.h"
#include "schedulers/fair/balancer.h"
#include "schedulers/fair/placement.h"
#include "schedulers/fair/run_queue.h"
#include "schedulers/fair/system.h"

namespace plugsched::fair {

template <class Queue, class T = typename Queue::TaskType>
class Scheduler : public sdk::Scheduler<T>, private Mover {
 public:
  explicit Scheduler(const ps_services& services) : sdk::Scheduler<T>(services) {
    for (Cpu cpu = 0; cpu < system_.cpu_count(); ++cpu) {
      system_.AddQueue(queues_.emplace_back(system_, cpu, tunables_));
    }
  }

  Queue& queue(Cpu cpu) const { return static_cast<Queue&>(system_.queue(cpu)); }

  const char* TunableChanged(const int64_t* changed) override {
    tunables_.Update(changed);
    return nullptr;
  }

  void TaskCreated(T& task, T* parent) override {
    UpdateWeight(task);
    ReadAffinity(task);
    if (parent != nullptr) task.wakees = parent->wakees;
    queue(task.cpu()).Create(task, parent);
  }

  void Enqueue(T& task, const ps_enqueue_event& event) override {
    if (event.reason == PS_ENQUEUE_DISPLACED) {
      system_.Explain(task, "displaced from CPU ", task.cpu(), ", and still queued there");
      HomeOf(task).PutBack();
      if (MustMove(task)) SendOn(task);
      return;
    }
    Queue& chosen = queue(ChooseCpu(task, event));
    const auto* previous = static_cast<const Queue*>(task.home);
    chosen.Adopt(task);
    if (T* waker = this->TaskOf(event.waker); waker != nullptr && waker == chosen.running())
      waker->woke_neighbour_ns = system_.now_ns();
    if (task.standing == Standing::kNew) {
      chosen.Start(task);
    } else if (task.standing == Standing::kInTransit) {
      chosen.Arrive(task);
    } else {
      chosen.Wake(task, *previous);
    }
    chosen.TestPreemption(task);
  }

  void Tick(Cpu cpu, T* current) override {
    Queue& here = queue(cpu);
    if (current != nullptr) {
      here.Tick();
      here.ReviewMisfit();
    }
    balancer_.Tick(here);
  }

  void Timer(uint64_t key) override { balancer_.Balance(queue(static_cast<Cpu>(key))); }

  T* Pick(Cpu cpu, T* current, uint32_t reason) override {
    Queue& here = queue(cpu);
    here.BeginPick();
    if (current != nullptr && reason == PS_PICK_YIELD) here.Yield();
    if (current != nullptr && MustMove(*current)) {
      here.PutBack();
      SendOn(*current);
    }
    T* next = here.Pick();
    while (next == nullptr && balancer_.PullBeforeIdling(here)) next = here.Pick();
    here.EndPick();
    return next;
  }

  void Dequeue(T& task, const ps_dequeue_event& event) override {
    task.destination = kNoCpu;
    Queue& home = HomeOf(task);
    if (event.reason == PS_DEQUEUE_BLOCKED) {
      home.Block(task);
      home.ReviseEstimate(task);
      // It may have been barred earlier in this instant, and a delayed task wakes where it is.
      if (task.delayed && MustMove(task)) SendOn(task);
    } else {
      home.Leave(task);
    }
  }

  void TaskChanged(T& task, const ps_change_event& event) override {
    if (task.state() == PS_TASK_AWAY) EndDelay(task);
    if (event.change == PS_CHANGE_AFFINITY) {
      ReadAffinity(task);
      if (task.member() && !task.running() && MustMove(task)) SendOn(task);
    } else if (event.change == PS_CHANGE_NICE) {
      Renice(task, event);
    } else if (event.change == PS_CHANGE_POLICY || event.change == PS_CHANGE_ATTRIBUTE) {
      HomeOrBirthplaceOf(task).Change(task, event);
    }
  }

  void TaskExec(T& task) override {
    if (!task.runnable()) return;
    task.home->Track(task);
    const Cpu cpu = CpuForForkOrExec(system_, task, task.home->cpu());
    if (cpu != task.home->cpu()) Move(task, cpu);
  }

  void TaskExited(T& task, T* /*parent*/) override { Retire(task); }
  void TaskReleased(T& task) override { Retire(task); }

  void CpuTaken(Cpu cpu) override { queue(cpu).SetTaken(true); }
  void CpuReturned(Cpu cpu) override { queue(cpu).SetTaken(false); }

  int Priority(const T& task) const override {
    return kPriorityAtNiceZero + ClampNice(task.nice());
  }

  int UsageEstimate(const T& task) const override {
    if (task.home == nullptr || task.state() == PS_TASK_AWAY) return -1;
    const int64_t util = std::min(task.home->PresentUtil(task), kFullScale);
    return static_cast<int>(util * kWholePartsPerMillion / kFullScale);
  }

  std::string Dump() const override {
    std::string text;
    for (const Queue& each : queues_) {
      if (each.idle()) continue;
      text += sdk::Text("CPU ", each.cpu(), ": ", each.Describe(), "\n");
      const auto list = [&](const T& task, const char* state) {
        text += sdk::Text("  ", task.name(), state, ": weight ", task.weight.value(), ", util ",
                          each.PresentUtil(task), ", ", each.Describe(task), "\n");
      };
      if (each.running() != nullptr) list(*each.running(), " (running)");
      const T* task = each.order().first();
      for (int left = kMaxDumpedTasks; task != nullptr && left > 0; --left) {
        list(*task, task->delayed ? " (delayed)" : "");
        task = Queue::Order::After(*task);
      }
      if (task != nullptr) text += sdk::Text("  ... ", each.members(), " in all\n");
    }
    return text;
  }

 private:
  static constexpr int kPriorityAtNiceZero = 20;
  static constexpr int64_t kWholePartsPerMillion = 1'000'000;
  static constexpr int kMaxDumpedTasks = 16;  // for each CPU

  static Queue& HomeOf(const Task& task) { return static_cast<Queue&>(*task.home); }
  Queue& HomeOrBirthplaceOf(const Task& task) const {
    return task.home != nullptr ? HomeOf(task) : queue(task.cpu());
  }

  Cpu ChooseCpu(T& task, const ps_enqueue_event& event) const {
    if (task.delayed) return task.home->cpu();
    if (event.reason == PS_ENQUEUE_NEW) {
      // The tasks of time 0 were there before, but any later one has been forked by something.
      const bool has_unseen_parent = event.waker == nullptr && system_.now_ns() > 0;
      return CpuForForkOrExec(system_, task, event.cpu, has_unseen_parent);
    }
    if (event.reason != PS_ENQUEUE_WOKEN) return NearestAllowedCpu(system_, task, task.cpu());

    // Linux assumes that whoever writes to a pipe or a socket is about to wait for the answer.
    T* waker = this->TaskOf(event.waker);
    const bool by_message =
        waker != nullptr && event.waker_next != PS_WAKER_EXITS &&
        (task.sleep_kind() == PS_SLEEP_PIPE || task.sleep_kind() == PS_SLEEP_SOCKET);
    // A timer has woken it where it last ran, and that CPU is free: the search would end there.
    const RunQueue& home = *task.home;
    if (waker == nullptr && event.cpu == home.cpu() && home.free() && !task.restricted() &&
        !system_.domains().root().mixed())
      return home.cpu();
    return CpuForWakeUp(system_, task,
                        {event.cpu, waker, by_message || event.waker_will_sleep != 0});
  }

  void Renice(T& task, const ps_change_event& event) {
    const int rise = ClampNice(task.nice()) - ClampNice(static_cast<int>(event.old_value));
    if (rise == 0) return;
    Queue& home = HomeOrBirthplaceOf(task);
    home.Change(task, event);
    if (!task.member() || home.members() == 1) return;
    if (!task.running()) {
      home.TestPreemption(task);
    } else if (rise > 0) {
      home.Reschedule();
    }
  }

  void ReadAffinity(T& task) {
    const sdk::CpuSpan allowed = task.allowed();
    const bool pinned = allowed.FirstFrom(allowed.First() + 1) == kNoCpu;
    if (task.member()) task.home->SetPinned(task, pinned);
    task.pinned = pinned;

    const Domain& machine = system_.domains().root();
    task.largest_allowed_capacity = machine.greatest_capacity;
    if (!task.restricted() || !machine.mixed()) return;
    task.largest_allowed_capacity = 0;
    for (const Cpu cpu : allowed) {
      task.largest_allowed_capacity =
          std::max(task.largest_allowed_capacity, system_.cpu_info(cpu).capacity);
    }
  }

  static bool MustMove(const T& task) {
    return task.destination != kNoCpu || !task.MayRunOn(task.home->cpu());
  }

  // Moves a member that is not running to where it was sent, or off a CPU that it may not use.
  void SendOn(T& task) {
    Cpu cpu = std::exchange(task.destination, kNoCpu);
    if (cpu == kNoCpu || !task.MayRunOn(cpu)) {
      if (task.MayRunOn(task.home->cpu())) return;
      // Taking the allowed CPUs in turn keeps a batch of barred tasks from landing on one.
      cpu = task.allowed().FirstFrom(last_refuge_ + 1);
      last_refuge_ = cpu = cpu != kNoCpu ? cpu : task.allowed().First();
    }
    Move(task, cpu);
  }

  void Move(Task& member, Cpu cpu) override {
    T& task = static_cast<T&>(member);
    Queue& source = HomeOf(task);
    if (&task == source.running()) {
      task.destination = cpu;
      source.Reschedule();
      return;
    }
    Queue& destination = queue(cpu);
    source.Leave(task);
    destination.Adopt(task);
    destination.Arrive(task);
    destination.TestPreemption(task);
  }

  bool IsBuddy(const Task& task) const override { return HomeOf(task).IsBuddy(task); }

  // A delayed task is blocked as far as the core knows, so no dequeue comes when it goes away.
  static void EndDelay(T& task) {
    if (!task.delayed) return;
    HomeOf(task).Leave(task);
    task.delayed = false;
  }

  static void Retire(T& task) {
    EndDelay(task);
    if (task.home != nullptr) task.home->Disown(task);
  }

  typename Queue::Tunables tunables_{*this};
  System system_{*this, Queue::kDialect};
  std::deque<Queue> queues_;
  Balancer balancer_{system_, *this};
  Cpu last_refuge_ = kNoCpu;
};

}  // namespace plugsched::fair
