// The hooks that CFS and EEVDF share. Each hook finds the CPU that an event concerns, and Hierarchy
// takes the event to that CPU's queues. A `Queue` is an OrderedQueue that implements the policy for
// one cgroup on one CPU. Its members are entities: tasks, and stand-ins for child cgroups.
//
//   Create(task, parent)         a task has been created in this queue's cgroup, on its CPU
//   Start(task)                  enqueues a new task for the first time
//   Wake(entity, previous)       enqueues an entity that went to sleep on the queue `previous`
//   Arrive(task)                 enqueues a task that was dequeued by Leave
//   TestPreemption(task, entity) `task` has joined, and is this member or is beneath it
//   Charge(), Tick(), Yield()    apply to the running entity
//   Choose()                     returns the member that should run, or nullptr
//   ExplainSwitch(entity)        the running entity is about to give way to this member
//   Run(entity)                  switches a member in
//   PutBack()                    the running entity loses the CPU but stays on the queue
//   Block(entity)                a member goes to sleep
//   Leave(task)                  a member migrates or exits
//   Evict(entity)                a member leaves at once: it is throttled, or its delay is over
//   Change(task)                 a task that is not a member has a new nice, policy or attribute
//   LeaveToChange(task, event), ReturnChanged(task, event)   surround Change for a member
//   TakeOverSleeper(task, previous)   a task that is not a member has changed its cgroup
//   Reweigh(entity, weight)      a cgroup's entity, a member or not, has a new weight
//   InheritSlice(entity, from)   a cgroup's entity takes the shortest slice in the queue `from`
//   MarkNext(entity)             favours a member at the next pick
//   IsBuddy(task), Describe(), Describe(entity)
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
#include "schedulers/fair/dump.h"
#include "schedulers/fair/hierarchy.h"
#include "schedulers/fair/placement.h"
#include "schedulers/fair/run_queue.h"
#include "schedulers/fair/system.h"

namespace plugsched::fair {

template <class Queue, class T = typename Queue::TaskType,
          class G = typename Hierarchy<Queue>::Cgroup>
class Scheduler : public sdk::Scheduler<T, G>, private Mover {
 public:
  explicit Scheduler(const ps_services& services) : sdk::Scheduler<T, G>(services) {
    for (Cpu cpu = 0; cpu < system_.cpu_count(); ++cpu) {
      RunQueue& run_queue = run_queues_.emplace_back(system_, cpu);
      run_queue.SetRoot(roots_.emplace_back(system_, run_queue, nullptr, tunables_));
      system_.AddQueue(run_queue);
    }
  }

  // The queue of the root cgroup.
  Queue& queue(Cpu cpu) const { return Tree::RootOf(system_.queue(cpu)); }

  const char* TunableChanged(const int64_t* changed) override {
    tunables_.Update(changed);
    return nullptr;
  }

  void TaskCreated(T& task, T* parent) override {
    UpdateWeight(task);
    ReadAffinity(task);
    if (parent != nullptr) task.wakees = parent->wakees;
    tree_.QueueFor(task, system_.queue(task.cpu())).Create(task, parent);
  }

  void Enqueue(T& task, const ps_enqueue_event& event) override {
    if (WakesOnFreeCpu(task, event)) [[likely]] {
      tree_.Join(task, *task.home);
      Tree::TestPreemption(task);
    } else if (event.reason == PS_ENQUEUE_DISPLACED) {
      Displace(task);
    } else {
      Place(task, event);
    }
  }

  void Tick(Cpu cpu, T* current) override {
    RunQueue& here = system_.queue(cpu);
    if (current != nullptr) {
      Tree::Tick(*current);
      here.ReviewMisfit();
    }
    balancer_.Tick(here);
  }

  void Timer(uint64_t key) override { balancer_.Balance(system_.queue(static_cast<Cpu>(key))); }

  T* Pick(Cpu cpu, T* current, uint32_t reason) override {
    RunQueue& here = system_.queue(cpu);
    here.BeginPick();
    if (current != nullptr) {
      if (reason == PS_PICK_YIELD) Yield(*current);
      if (MustMove(*current)) SendOn(*current);
    }
    T* next = nullptr;
    do {
      next = Tree::Pick(here);
    } while (next == nullptr && balancer_.PullBeforeIdling(here));
    here.EndPick();
    return next;
  }

  void Dequeue(T& task, const ps_dequeue_event& event) override {
    task.destination = kNoCpu;
    if (event.reason == PS_DEQUEUE_BLOCKED) [[likely]] {
      Tree::Block(task);
      RunQueue::ReviseEstimate(task, Queue::kDialect);
      // It may have been barred earlier in this instant, and a delayed task wakes where it is.
      if (task.delayed && MustMove(task)) SendOn(task);
    } else {
      Tree::Leave(task, /*exits=*/event.reason == PS_DEQUEUE_EXITED);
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
      Change(task, event);
    } else if (event.change == PS_CHANGE_CGROUP && task.queue != nullptr) {
      tree_.ChangeCgroup(task);
    }
  }

  void TaskExec(T& task) override {
    if (!task.runnable()) return;
    task.queue->Track(task);
    const Cpu cpu = CpuForForkOrExec(system_, task, task.home->cpu());
    if (cpu != task.home->cpu()) Move(task, cpu);
  }

  void TaskExited(T& task, T* /*parent*/) override { Retire(task); }
  void TaskReleased(T& task) override { Retire(task); }

  void CpuTaken(Cpu cpu) override {
    // If a task has blocked in this instant, its cgroups are still running, and no pick will come.
    Tree::PutBack(queue(cpu));
    system_.queue(cpu).SetTaken(true);
  }
  void CpuReturned(Cpu cpu) override { system_.queue(cpu).SetTaken(false); }

  void CgroupCreated(G& cgroup) override {
    cgroup.name = sdk::Text("cgroup ", cgroup.path());
    cgroup.parent = this->ParentOf(cgroup);
    if (cgroup.is_root()) system_.SetRootCgroup(cgroup);
  }
  void CgroupChanged(G& cgroup) override { Tree::Reconfigure(cgroup); }
  void CgroupReleased(G& cgroup) override { Tree::Release(cgroup); }

  // A node that is made later finds out for itself whether it is throttled.
  void CgroupThrottled(G& cgroup, Cpu cpu, bool throttled) override {
    const auto found = cgroup.nodes.find(cpu);
    if (found == cgroup.nodes.end()) return;
    throttled ? Tree::Throttle(found->second) : Tree::Unthrottle(found->second);
  }

  int Priority(const T& task) const override {
    return kPriorityAtNiceZero + ClampNice(task.nice());
  }

  int UsageEstimate(const T& task) const override {
    if (task.home == nullptr || task.state() == PS_TASK_AWAY) return -1;
    const int64_t util = std::min(task.queue->PresentUtil(task), kFullScale);
    return static_cast<int>(util * kWholePartsPerMillion / kFullScale);
  }

  std::string Dump() const override { return DumpCpus<Queue>(system_, this->cgroups()); }

 private:
  using Tree = Hierarchy<Queue>;

  static constexpr int kPriorityAtNiceZero = 20;
  static constexpr int64_t kWholePartsPerMillion = 1'000'000;

  // Another class has taken the task's CPU, its quota has run out, or the host could not run it.
  [[gnu::noinline]] void Displace(T& task) {
    const bool for_quota = task.queue->branch() != nullptr && !system_.IsTaken(task.cpu());
    system_.Explain(task, for_quota ? "stopped by a quota on CPU " : "displaced from CPU ",
                    task.cpu(), ", and still queued there");
    Tree::PutBack(Tree::RootOf(*task.home));
    if (task.queue->branch() != nullptr) system_.TaskQueued(task, task.home->cpu());
    if (MustMove(task)) SendOn(task);
  }

  // A timer has woken the task where it last ran, and that CPU is free: a search would end there.
  static bool WakesOnFreeCpu(const T& task, const ps_enqueue_event& event) {
    if (event.reason != PS_ENQUEUE_WOKEN || event.waker != nullptr) return false;
    const RunQueue& home = *task.home;
    return event.cpu == home.cpu() && home.free() && !task.restricted() && !home.mixed_machine();
  }

  [[gnu::noinline, gnu::flatten]] void Place(T& task, const ps_enqueue_event& event) {
    RunQueue& chosen = system_.queue(ChooseCpu(task, event));
    if (T* waker = this->TaskOf(event.waker); waker != nullptr && waker == chosen.current()) {
      for (T* entity = waker; entity != nullptr; entity = Above(*entity))
        entity->woke_neighbour_ns = system_.now_ns();
    }
    tree_.Join(task, chosen);
    Tree::TestPreemption(task);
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
    return CpuForWakeUp(system_, task,
                        {event.cpu, waker, by_message || event.waker_will_sleep != 0});
  }

  [[gnu::noinline]] static void Yield(T& task) {
    if (task.home->members() > 1) Tree::QueueOf(task).Yield();
  }

  void Change(T& task, const ps_change_event& event) {
    task.member() ? Tree::Change(task, event) : queue(task.cpu()).Change(task);
  }

  void Renice(T& task, const ps_change_event& event) {
    const int rise = ClampNice(task.nice()) - ClampNice(static_cast<int>(event.old_value));
    if (rise == 0) return;
    Change(task, event);
    if (!task.member() || task.home->root().members() <= 1) return;
    if (!task.running()) {
      Tree::TestPreemption(task);
    } else if (rise > 0) {
      task.home->Reschedule();
    }
  }

  void ReadAffinity(T& task) {
    const sdk::CpuSpan allowed = task.allowed();
    const bool pinned = allowed.FirstFrom(allowed.First() + 1) == kNoCpu;
    if (task.member()) task.queue->SetPinned(task, pinned);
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

  // Moves a member to where it was sent, or off a CPU that it may not use. If the member is
  // running, its CPU must be picking.
  [[gnu::noinline]] void SendOn(T& task) {
    if (&task == task.home->current()) Tree::PutBack(Tree::RootOf(*task.home));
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
    if (&task == task.home->current()) {
      task.destination = cpu;
      task.home->Reschedule();
      return;
    }
    Tree::Leave(task);
    tree_.Join(task, system_.queue(cpu));
    Tree::TestPreemption(task);
  }

  bool IsBuddy(const Task& task) const override { return Tree::QueueOf(task).IsBuddy(task); }

  // A delayed task is blocked as far as the core knows, so no dequeue comes when it goes away.
  static void EndDelay(T& task) {
    if (!task.delayed) return;
    Tree::Leave(task);
    task.delayed = false;
  }

  static void Retire(T& task) {
    EndDelay(task);
    if (task.queue != nullptr) task.queue->Disown(task);
  }

  typename Queue::Tunables tunables_{*this};
  System system_{*this, Queue::kDialect};
  std::deque<RunQueue> run_queues_;
  std::deque<Queue> roots_;
  Tree tree_{tunables_};
  Balancer balancer_{system_, *this};
  Cpu last_refuge_ = kNoCpu;
};

}  // namespace plugsched::fair
