// The base class of a plugin. Each virtual function is the hook of the same name in ps_plugin; one
// that is not overridden is left out of the table, with the effect that is described there.
// Overrides must be public. An exception that leaves one is reported as a fault of the plugin.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "plugsched/abi.h"
#include "plugsched/sdk/cgroup.h"
#include "plugsched/sdk/queue.h"
#include "plugsched/sdk/services.h"
#include "plugsched/sdk/task.h"

namespace plugsched::sdk {

// A plugin describes itself in a member `static constexpr About kAbout`. See ps_plugin.
struct About {
  const char* name = nullptr;
  const char* summary = nullptr;
  const char* fidelity = nullptr;
  // Each of these sets the ps_plugin_flag of the same name.
  bool has_idle_class = false;
  bool wakes_before_exit = false;
  bool realtime_stays = false;
  bool fair_server = false;
};

// T is the per-task state, derived from sdk::Task. G is the per-cgroup state, derived from
// sdk::Cgroup; a plugin that does not name one gets no notice of cgroups.
template <class T, class G = NoCgroups>
class Scheduler : public Services {
 public:
  using TaskType = T;
  using CgroupType = G;

  explicit Scheduler(const ps_services& services) : Services(services) {}
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  virtual ~Scheduler() {
    while (T* task = tasks_.front()) Forget(*task);
    while (G* cgroup = cgroups_.back()) Forget(*cgroup);
  }

  virtual const char* TunableChanged(const int64_t* /*changed*/) { return nullptr; }
  virtual const char* Start() { return nullptr; }

  virtual T* Pick(Cpu cpu, T* current, uint32_t reason) = 0;

  virtual void Enqueue(T& task, const ps_enqueue_event& event) = 0;
  virtual void Dequeue(T& task, const ps_dequeue_event& event) = 0;
  virtual void Tick(Cpu /*cpu*/, T* /*current*/) {}
  virtual void Timer(uint64_t /*key*/) {}
  virtual void TaskCreated(T& /*task*/, T* /*parent*/) {}
  virtual void TaskChanged(T& /*task*/, const ps_change_event& /*event*/) {}
  virtual void TaskExec(T& /*task*/) {}
  virtual void TaskExited(T& /*task*/, T* /*parent*/) {}
  virtual void TaskReaped(T& /*task*/, T* /*parent*/) {}
  virtual void TaskReleased(T& /*task*/) {}
  virtual void CpuTaken(Cpu /*cpu*/) {}
  virtual void CpuReturned(Cpu /*cpu*/) {}
  virtual void CgroupCreated(G& /*cgroup*/) {}
  virtual void CgroupChanged(G& /*cgroup*/) {}
  virtual void CgroupReleased(G& /*cgroup*/) {}
  virtual void CgroupThrottled(G& /*cgroup*/, Cpu /*cpu*/, bool /*throttled*/) {}

  virtual int Priority(const T& /*task*/) const { return 0; }
  virtual int UsageEstimate(const T& /*task*/) const { return -1; }
  virtual int64_t RoundRobinQuantum(const T& /*task*/) const { return 0; }
  virtual int LenderRank(const T& /*task*/) const { return 0; }
  virtual std::string Dump() const { return {}; }

  // The plugin's own state for a task that an event points to; nullptr for nullptr.
  static T* TaskOf(const ps_task* task) {
    return task != nullptr ? static_cast<T*>(task->storage) : nullptr;
  }

  // The plugin's running task on a CPU, or nullptr.
  T* CurrentOn(Cpu cpu) const { return TaskOf(cpu_info(cpu).current); }

  // Every task from its creation to its release, in any state, newest first.
  const Queue<T, EveryTask>& tasks() const { return tasks_; }

  // These are for a plugin that names G. The root's parent is nullptr.
  static G& CgroupOf(const ps_cgroup* cgroup) {
    static_assert(!std::is_same_v<G, NoCgroups>, "derive from sdk::Scheduler<Task, sdk::Cgroup>");
    return *static_cast<G*>(cgroup->storage);
  }
  static G& CgroupOf(const Task& task) { return CgroupOf(task.raw().cgroup); }
  static G* ParentOf(const G& cgroup) {
    return cgroup.is_root() ? nullptr : &CgroupOf(cgroup.raw().parent);
  }

  // Every cgroup, starting with the root, and with parents before their children.
  const Queue<G, EveryCgroup>& cgroups() const { return cgroups_; }

 private:
  template <class>
  friend class Table;

  void Forget(T& task) noexcept {
    tasks_.Unlink(task);
    task.~T();
  }
  void Forget(G& cgroup) noexcept {
    cgroups_.Unlink(cgroup);
    cgroup.~G();
  }

  Queue<T, EveryTask> tasks_;
  Queue<G, EveryCgroup> cgroups_;
};

}  // namespace plugsched::sdk
