// Takes each event through the tree of cgroups on one CPU. A policy's Queue knows only its own
// members. This class calls it once for each level that an event concerns: a task's own queue
// first, and then the queues above it. scheduler.h lists the methods of a Queue.
//
// Between hooks, a cgroup's entity is a member exactly if its queue has members and is not
// throttled, except that it may be delayed after its queue has emptied. The running entities form
// one chain from the root down. If a task has just left, the chain ends early until the pick.
#pragma once

#include <map>

#include "plugsched/sdk.h"
#include "schedulers/fair/branch.h"
#include "schedulers/fair/run_queue.h"

namespace plugsched::fair {

template <class Queue>
class Hierarchy {
 public:
  using T = typename Queue::TaskType;
  using Tunables = typename Queue::Tunables;

  // Everything that one cgroup has on one CPU.
  struct Node {
    Node(fair::Cgroup& cgroup, Queue& holder, const Tunables& tunables)
        : queue(holder.system(), holder.run_queue(), &branch, tunables),
          branch(cgroup, queue, entity, holder) {}

    Queue queue;
    T entity;
    Branch branch;
  };

  struct Cgroup : fair::Cgroup {
    Cgroup* parent = nullptr;
    std::map<Cpu, Node> nodes;  // only for the CPUs to which a task beneath it has come
  };

  explicit Hierarchy(const Tunables& tunables) : tunables_(tunables) {}

  static Queue& RootOf(const RunQueue& cpu) { return static_cast<Queue&>(cpu.root()); }
  static Queue& QueueOf(const Entity& entity) { return static_cast<Queue&>(*entity.queue); }

  // The queue of the task's cgroup on a CPU.
  Queue& QueueFor(const Task& task, RunQueue& cpu) const {
    Cgroup& cgroup = *static_cast<Cgroup*>(task.raw().cgroup->storage);
    return cgroup.is_root() ? RootOf(cpu) : NodeOf(cgroup, cpu).queue;
  }

  // ---- Joining ----

  // Queues a task that is new, has woken, or has left another queue.
  void Join(T& task, RunQueue& cpu) const {
    const auto* previous = static_cast<const Queue*>(task.queue);
    if (task.home != &cpu) [[unlikely]]
      Rehome(task, cpu);
    Queue& queue = QueueOf(task);
    const Standing standing = task.standing;
    if (standing == Standing::kAsleep || standing == Standing::kMember) [[likely]] {
      queue.Wake(task, *previous);
    } else {
      JoinAwake(queue, task);
    }
    if (queue.branch() == nullptr) [[likely]]
      return;
    // A delayed task has been a member all along, so nothing changes above it.
    if (standing != Standing::kMember) JoinUpwards(queue.branch());
    if (task.runnable()) queue.system().TaskQueued(task, cpu.cpu());
  }

  static void TestPreemption(T& task) {
    const RunQueue& cpu = *task.home;
    const Branch* branch = task.queue->branch();
    if ((branch != nullptr && branch->IsThrottledHereOrAbove()) || !cpu.IsContestedBy(task)) return;
    Challenge(task);
  }

  // ---- Running ----

  static void Tick(T& running) {
    Queue& queue = QueueOf(running);
    queue.Tick();
    if (queue.branch() != nullptr) [[unlikely]]
      TickUpwards(queue.branch());
  }

  static T* Pick(const RunQueue& cpu) {
    Queue& root = RootOf(cpu);
    T* chosen = root.Choose();
    if (chosen == nullptr) return nullptr;
    if (chosen->is_cgroup() || chosen->delayed) [[unlikely]]
      return PickFurther(root, chosen);
    if (chosen != root.running()) Replace(root, *chosen);
    return chosen;
  }

  // Puts back whatever runs in this queue and beneath it.
  static void PutBack(Queue& top) {
    for (Queue* queue = &top; queue != nullptr && queue->running() != nullptr;) {
      const T& entity = *queue->running();
      queue->PutBack();
      queue = entity.is_cgroup() ? &QueueBeneath(entity) : nullptr;
    }
  }

  // ---- Leaving and changing ----

  static void Block(T& task) {
    Queue& queue = QueueOf(task);
    queue.Block(task);
    if (queue.branch() != nullptr && !task.member()) LeaveUpwards(queue.branch(), Cause::kSleep);
  }

  [[gnu::noinline]] static void Leave(T& task, bool exits = false) {
    Queue& queue = QueueOf(task);
    queue.Leave(task);
    if (queue.branch() != nullptr)
      LeaveUpwards(queue.branch(), exits ? Cause::kSleep : Cause::kMove);
  }

  // A member has a new nice, policy or attribute.
  static void Change(T& task, const ps_change_event& event) {
    Queue& queue = QueueOf(task);
    const bool was_running = &task == queue.running();
    queue.LeaveToChange(task, event);
    LeaveUpwards(queue.branch(), Cause::kMove);
    if (was_running) PutBack(RootOf(*task.home));
    queue.Change(task);
    queue.ReturnChanged(task, event);
    JoinUpwards(queue.branch());
    if (was_running) RunPath(task);
  }

  // Takes a task that has a queue to the queue of its new cgroup on the same CPU.
  void ChangeCgroup(T& task) const {
    RunQueue& cpu = *task.home;
    const Queue& previous = QueueOf(task);
    const bool was_member = task.member();
    const bool was_running = &task == cpu.current();
    if (was_member) Leave(task);
    if (was_running) PutBack(RootOf(cpu));
    Rehome(task, cpu);
    if (was_member) {
      Join(task, cpu);
    } else {
      QueueOf(task).TakeOverSleeper(task, previous);
    }
    if (was_running) RunPath(task);
    // There is no wake-up test, but a task that has escaped a throttle must not wait on an idle
    // CPU.
    if (was_running || (was_member && cpu.current() == nullptr)) cpu.Reschedule();
  }

  // ---- Cgroups ----

  static void Reconfigure(Cgroup& cgroup) {
    for (auto& [cpu, node] : cgroup.nodes) {
      node.branch.SetIdle(cgroup.idle());
      for (Branch* branch = &node.branch; branch != nullptr; branch = branch->parent())
        Refresh(*branch);
    }
  }

  static void Throttle(Node& node) {
    PutBack(node.queue);
    node.branch.SetThrottled(true);
    Remove(node, Cause::kThrottle);
  }

  // There is no wake-up test, so the tasks wait for the next pick unless the CPU is idle.
  static void Unthrottle(Node& node) {
    node.branch.SetThrottled(false);
    if (node.queue.members() == 0) return;
    JoinUpwards(&node.branch);
    const RunQueue& cpu = node.queue.run_queue();
    if (cpu.current() == nullptr && cpu.members() > 0) cpu.Reschedule();
  }

  // The cgroup has no tasks and no children, but its entities may still be delayed.
  static void Release(Cgroup& cgroup) {
    for (auto& [cpu, node] : cgroup.nodes) {
      Remove(node, Cause::kMove);
      node.branch.Detach();
    }
  }

 private:
  // Why a queue has lost a member.
  enum class Cause : uint8_t {
    kSleep,    // a task has blocked or exited, and its cgroup may go on in its place
    kMove,     // a task has migrated or is being changed
    kThrottle  // a cgroup has been throttled, and no entity may be delayed
  };

  static T& EntityOf(const Branch& branch) { return static_cast<T&>(branch.entity()); }
  static Queue& QueueBeneath(const Entity& cgroup) {
    return static_cast<Queue&>(cgroup.branch->queue());
  }

  [[gnu::noinline]] Node& NodeOf(Cgroup& cgroup, RunQueue& cpu) const {
    const auto found = cgroup.nodes.find(cpu.cpu());
    if (found != cgroup.nodes.end()) return found->second;
    Queue& holder = cgroup.parent->is_root() ? RootOf(cpu) : NodeOf(*cgroup.parent, cpu).queue;
    return cgroup.nodes.try_emplace(cpu.cpu(), cgroup, holder, tunables_).first->second;
  }

  [[gnu::noinline]] void Rehome(T& task, RunQueue& cpu) const { QueueFor(task, cpu).Adopt(task); }

  [[gnu::noinline, gnu::flatten]] static void JoinAwake(Queue& queue, T& task) {
    task.standing == Standing::kNew ? queue.Start(task) : queue.Arrive(task);
  }

  // Gives a cgroup's entity the part of the cgroup's shares that its CPU's load now earns.
  static void Refresh(Branch& branch) {
    if (const auto weight = branch.DueWeight())
      QueueOf(branch.entity()).Reweigh(EntityOf(branch), *weight);
  }

  // The queue of `branch` has gained a member. An entity joins as if it had woken.
  [[gnu::noinline]] static void JoinUpwards(Branch* branch) {
    for (; branch != nullptr && !branch->throttled(); branch = branch->parent()) {
      T& entity = EntityOf(*branch);
      Queue& holder = QueueOf(entity);
      if (entity.delayed) holder.Wake(entity, holder);
      Refresh(*branch);
      holder.InheritSlice(entity, QueueBeneath(entity));
      if (!entity.member()) holder.Wake(entity, holder);
    }
  }

  // The queue of `branch` has lost a member. An entity leaves as if it had blocked.
  [[gnu::noinline]] static void LeaveUpwards(Branch* branch, Cause cause) {
    bool marks_next = cause == Cause::kSleep;
    for (; branch != nullptr && !branch->throttled(); branch = branch->parent()) {
      T& entity = EntityOf(*branch);
      Queue& holder = QueueOf(entity);
      const bool emptied = branch->queue().members() == 0;
      if (emptied) cause == Cause::kThrottle ? holder.Evict(entity) : holder.Block(entity);
      if (marks_next && !emptied && !branch->IsThrottledHereOrAbove()) holder.MarkNext(entity);
      Refresh(*branch);
      if (!entity.member()) continue;
      marks_next = false;
      holder.InheritSlice(entity, entity.delayed ? holder : QueueBeneath(entity));
    }
  }

  static void Remove(Node& node, Cause cause) {
    if (!node.entity.member()) return;
    QueueOf(node.entity).Evict(node.entity);
    LeaveUpwards(node.branch.parent(), cause);
  }

  // The two tasks compete through their entities in the lowest queue that is above both, which is
  // the lowest queue on the waiting task's path that has a running member.
  [[gnu::noinline, gnu::flatten]] static void Challenge(T& task) {
    T* entity = &task;
    while (entity->queue->current() == nullptr) entity = Above(*entity);
    QueueOf(*entity).TestPreemption(task, *entity);
  }

  [[gnu::noinline]] static void TickUpwards(Branch* branch) {
    for (; branch != nullptr; branch = branch->parent()) {
      Queue& holder = QueueOf(branch->entity());
      holder.Charge();
      Refresh(*branch);
      holder.Tick();
    }
  }

  // Goes on with a pick for which the root queue has chosen a cgroup or a delayed entity. The
  // latter now really leaves, and the pick starts again.
  [[gnu::noinline]] static T* PickFurther(Queue& root, T* chosen) {
    while (chosen != nullptr && (chosen->is_cgroup() || chosen->delayed)) {
      if (chosen->delayed) {
        QueueOf(*chosen).Evict(*chosen);
        LeaveUpwards(chosen->queue->branch(), Cause::kSleep);
        chosen = root.Choose();
      } else {
        chosen = QueueBeneath(*chosen).Choose();
      }
    }
    if (chosen == nullptr || chosen == chosen->queue->current()) return chosen;
    // The old and the new path part in the lowest queue that has a running member.
    T* top = chosen;
    while (top->queue->current() == nullptr && Above(*top) != nullptr) top = Above(*top);
    if (top != top->queue->current()) Replace(QueueOf(*top), *top);
    RunPath(*chosen);
    return chosen;
  }

  static void Replace(Queue& queue, T& chosen) {
    if (const T* outgoing = queue.running()) {
      queue.ExplainSwitch(chosen);
      if (outgoing->is_cgroup()) [[unlikely]]
        PutBackBeneath(*outgoing);
    }
    queue.Run(chosen);
  }

  [[gnu::noinline]] static void PutBackBeneath(const T& cgroup) { PutBack(QueueBeneath(cgroup)); }

  // Switches in a task and the entities above it, up to the first that is running already.
  [[gnu::noinline]] static void RunPath(T& task) {
    for (T* entity = &task; entity != nullptr && entity != entity->queue->current();
         entity = Above(*entity)) {
      QueueOf(*entity).Run(*entity);
    }
  }

  const Tunables& tunables_;
};

}  // namespace plugsched::fair
