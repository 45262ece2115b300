/* What the core offers a plugin. Services are called only from inside a hook, with `core` as the
 * first argument. Misusing one is a fault, which stops the run. */
#ifndef PLUGSCHED_ABI_SERVICES_H_
#define PLUGSCHED_ABI_SERVICES_H_

#include <stdint.h>

#include "plugsched/abi/cgroup.h"
#include "plugsched/abi/machine.h"
#include "plugsched/abi/task.h"
#include "plugsched/abi/tunable.h"

typedef struct ps_core ps_core;

typedef struct ps_services {
  uint32_t size;
  uint32_t listening; /* 1 if anyone reads what `explain` is given */
  ps_core* core;

  const ps_clock* clock;
  int32_t cpu_count;
  const ps_cpu* const* cpus;
  ps_cpu_set idle_cpus; /* those with no current task that are not taken */

  /* Declares a tunable, from create only. The core stores the initial value at `value` now, and the
   * user's settings later; whatever the plugin leaves there is reported as the value in force. */
  void (*declare_tunable)(ps_core* core, const ps_tunable* tunable, int64_t* value);

  /* Declares a per-task attribute, from create only, and returns its index in ps_task.attributes.
   * A child inherits its parent's values. */
  int32_t (*declare_attribute)(ps_core* core, const ps_tunable* attribute);

  /* Replaces ps_clock.hz as the plugin's tick rate (1 to 100000), from create or start only. */
  void (*set_tick_rate)(ps_core* core, int32_t ticks_per_second);

  /* Turns ticks on or off for a CPU while it is idle. They are off at first, and cost time. */
  void (*tick_when_idle)(ps_core* core, ps_cpu_id cpu, uint32_t enabled);

  /* Asks for a pick on any CPU, later in this instant. `reason` is PS_PICK_SOFT or PS_PICK_HARD;
   * the core treats them alike and hands the reason back. Ignored for a taken CPU. */
  void (*reschedule)(ps_core* core, ps_cpu_id cpu, uint32_t reason);

  /* Sets a one-shot timer, in place of any with the same key. A time in the past means now. */
  void (*set_timer)(ps_core* core, uint64_t key, int64_t due_ns);
  void (*cancel_timer)(ps_core* core, uint64_t key);

  /* 64 random bits, from a stream that follows the run's seed. */
  uint64_t (*random)(ps_core* core);

  /* Gives a short reason for how a task was just treated, in the plugin's own terms. */
  void (*explain)(ps_core* core, const ps_task* task, const char* reason);

  /* Reports that the plugin cannot go on. The run stops when the hook returns. This alone may also
   * be called from a query. */
  void (*fail)(ps_core* core, const char* message);

  /* Says that a cgroup's queue on a CPU has gained its first member (1) or lost its last (0).
   * A plugin with cgroup_throttled calls it for every cgroup but the root, so that the core can
   * draw time for the queue from the quota, or return what the queue has left. While `fair_server`
   * is 1, the plugin also calls it for the root. */
  void (*cgroup_occupied)(ps_core* core, const ps_cgroup* cgroup, ps_cpu_id cpu, uint32_t occupied);

  /* Says on which CPU a WAITING task is queued, so that the core knows when its wait is throttled
   * time. A plugin with cgroup_throttled calls it whenever it enqueues or moves a task that is not
   * in the root cgroup, including the outgoing task of a pick. */
  void (*task_queued)(ps_core* core, const ps_task* task, ps_cpu_id cpu);

  /* 1 if the plugin has PS_PLUGIN_FAIR_SERVER and the run has a real-time limit. */
  uint32_t fair_server;

  /* The members below are the newest. Check `size` before using them under an older host. */

  const void* context; /* ps_plugin.context */

  /* Adds a warning to the run's result, such as that something the plugin needs is not modelled.
   * A warning is kept once however often it is given, and at most 100 are kept. */
  void (*warn)(ps_core* core, const char* message);

  /* Writes a line to the log that --log shows. `logging` is 1 if anyone reads it. */
  void (*log)(ps_core* core, ps_cpu_id cpu, const char* line);
  uint32_t logging;

  /* Reports that the kernel which the plugin models would now remove this scheduler, as Linux does
   * when a sched_ext scheduler stalls. No hook is called afterwards. Unlike `fail`, this keeps the
   * results so far: a simulation is cut short with the finding "ejected". `task` may be NULL. */
  void (*eject)(ps_core* core, const ps_task* task, const char* reason);

  uint32_t has_realtime_limit; /* 1 if the run limits the time of real-time tasks */

  /* Says that the lender_rank of a task that lends may have changed. */
  void (*lender_changed)(ps_core* core, const ps_task* task);
} ps_services;

#endif /* PLUGSCHED_ABI_SERVICES_H_ */
