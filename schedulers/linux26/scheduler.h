// The base class of the PlugSched schedulers. It owns the run queues, decides which CPU a task is
// on, and translates the ABI's events into the events of the Linux 2.6 kernel. Each scheduler
// supplies the On... hooks, which rank the tasks of one CPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "schedulers/linux26/balancer.h"
#include "schedulers/linux26/parked_tasks.h"
#include "schedulers/linux26/placement.h"
#include "schedulers/linux26/smt_priorities.h"

namespace plugsched::linux26 {

// Where a new task starts, in relation to the task that forked it.
enum class Birth : uint8_t {
  kProcessBesideParent,
  kThreadBesideParent,  // also a task with no parent, on the CPU where it was created
  kApart,               // on another CPU, or a process with a nice of its own
};

// T is the per-task state, derived from linux26::Task.
template <class T>
class Scheduler : public sdk::Scheduler<T>, private Owner {
 public:
  explicit Scheduler(const ps_services& services) : sdk::Scheduler<T>(services) {}

  void TaskCreated(T& task, T* parent) override {
    // What is kept here for a task in another class is out of date, so nothing is inherited.
    if (parent != nullptr && parent->state() == PS_TASK_AWAY) parent = nullptr;
    task.linux_nice = LinuxNiceOf(task);
    task.home = Permitted(task, parent != nullptr ? parent->home : task.cpu());
    if (parent != nullptr) {
      task.parent_id = parent->id();
      task.last_ran_ns = parent->last_ran_ns;
    }
    OnFork(task, parent);
  }

  void Enqueue(T& task, const ps_enqueue_event& event) override {
    switch (event.reason) {
      case PS_ENQUEUE_NEW: Launch(task, this->TaskOf(event.waker)); break;
      case PS_ENQUEUE_WOKEN: Wake(task, event); break;
      case PS_ENQUEUE_DISPLACED:
        Stop(task);
        MoveIfRequired(task);
        break;
      default: Join(task);
    }
  }

  void Dequeue(T& task, const ps_dequeue_event& event) override {
    if (event.was_running != 0) Stop(task);
    if (event.reason == PS_DEQUEUE_LEFT) [[unlikely]]
      NoteIfParked(task);
    if (task.queued()) Remove(task);
    MoveIfRequired(task);
  }

  void TaskReleased(T& task) override {
    if (task.parked()) parked_.Remove(task);
  }

  void Tick(Cpu cpu, T* current) override {
    // Counting can reveal a shared core, but only to the CPUs whose ticks are still to come.
    balancer_.RouseForTick(cpu, /*needed_from=*/0);
    if (CountRealtimeTasks(cpu)) balancer_.RouseForTick(cpu, /*needed_from=*/cpu);
    if (smt_.enabled()) smt_.Retry(cpu);
    OnTick(cpu, current);
  }

  T* Pick(Cpu cpu, T* current, uint32_t reason) override {
    if (current != nullptr) {
      if (reason == PS_PICK_YIELD) OnYield(*current);
      Stop(*current);
      MoveIfRequired(*current);
    }
    balancer_.PushIfAsked(cpu);

    // This test precedes ChooseNext, so a CPU that holds back does not swap its sets, and a task
    // that ChooseNext pulls is never held back.
    if (smt_.enabled() && smt_.HoldsBack(cpu)) return nullptr;
    T* next = ChooseNext(cpu);
    // Siblings that are holding back also try again when this CPU stops a task or goes idle.
    if (smt_.enabled() && (current != nullptr || next == nullptr)) smt_.RetrySiblings(cpu);
    if (next == nullptr) return nullptr;
    OnDispatch(*next, /*switched=*/next != current);
    return next;
  }

  void TaskChanged(T& task, const ps_change_event& event) override {
    if (event.change == PS_CHANGE_NICE) Renice(task);
    if (event.change == PS_CHANGE_AFFINITY && !task.running()) MoveIfRequired(task);
  }

  void TaskExec(T& task) override {
    if (!task.queued()) return;
    const Cpu destination = placement_.AtExec(task);
    if (destination == task.home) return;
    task.exec_destination = destination;
    task.running() ? this->Reschedule(task.home, PS_PICK_HARD) : MoveIfRequired(task);
  }

  void CpuTaken(Cpu cpu) override {
    CountRealtimeTasks(cpu);
    balancer_.PushIfAsked(cpu);
    if (smt_.enabled()) smt_.RealtimeTaskStarted(cpu);
  }

  void CpuReturned(Cpu cpu) override { CountRealtimeTasks(cpu); }

  int Priority(const T& task) const override { return task.priority; }

  std::string Dump() const override {
    std::string text;
    for (Cpu cpu = 0; cpu < this->cpu_count(); ++cpu) {
      if (!queues_[cpu].empty()) text += sdk::Text("CPU ", cpu, ":", queues_[cpu].Describe(), "\n");
    }
    return text.empty() ? "every run queue is empty\n" : text;
  }

 protected:
  // ---- The policy. Each hook finds the task's `home` already chosen. ----

  // Sets up a new task of any class, with its priority. `parent` may be null, or in any state.
  virtual void OnFork(T& child, T* parent) = 0;

  // Queues a new task. `parent` is given for Birth::kProcessBesideParent.
  virtual void OnLaunch(T& child, Birth birth, T* parent) {
    if (birth == Birth::kProcessBesideParent) {
      AddAheadOfParent(child, *parent);
      return;
    }
    Add(child, Set::kActive);
    if (birth == Birth::kApart) TestPreemption(child);
  }

  // These rank a task that is about to be queued: after a sleep, after exec or a change of affinity
  // has moved it, and on its return from another class. A task that returns from a throttle gets
  // OnJoin too, while it is still parked(), but then has its old priority back.
  virtual Set OnWake(T& task, const ps_enqueue_event& event) = 0;
  virtual Set OnForcedMove(T& task) = 0;
  virtual void OnJoin(T& task) = 0;

  // Calls Balance where the original did. A CPU with no running task may miss its ticks.
  virtual void OnTick(Cpu cpu, T* current) = 0;

  // A reschedule, in order. OnStop comes even if the task is chosen again, and for one that blocks.
  virtual void OnYield(T& task) = 0;
  virtual void OnStop(T& task) = 0;
  virtual T* ChooseNext(Cpu cpu) { return FindWork(cpu) ? Head(cpu) : nullptr; }
  virtual void OnDispatch(T& task, bool switched) = 0;

  // Returns the priority for the task's new nice.
  virtual int OnRenice(T& task) = 0;

  // The task has a better priority than the one that is running on its CPU.
  virtual void OnOutranking(T& task) { this->Reschedule(task.home); }

  // Notices: a CPU's count of tasks has changed, or a task that is in no queue is changing its
  // home.
  virtual void OnAdded(T& /*task*/) {}
  virtual void OnRemoved(T& /*task*/) {}
  virtual void OnRealtimeCountChanged(Cpu /*cpu*/) {}
  virtual void OnRehoming(T& /*task*/, Cpu /*destination*/) {}

  // ---- What a policy works with ----

  RunQueue& QueueOf(Cpu cpu) { return queues_[cpu]; }
  Set SetOf(const T& task) const { return queues_[task.home].SetOf(task); }
  T* Head(Cpu cpu) const { return static_cast<T*>(queues_[cpu].lists(Set::kActive).First()); }

  // The running task and real-time tasks included.
  int TasksOn(Cpu cpu) const { return loads_.TasksOn(cpu); }

  int64_t TicksIn(int64_t milliseconds) const {
    return sdk::MillisecondsToTicks(milliseconds, this->hz());
  }
  int64_t NanosecondsIn(int64_t tick_count) const {
    return sdk::TimeOfTick(tick_count, this->hz());
  }

  // Queues the task at the tail of its priority's list. It preempts nobody.
  void Add(T& task, Set set) {
    queues_[task.home].PushBack(task, set);
    Count(task);
  }

  // A new process runs first, in the hope that it will call exec before any page is copied.
  void AddAheadOfParent(T& child, T& parent) {
    queues_[child.home].InsertBefore(parent, child);
    Count(child);
    this->Reschedule(child.home);
    this->Explain(child, "a new process runs ahead of its parent, at PR ", child.priority);
  }

  void Remove(T& task) {
    queues_[task.home].Remove(task);
    loads_.Remove(task);
    OnRemoved(task);
  }

  // Moves a queued task to the tail of its priority's list.
  void Requeue(T& task, Set set) { queues_[task.home].MoveToBack(task, set); }

  // Changes the priority of a task in any state, as a renice does.
  void Rerank(T& task, int priority) {
    const int old_priority = std::exchange(task.priority, priority);
    if (!task.queued()) return;
    Requeue(task, SetOf(task));
    if (priority < old_priority || (priority > old_priority && task.running())) {
      this->Reschedule(task.home);
    }
  }

  void TestPreemption(T& task) {
    const T* running = this->CurrentOn(task.home);
    if (running == nullptr) return;
    if (task.priority < running->priority) {
      OnOutranking(task);
    } else {
      this->Explain(task, "waits on CPU ", task.home, ": PR ", task.priority, " does not beat ",
                    running->name(), " at PR ", running->priority);
    }
  }

  void Balance(Cpu cpu) { balancer_.BalancePeriodically(cpu); }

  // Whether the CPU has a task, after trying to pull some if it had none.
  bool FindWork(Cpu cpu) {
    if (!queues_[cpu].empty()) return true;
    searching_cpu_ = cpu;
    balancer_.BalanceNewlyIdle(cpu);
    searching_cpu_ = kNoCpu;
    return !queues_[cpu].empty();
  }

 private:
  static int LinuxNiceOf(const T& task) { return std::min(task.raw().nice, kWeakestNice); }

  static Cpu Permitted(const T& task, Cpu wanted) {
    return task.MayRunOn(wanted) ? wanted : task.allowed().First();
  }

  [[gnu::noinline]] void Launch(T& child, T* waker) {
    // A task that arrives asleep is first made runnable by a waker, who need not be its parent.
    T* parent = waker != nullptr && waker->id() == child.parent_id ? waker : nullptr;
    const Cpu origin = parent != nullptr ? parent->home : child.home;
    Rehome(child, placement_.AtFork(child));

    Birth birth = child.home == origin ? Birth::kThreadBesideParent : Birth::kApart;
    if (child.home == origin && parent != nullptr && child.kind() == PS_KIND_PROCESS) {
      const bool alike = parent->queued() && parent->nice() == child.nice();
      birth = alike ? Birth::kProcessBesideParent : Birth::kApart;
    }
    OnLaunch(child, birth, parent);
    this->Explain(child, "new at PR ", child.priority, " on CPU ", child.home);
  }

  // In a synchronous wake-up, the kernel knows that the waker is about to leave its CPU. It knows
  // that of an unfinished read or write and of a process's exit, but cannot foresee the next call.
  static bool IsSynchronous(const ps_enqueue_event& event) {
    if (event.waker_next == PS_WAKER_BLOCKS_NOW) return true;
    return event.waker_next == PS_WAKER_EXITS && event.waker != nullptr &&
           event.waker->kind != PS_KIND_THREAD;
  }

  void Wake(T& task, const ps_enqueue_event& event) {
    const bool synchronous = IsSynchronous(event);
    Rehome(task, placement_.AtWakeUp(task, event.cpu, synchronous));
    Add(task, OnWake(task, event));
    if (synchronous && task.home == event.cpu) {
      this->Explain(task, "does not preempt on CPU ", task.home, ": its waker is about to ",
                    event.waker_next == PS_WAKER_EXITS ? "exit" : "sleep");
    } else {
      TestPreemption(task);
    }
  }

  [[gnu::noinline]] void NoteIfParked(T& task) {
    const ps_cgroup* cgroup = task.ThrottledCgroup();
    if (cgroup != nullptr && task.queued()) parked_.Add(task, cgroup->id, queues_[task.home]);
  }

  [[gnu::noinline]] void Join(T& task) {
    Rehome(task, Permitted(task, task.cpu()));
    const int priority = task.priority;
    OnJoin(task);
    if (task.parked()) task.priority = priority;
    Add(task, task.parked() ? parked_.Remove(task) : Set::kActive);
    TestPreemption(task);
  }

  void Stop(T& task) {
    OnStop(task);
    task.last_ran_ns = this->now_ns();
  }

  void Renice(T& task) {
    const int old_nice = std::exchange(task.linux_nice, LinuxNiceOf(task));
    if (task.nice() == old_nice) return;
    if (task.queued()) loads_.Reweigh(task, old_nice);
    Rerank(task, OnRenice(task));
    this->Explain(task, "at PR ", task.priority, " after a change to nice ", task.nice());
  }

  // Carries out the move that exec chose or that affinity demands, once the task is off its CPU.
  void MoveIfRequired(T& task) {
    if (task.exec_destination != kNoCpu || !task.MayRunOn(task.home)) ForceMove(task);
  }

  [[gnu::noinline]] void ForceMove(T& task) {
    const Cpu chosen = std::exchange(task.exec_destination, kNoCpu);
    const bool for_exec = chosen != kNoCpu && task.MayRunOn(chosen);
    const Cpu destination = for_exec ? chosen : Permitted(task, task.home);
    if (destination == task.home) return;
    if (!task.queued()) {
      Rehome(task, destination);
      return;
    }
    this->Explain(task, "moved from CPU ", task.home, " to CPU ", destination,
                  for_exec ? " at exec" : " by its affinity");
    Remove(task);
    Rehome(task, destination);
    Add(task, OnForcedMove(task));
    TestPreemption(task);
  }

  void Migrate(Task& moving, Cpu destination) final {
    T& task = static_cast<T&>(moving);
    const Set set = SetOf(task);
    Remove(task);
    Rehome(task, destination);
    Add(task, set);
    if (destination != searching_cpu_) TestPreemption(task);
  }

  const Task* RunningOn(Cpu cpu) const final { return this->CurrentOn(cpu); }

  void Rehome(T& task, Cpu destination) {
    if (destination == task.home) return;
    OnRehoming(task, destination);
    task.home = destination;
  }

  void Count(T& task) {
    const Cpu cpu = task.home;
    loads_.Add(task);
    balancer_.RouseForTask(cpu);
    OnAdded(task);
    if (this->CurrentOn(cpu) == nullptr && cpu != searching_cpu_) this->Reschedule(cpu);
    if (this->IsTaken(cpu)) this->Explain(task, "waits behind a real-time task on CPU ", cpu);
  }

  // Returns whether their number had changed.
  bool CountRealtimeTasks(Cpu cpu) {
    if (!loads_.CountRealtime(cpu)) return false;
    balancer_.RouseCore(cpu);
    OnRealtimeCountChanged(cpu);
    return true;
  }

  std::vector<RunQueue> queues_ = std::vector<RunQueue>(this->cpu_count());
  Domains domains_{*this};
  Loads loads_{*this, domains_};
  Placement placement_{domains_, loads_};
  Balancer balancer_{*this, domains_, loads_, queues_, *this};
  SmtPriorities smt_{*this, domains_, queues_, *this};
  ParkedTasks parked_;

  // The CPU that is pulling tasks in the middle of its pick, and so needs no other.
  Cpu searching_cpu_ = kNoCpu;
};

}  // namespace plugsched::linux26
