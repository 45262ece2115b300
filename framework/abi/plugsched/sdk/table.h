// Builds the C table of a plugin from a class derived from sdk::Scheduler.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <new>
#include <type_traits>

#include "plugsched/abi.h"
#include "plugsched/sdk/scheduler.h"

namespace plugsched::sdk {

template <class Plugin>
class Table {
 public:
  static constexpr ps_plugin Build() {
    ps_plugin table{};
    table.abi_version = PS_ABI_VERSION;
    table.size = sizeof(ps_plugin);
    table.name = Plugin::kAbout.name;
    table.summary = Plugin::kAbout.summary;
    table.fidelity = Plugin::kAbout.fidelity;
    table.task_size = sizeof(T);
    if (Plugin::kAbout.has_idle_class) table.flags |= PS_PLUGIN_HAS_IDLE_CLASS;
    if (Plugin::kAbout.wakes_before_exit) table.flags |= PS_PLUGIN_WAKES_BEFORE_EXIT;
    if (Plugin::kAbout.realtime_stays) table.flags |= PS_PLUGIN_REALTIME_STAYS;
    if (Plugin::kAbout.fair_server) table.flags |= PS_PLUGIN_FAIR_SERVER;
    table.create = Create;
    table.destroy = Destroy;
    table.tunable_changed = TunableChanged;
    table.start = Start;
    table.pick = Pick;
    table.enqueue = Enqueue;
    table.dequeue = Dequeue;
    table.task_created = TaskCreated;
    table.task_exec = TaskExec;
    table.task_exited = TaskExited;
    table.task_reaped = TaskReaped;
    table.task_released = TaskReleased;
    table.cpu_returned = CpuReturned;
    table.usage_estimate = UsageEstimate;
    table.round_robin_quantum = RoundRobinQuantum;
    table.dump = Dump;
    // For these the core does something else when they are left out.
    if (Overrides(&Plugin::Tick)) table.tick = Tick;
    if (Overrides(&Plugin::Timer)) table.timer = Timer;
    if (Overrides(&Plugin::TaskChanged)) table.task_changed = TaskChanged;
    if (Overrides(&Plugin::CpuTaken)) table.cpu_taken = CpuTaken;
    if (Overrides(&Plugin::Priority)) table.priority = Priority;
    if (Overrides(&Plugin::LenderRank)) table.lender_rank = LenderRank;
    if constexpr (kKnowsCgroups) {
      table.cgroup_size = sizeof(G);
      table.cgroup_created = CgroupCreated;
      table.cgroup_changed = CgroupChanged;
      table.cgroup_released = CgroupReleased;
      if (Overrides(&Plugin::CgroupThrottled)) table.cgroup_throttled = CgroupThrottled;
    }
    return table;
  }

 private:
  using T = typename Plugin::TaskType;
  using G = typename Plugin::CgroupType;
  using Base = Scheduler<T, G>;
  static constexpr bool kKnowsCgroups = !std::is_same_v<G, NoCgroups>;
  static_assert(alignof(G) <= 16, "the core aligns cgroup storage to 16 bytes");
  static_assert(alignof(T) <= 16, "the core aligns task storage to 16 bytes");

  template <class Function, class Owner>
  static constexpr bool Overrides(Function Owner::* /*hook*/) {
    return !std::is_same_v<Owner, Base>;
  }

  template <class Body>
  static auto Guard(const ps_services& services, Body body) noexcept -> decltype(body()) {
    try {
      return body();
    } catch (const std::exception& error) {
      services.fail(services.core, error.what());
    } catch (...) {
      services.fail(services.core, "threw an exception");
    }
    return decltype(body())();
  }

  template <class Hook>
  static auto Call(void* self, Hook hook) noexcept {
    auto& plugin = *static_cast<Plugin*>(self);
    return Guard(plugin.raw(), [&] { return hook(plugin); });
  }

  template <class Query>
  static auto Ask(const void* self, Query query) noexcept {
    const auto& plugin = *static_cast<const Plugin*>(self);
    return Guard(plugin.raw(), [&] { return query(plugin); });
  }

  static T* Of(const ps_task* task) { return Base::TaskOf(task); }
  static T& Own(const ps_task* task) { return *static_cast<T*>(task->storage); }

  static void* Create(const ps_services* services) {
    if (kKnowsCgroups && services->size <= offsetof(ps_services, fair_server)) {
      services->fail(services->core, "this plugin needs a newer plugsched, which has cgroups");
      return nullptr;
    }
    if (Overrides(&Plugin::LenderRank) && services->size <= offsetof(ps_services, lender_changed)) {
      services->fail(services->core, "this plugin needs a newer plugsched, which ranks lenders");
      return nullptr;
    }
    return Guard(*services, [&] { return new Plugin(*services); });
  }
  static void Destroy(void* self) { delete static_cast<Plugin*>(self); }
  static const char* TunableChanged(void* self, const int64_t* value) {
    return Call(self, [&](Plugin& plugin) { return plugin.TunableChanged(value); });
  }
  static const char* Start(void* self) {
    return Call(self, [](Plugin& plugin) { return plugin.Start(); });
  }
  [[gnu::flatten]] static ps_task_id Pick(void* self, const ps_pick_event* event) {
    const T* next = Call(self, [&](Plugin& plugin) {
      return plugin.Pick(event->cpu, Of(event->current), event->reason);
    });
    return next != nullptr ? next->id() : PS_NO_TASK;
  }
  [[gnu::flatten]] static void Enqueue(void* self, const ps_enqueue_event* event) {
    ps_enqueue_event widened;
    if (event->size < sizeof(widened)) [[unlikely]] {
      // The host is older than these headers, so the members that it lacks read as zero.
      widened = {};
      std::memcpy(&widened, event, event->size);
      event = &widened;
    }
    Call(self, [&](Plugin& plugin) { plugin.Enqueue(Own(event->task), *event); });
  }
  [[gnu::flatten]] static void Dequeue(void* self, const ps_dequeue_event* event) {
    Call(self, [&](Plugin& plugin) { plugin.Dequeue(Own(event->task), *event); });
  }
  [[gnu::flatten]] static void Tick(void* self, const ps_tick_event* event) {
    Call(self, [&](Plugin& plugin) { plugin.Tick(event->cpu, Of(event->current)); });
  }
  static void Timer(void* self, uint64_t key) {
    Call(self, [&](Plugin& plugin) { plugin.Timer(key); });
  }
  static void TaskCreated(void* self, const ps_task_event* event) {
    Call(self, [&](Plugin& plugin) {
      T& task = *new (event->task->storage) T();
      static_cast<Task&>(task).raw_ = event->task;
      static_cast<Base&>(plugin).tasks_.PushFront(task);
      plugin.TaskCreated(task, Of(event->parent));
    });
  }
  static void TaskChanged(void* self, const ps_change_event* event) {
    Call(self, [&](Plugin& plugin) { plugin.TaskChanged(Own(event->task), *event); });
  }
  static void TaskExec(void* self, const ps_task_event* event) {
    Call(self, [&](Plugin& plugin) { plugin.TaskExec(Own(event->task)); });
  }
  static void TaskExited(void* self, const ps_task_event* event) {
    Call(self, [&](Plugin& plugin) { plugin.TaskExited(Own(event->task), Of(event->parent)); });
  }
  static void TaskReaped(void* self, const ps_task_event* event) {
    Call(self, [&](Plugin& plugin) { plugin.TaskReaped(Own(event->task), Of(event->parent)); });
  }
  static void TaskReleased(void* self, const ps_task_event* event) {
    Call(self, [&](Plugin& plugin) {
      plugin.TaskReleased(Own(event->task));
      static_cast<Base&>(plugin).Forget(Own(event->task));
    });
  }
  static void CpuTaken(void* self, const ps_cpu* cpu) {
    Call(self, [&](Plugin& plugin) { plugin.CpuTaken(cpu->id); });
  }
  static void CpuReturned(void* self, const ps_cpu* cpu) {
    Call(self, [&](Plugin& plugin) { plugin.CpuReturned(cpu->id); });
  }
  static void CgroupCreated(void* self, const ps_cgroup* raw) {
    Call(self, [&](Plugin& plugin) {
      G& cgroup = *new (raw->storage) G();
      static_cast<Cgroup&>(cgroup).raw_ = raw;
      if (raw->parent != nullptr)
        static_cast<Cgroup&>(cgroup).parent_ = &Base::CgroupOf(raw->parent);
      static_cast<Base&>(plugin).cgroups_.PushBack(cgroup);
      plugin.CgroupCreated(cgroup);
    });
  }
  static void CgroupChanged(void* self, const ps_cgroup* raw) {
    Call(self, [&](Plugin& plugin) {
      static_cast<Cgroup&>(Base::CgroupOf(raw)).UpdateParent();
      plugin.CgroupChanged(Base::CgroupOf(raw));
    });
  }
  static void CgroupReleased(void* self, const ps_cgroup* raw) {
    Call(self, [&](Plugin& plugin) {
      plugin.CgroupReleased(Base::CgroupOf(raw));
      static_cast<Base&>(plugin).Forget(Base::CgroupOf(raw));
    });
  }
  static void CgroupThrottled(void* self, const ps_cgroup* raw, ps_cpu_id cpu, uint32_t throttled) {
    Call(self,
         [&](Plugin& plugin) { plugin.CgroupThrottled(Base::CgroupOf(raw), cpu, throttled != 0); });
  }
  static int32_t Priority(const void* self, const ps_task* task) {
    return Ask(self, [&](const Plugin& plugin) { return plugin.Priority(Own(task)); });
  }
  static int32_t UsageEstimate(const void* self, const ps_task* task) {
    return Ask(self, [&](const Plugin& plugin) { return plugin.UsageEstimate(Own(task)); });
  }
  static int64_t RoundRobinQuantum(const void* self, const ps_task* task) {
    return Ask(self, [&](const Plugin& plugin) { return plugin.RoundRobinQuantum(Own(task)); });
  }
  static int32_t LenderRank(const void* self, const ps_task* task) {
    return Ask(self, [&](const Plugin& plugin) { return plugin.LenderRank(Own(task)); });
  }
  static void Dump(const void* self, void (*write)(void*, const char*), void* sink) {
    Ask(self, [&](const Plugin& plugin) { write(sink, plugin.Dump().c_str()); });
  }
};

// What plugsched_entry returns. It is hidden, because GCC would otherwise give two builds of one
// plugin the same table when both are loaded.
template <class Plugin>
[[gnu::visibility("hidden")]] const ps_plugin* TableOf() {
  static constexpr ps_plugin kTable = Table<Plugin>::Build();
  return &kTable;
}

}  // namespace plugsched::sdk
