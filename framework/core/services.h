// Implements the services that a plugin can call, which plugsched/abi/services.h declares.
#pragma once

#include <cstdint>
#include <optional>

#include "framework/core/instance.h"

namespace plugsched {

// The functions in a plugin's ps_services table. Each checks that the plugin uses it correctly.
struct Instance::Services {
  static ps_services For(Instance& instance);

 private:
  // If the plugin has misused the service, these record a fault and return no value.
  static void RefuseCaller(Instance& instance, const char* service);
  static void RefuseCpu(Instance& instance, const char* service, Cpu cpu);
  static Instance* Caller(ps_core* core, const char* service);
  static Instance* CallerForCpu(ps_core* core, const char* service, Cpu cpu);
  static std::optional<Tunable> Declared(ps_core* core, const char* service,
                                         const ps_tunable* declaration);

  static void DeclareTunable(ps_core* core, const ps_tunable* declaration, int64_t* value);
  static int32_t DeclareAttribute(ps_core* core, const ps_tunable* declaration);
  static void SetTickRate(ps_core* core, int32_t ticks_per_second);
  static void TickWhenIdle(ps_core* core, Cpu cpu, uint32_t enabled);
  static void Reschedule(ps_core* core, Cpu cpu, uint32_t reason);
  static void SetTimer(ps_core* core, uint64_t key, int64_t due_ns);
  static void CancelTimer(ps_core* core, uint64_t key);
  static uint64_t NextRandom(ps_core* core);
  static void Explain(ps_core* core, const ps_task* task, const char* reason);
  static void Fail(ps_core* core, const char* message);
  static void Warn(ps_core* core, const char* message);
  static void Log(ps_core* core, Cpu cpu, const char* line);
  static void Eject(ps_core* core, const ps_task* task, const char* reason);
  static void CgroupOccupied(ps_core* core, const ps_cgroup* cgroup, Cpu cpu, uint32_t occupied);
  static void TaskQueued(ps_core* core, const ps_task* task, Cpu cpu);
  static void LenderChanged(ps_core* core, const ps_task* task);
};

}  // namespace plugsched
