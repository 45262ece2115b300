// The rules of mutexes, semaphores, conditions, barriers and pipes: which task blocks, and which
// tasks are woken. The simulator (sim/sync.h) and the live player (live/player/sync_objects.h) both
// follow these rules, and differ only in how they block and wake a task.
//
// Waiters are served in order of arrival, except that a higher priority goes first. A mutex or a
// semaphore passes directly to the waiter that is woken, so no other task can take it in between.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "framework/model/request_flow.h"
#include "framework/model/wait_queue.h"
#include "framework/model/waits.h"

namespace plugsched {

// What SyncRules keeps about each task. `Task` is the type that derives from this struct.
template <class Task>
struct SyncTask : WaitQueueLink, Pace {
  // Call this when the task is killed. Any mutex that the task holds stays held.
  void LeaveWaitQueue() {
    if (WaitQueue<Task>::IsQueued(*this)) wait_queue->Remove(static_cast<Task&>(*this));
  }
  void NoteNewPriority(int priority) {
    if (WaitQueue<Task>::IsQueued(*this))
      wait_queue->SetPriority(static_cast<Task&>(*this), priority);
  }

  TaskId id = TaskId::kNone;
  const Step* step = nullptr;  // the step that the task began last
  bool retry = false;          // the task blocked in `step`, and must execute it again once woken
  int64_t items_left = 0;      // still to be read or written by `step`
  Time deadline = kNever;      // when the current wait times out
  bool timed_out = false;
  int awaited_mutex = kNoObject;
  WaitQueue<Task>* wait_queue = nullptr;  // the queue that the task joined last
  Random random;
  int ordinal = 0;  // among the tasks of its kind
  Step resolved;    // `step` points to this copy once its index has chosen an object

 private:
  friend Task;
  SyncTask(const TaskSpec& spec, Random stream) : Pace{Cursor(spec)}, random(stream) {}
};

// The state of a workload's synchronisation objects. `Derived` derives from this class, and defines
// three functions that must return without waiting:
//
//   void Block(Task& task, ps_sleep_kind kind, bool uninterruptible);
//   void Wake(Task& sleeper, const Task& waker, ps_waker_next next);
//   void WakeByInterrupt(Task& sleeper);
//
// The calls are bound at compile time because they are on the simulator's hot path.
template <class Derived, class Task>
class SyncRules {
 public:
  // Executes `task.step`, which must be a step on one of these objects. Flattening saves 3% of a
  // simulation that does little else.
  [[gnu::flatten]] void Execute(Task& task) {
    const Step& step = ResolvedStep(task);
    switch (step.action) {
      case Action::kLock: Lock(task, step.object); break;
      case Action::kUnlock: Unlock(task, step.object); break;
      case Action::kPost: Post(task, step.object); break;
      case Action::kTake:
        if (!TryTake(task))
          BlockIn(semaphores_[step.object].waiters, task, PS_SLEEP_LOCK, step.number == 1);
        break;
      case Action::kWait:
        if (step.second_object != kNoObject) Unlock(task, step.second_object);
        BlockIn(conditions_[step.object], task, PS_SLEEP_LOCK);
        break;
      case Action::kSignal:
      case Action::kBroadcast: Signal(task, step.object, step.action == Action::kBroadcast); break;
      case Action::kBarrier: Arrive(task, step.object); break;
      case Action::kWrite:
      case Action::kRead: Transfer(task, step.object, step.action == Action::kWrite); break;
      case Action::kBeginRequest: requests_->Begin(HolderFor(task), step.object); break;
      case Action::kEndRequest: requests_->End(HolderFor(task), step.object); break;
      default: break;
    }
  }

  // Executes `task.step`, which must be a take, unless the task would have to wait.
  bool TryTake(Task& task) {
    const Step& step = ResolvedStep(task);
    if (semaphores_[step.object].count == 0) return false;
    --semaphores_[step.object].count;
    if (requests_ != nullptr) requests_->Receive(HolderFor(task), step, 1, false);
    return true;
  }

  // Whether `task.step`, which must be a step that can have a timeout, would block.
  bool MustWait(Task& task) const {
    const Step& step = ResolvedStep(task);
    return WouldBlock(step, step.object);
  }

  // Ends the wait of a task whose timeout has expired, unless another task has ended it first. As
  // in pthread_cond_timedwait, a task that released a mutex must get it back.
  void TimeOut(Task& task) {
    if (!Waiters::IsQueued(task) || task.awaited_mutex != kNoObject) return;
    task.LeaveWaitQueue();
    task.timed_out = task.retry = true;
    const int mutex = task.step->action == Action::kWait ? task.step->second_object : kNoObject;
    if (mutex == kNoObject || TryLock(task, mutex)) {
      derived().WakeByInterrupt(task);
    } else {
      AwaitMutex(task, mutex);
    }
  }

  // Puts a request from outside the machine into a pipe.
  void Deliver(int request, int pipe, Time due) {
    requests_->Arrive(request, pipe, due);
    ++pipes_[pipe].items;
    if (Task* reader = pipes_[pipe].readers.PopFront()) derived().WakeByInterrupt(*reader);
  }

  // Whether a task is blocked on a pipe in which requests arrive.
  bool AwaitsArrival() const {
    return std::ranges::any_of(workload_.arrivals, [&](const Arrivals& arrivals) {
      const int count = arrivals.index == kNoObject ? 1 : workload_.indexes[arrivals.index].count;
      return std::ranges::any_of(std::span(pipes_).subspan(arrivals.pipe, count),
                                 [](const PipeState& pipe) { return !pipe.readers.empty(); });
    });
  }

  // The host calls these two, so that requests can follow forks and exits.
  void NoteFork(const Task& parent, const Task& child) {
    if (requests_ != nullptr) requests_->Fork(HolderFor(parent), HolderFor(child));
  }
  void NoteExit(const Task& task) {
    if (requests_ != nullptr) requests_->Exit(HolderFor(task));
  }

  int64_t ItemsIn(int pipe) const { return pipes_[pipe].items; }
  int64_t CountOf(int semaphore) const { return semaphores_[semaphore].count; }

  TaskId HolderOf(int mutex) const { return mutexes_[mutex].holder; }

 protected:
  const Workload& workload() const { return workload_; }

  // `Derived` may replace these four. When the first two are called, the task is among the mutex's
  // waiters.
  void OnMutexAwaited(Task& /*task*/, int /*mutex*/) {}
  void OnMutexPassed(Task& /*new_holder*/, int /*mutex*/) {}
  void OnUnlockWithoutHolding(const Task& /*task*/, int /*mutex*/) {}
  int PriorityOf(const Task& /*task*/) const { return 0; }  // never negative

 private:
  friend Derived;
  using Waiters = WaitQueue<Task>;

  // `requests` must be given if the workload has any, and is otherwise null.
  SyncRules(const Workload& workload, RequestFlow* requests)
      : workload_(workload),
        requests_(requests),
        mutexes_(workload.mutexes.size()),
        conditions_(workload.conditions.size()),
        barriers_(workload.barriers.size()),
        pipes_(workload.pipes.size()) {
    for (const Semaphore& spec : workload.semaphores) semaphores_.push_back({spec.initial});
  }

  struct MutexState {
    TaskId holder = TaskId::kNone;
    Waiters waiters;
  };
  struct SemaphoreState {
    int64_t count = 0;
    Waiters waiters;
  };
  struct PipeState {
    int64_t items = 0;
    Waiters readers;
    Waiters writers;
  };

  Derived& derived() { return static_cast<Derived&>(*this); }

  RequestFlow::Holder HolderFor(const Task& task) const {
    return {task.id, static_cast<int>(&task.cursor.spec() - workload_.tasks.data()),
            task.cursor.Following()};
  }

  // A step that is retried keeps the object that it chose.
  const Step& ResolvedStep(Task& task) const {
    if (task.step->index != kNoObject && task.step != &task.resolved) [[unlikely]] {
      task.resolved = *task.step;
      task.resolved.object = workload_.indexes[task.step->index].Choose(
          task.ordinal, task.cursor.innermost_passes(), task.random);
      task.step = &task.resolved;
    }
    return *task.step;
  }

  void Enqueue(Waiters& waiters, Task& task) {
    task.wait_queue = &waiters;
    waiters.Add(task, derived().PriorityOf(task));
  }

  void BlockIn(Waiters& waiters, Task& task, ps_sleep_kind kind, bool uninterruptible = false) {
    Enqueue(waiters, task);
    derived().Block(task, kind, uninterruptible);
  }

  // Gives `task` the mutex if it is free. Returns whether it was.
  bool TryLock(const Task& task, int mutex) {
    if (HolderOf(mutex) != TaskId::kNone) return false;
    mutexes_[mutex].holder = task.id;
    return true;
  }

  void Lock(Task& task, int mutex) {
    if (TryLock(task, mutex)) return;
    derived().Block(task, PS_SLEEP_LOCK, workload_.mutexes[mutex].kernel);
    AwaitMutex(task, mutex);
  }

  // Queues a task that is already blocked for a mutex that is held.
  void AwaitMutex(Task& task, int mutex) {
    Enqueue(mutexes_[mutex].waiters, task);
    task.awaited_mutex = mutex;
    derived().OnMutexAwaited(task, mutex);
  }

  void Unlock(const Task& task, int mutex) {
    MutexState& state = mutexes_[mutex];
    if (state.holder != task.id) {
      derived().OnUnlockWithoutHolding(task, mutex);
      return;
    }
    Task* next = state.waiters.front();
    state.holder = TaskId::kNone;
    if (next == nullptr) return;
    // A waiter may have inherited a higher priority since it arrived, through a mutex it holds.
    if (workload_.mutexes[mutex].inherit) next = state.waiters.MostUrgent();
    state.holder = next->id;
    derived().OnMutexPassed(*next, mutex);
    state.waiters.Remove(*next);
    next->awaited_mutex = kNoObject;
    derived().Wake(*next, task, PS_WAKER_CONTINUES);
  }

  void Post(const Task& task, int semaphore) {
    if (requests_ != nullptr) requests_->Send(HolderFor(task), *task.step, 0, 1);
    if (Task* waiter = semaphores_[semaphore].waiters.PopFront()) {
      if (requests_ != nullptr) requests_->Receive(HolderFor(*waiter), *waiter->step, 1, false);
      derived().Wake(*waiter, task, PS_WAKER_CONTINUES);
    } else {
      ++semaphores_[semaphore].count;
    }
  }

  // A waiter whose mutex is held moves to that mutex's queue without waking in between.
  void Signal(const Task& task, int condition, bool all) {
    while (Task* waiter = conditions_[condition].PopFront()) {
      const int mutex = waiter->step->second_object;
      if (mutex == kNoObject || TryLock(*waiter, mutex)) {
        derived().Wake(*waiter, task, PS_WAKER_CONTINUES);
      } else {
        AwaitMutex(*waiter, mutex);
      }
      if (!all) break;
    }
  }

  void Arrive(Task& task, int barrier) {
    Waiters& waiters = barriers_[barrier];
    if (waiters.size() + 1 < workload_.barriers[barrier].parties) {
      BlockIn(waiters, task, PS_SLEEP_LOCK);
      return;
    }
    while (Task* waiter = waiters.PopFront()) derived().Wake(*waiter, task, PS_WAKER_CONTINUES);
  }

  // Moves as many items as the pipe allows. If any are left, the task blocks and must retry.
  void Transfer(Task& task, int pipe, bool writing) {
    PipeState& state = pipes_[pipe];
    const Pipe& spec = workload_.pipes[pipe];
    if (!task.retry) task.items_left = task.step->number;
    const int64_t available = writing ? spec.capacity - state.items : state.items;
    const int64_t moved = std::min(task.items_left, available);
    if (requests_ != nullptr && moved > 0) MoveRequests(task, moved, writing);
    state.items += writing ? moved : -moved;
    task.items_left -= moved;
    task.retry = task.items_left > 0;

    Waiters& own_side = writing ? state.writers : state.readers;
    Waiters& other_side = writing ? state.readers : state.writers;
    if (moved > 0 && !other_side.empty()) {
      derived().Wake(*other_side.PopFront(), task, WhatFollowsTransfer(task));
    }
    if (moved < available && !own_side.empty())
      derived().Wake(*own_side.PopFront(), task, PS_WAKER_CONTINUES);
    if (task.retry) BlockIn(own_side, task, spec.socket ? PS_SLEEP_SOCKET : PS_SLEEP_PIPE);
  }

  [[gnu::noinline]] void MoveRequests(const Task& task, int64_t items, bool writing) {
    const Step& step = *task.step;
    writing ? requests_->Send(HolderFor(task), step, step.number - task.items_left, items)
            : requests_->Receive(HolderFor(task), step, items, task.retry);
  }

  ps_waker_next WhatFollowsTransfer(const Task& task) const {
    if (task.retry) return PS_WAKER_BLOCKS_NOW;
    return WillBlockNext(task) ? PS_WAKER_BLOCKS_SOON : PS_WAKER_CONTINUES;
  }

  bool WillBlockNext(const Task& task) const {
    const Step* next = task.cursor.Peek();
    if (next == nullptr || MarksRequest(*next) || next->index != kNoObject)
      return WillBlockFurtherOn(task);
    return WouldBlock(*next, next->object);
  }

  // Measuring requests must not change the schedule, so this looks past `begin` and `end`.
  [[gnu::noinline]] bool WillBlockFurtherOn(const Task& task) const {
    constexpr int kMaxStepsAhead = 64;
    Cursor ahead = task.cursor;
    const Step* next = ahead.Next();
    for (int steps = 0; next != nullptr && MarksRequest(*next) && steps < kMaxStepsAhead; ++steps)
      next = ahead.Next();
    if (next == nullptr) return true;
    if (next->index == kNoObject) return WouldBlock(*next, next->object);
    Random random = task.random;
    return WouldBlock(*next, workload_.indexes[next->index].Choose(
                                 task.ordinal, ahead.innermost_passes(), random));
  }

  bool WouldBlock(const Step& step, int object) const {
    switch (step.action) {
      case Action::kSleep:
      case Action::kDisk:
      case Action::kNet:
      case Action::kWait: return true;
      case Action::kTake: return semaphores_[object].count == 0;
      case Action::kRead: return pipes_[object].items < step.number;
      case Action::kWrite:
        return pipes_[object].items + step.number > workload_.pipes[object].capacity;
      default: return false;
    }
  }

  const Workload& workload_;
  RequestFlow* requests_;
  std::vector<MutexState> mutexes_;
  std::vector<SemaphoreState> semaphores_;
  std::vector<Waiters> conditions_;
  std::vector<Waiters> barriers_;
  std::vector<PipeState> pipes_;
};

}  // namespace plugsched
