/* The plugsched scheduler ABI. Plain C99; C++ authors may prefer plugsched/sdk.h.
 *
 * A plugin is policy alone. The core owns time, each task's state and what each CPU runs. It tells
 * the plugin what happened (notices) and asks it what to run (the one decision, pick). The core has
 * no run queues: pick may name any waiting task that is allowed on the CPU.
 *
 * The life of a task, as its plugin sees it:
 *
 *                        enqueue               pick names it
 *   task_created -> NEW ---------> WAITING ---------------------> RUNNING
 *                                   ^   ^  <---------------------   |
 *                                   |   |   pick names another,     | dequeue
 *                                   |   |   or enqueue (DISPLACED)  |
 *                  enqueue (WOKEN)  |   +-------- BLOCKED <---------+
 *                  enqueue (JOINED) +------------ AWAY <------------+
 *                                                                   |
 *           task_released <- task_reaped <- task_exited, EXITED <---+
 *
 * A waiting task can be dequeued too, and a task can go away or exit in any state. When a plugin
 * takes over in mid-run, every task arrives as NEW with no parent, and a sleeper stays so until it
 * wakes.
 *
 * Rules that hold everywhere:
 *  - Calls on one instance never overlap or re-enter. What a service asks for takes effect after
 *    the hook returns.
 *  - Instances run in parallel threads, so state lives in the instance and never in globals.
 *  - No exception or longjmp leaves a hook.
 *  - An event, and every string passed either way, lasts for the call unless it says otherwise.
 *  - Structs begin with their size and grow only at the end. An unknown enum value means "other".
 *  - At one instant the order is: running tasks act (block, wake others, exit), ticks by CPU
 *    number, timers in the order they were set, then picks by CPU number.
 */
#ifndef PLUGSCHED_ABI_H_
#define PLUGSCHED_ABI_H_

#include <stdint.h>

#include "plugsched/abi/cgroup.h"
#include "plugsched/abi/events.h"
#include "plugsched/abi/machine.h"
#include "plugsched/abi/services.h"
#include "plugsched/abi/task.h"
#include "plugsched/abi/tunable.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PS_ABI_VERSION 1

enum ps_plugin_flag {
  /* The plugin schedules PS_POLICY_IDLE tasks itself. Without this flag they are AWAY, and the
   * core runs them in turn on CPUs for which pick named nothing. */
  PS_PLUGIN_HAS_IDLE_CLASS = 1,
  /* A running task that exits wakes the task that waits for it before its own dequeue, as in Linux
   * and FreeBSD, so it still holds its CPU while the waiter is placed. Without this flag, or if the
   * task is killed while it is off the CPU, the wake-up follows task_exited. */
  PS_PLUGIN_WAKES_BEFORE_EXIT = 2,
  /* A real-time task stays on its last CPU and preempts the plugin's task there, as in today's
   * Linux, unless that CPU runs a real-time task or is not of the largest capacity. Without this
   * flag, a real-time task prefers an idle CPU. */
  PS_PLUGIN_REALTIME_STAYS = 4,
  /* Under a real-time limit, the plugin gets a CPU back only when its tasks starve there, as with
   * the fair server of Linux 6.12; it needs cgroup_created and cgroup_occupied. Without this flag,
   * real-time tasks are throttled whether or not any other task wants the CPU, as in Linux 6.1. */
  PS_PLUGIN_FAIR_SERVER = 8,
  /* The plugin wants the notices of cgroups, but does not share CPU time by their weights. The run
   * then warns that weights were ignored, as it does without cgroup_created. */
  PS_PLUGIN_IGNORES_CGROUP_WEIGHTS = 16
};

/* The table of a plugin. It and its strings last as long as the plugin is loaded.
 * create, destroy, enqueue, dequeue and pick are required; any other hook may be NULL.
 * A hook may call every service, unless its comment or the service's says otherwise. */
typedef struct ps_plugin {
  uint32_t abi_version; /* PS_ABI_VERSION */
  uint32_t size;        /* sizeof(ps_plugin) */
  const char* name;     /* for cpusched=; letters, digits, '_' and '-' */
  const char* summary;  /* the idea, in one line */
  const char* fidelity; /* how close it is to its original, in one line; may be NULL */
  uint32_t task_size;   /* bytes of ps_task.storage */
  uint32_t flags;       /* ps_plugin_flag bits */

  /* ---- The instance ---- */

  /* Makes an instance, which every other hook receives as `self`, and declares its tunables and
   * attributes. `services` lasts until destroy. Returning NULL is a fault. */
  void* (*create)(const ps_services* services);

  /* Ends the instance. Tasks that are still alive get no notice first; their storage lasts until
   * this returns. No service may be called. */
  void (*destroy)(void* self);

  /* The user has set the tunable stored at `value`, within its range. The hook may adjust this and
   * other tunables. It returns NULL, or a reason to refuse that lasts until the next hook.
   * Left out: every value in range is accepted. */
  const char* (*tunable_changed)(void* self, const int64_t* value);

  /* Called once, after the initial tunables are set and before any task. The place to set the tick
   * rate and first timers. It returns NULL, or why the tunables do not fit together.
   * Left out: nothing happens. */
  const char* (*start)(void* self);

  /* ---- The decision ---- */

  /* Names the task that event->cpu runs next: event->current to keep it (no switch is counted), a
   * WAITING task that is allowed there, or PS_NO_TASK to idle, even while tasks wait.
   * The named task becomes RUNNING. An outgoing task that is not kept becomes WAITING with no
   * further notice, so queue it here; to send it elsewhere, also reschedule that CPU.
   * Called once for all the requests that a CPU has pending, and never for a taken CPU. A request
   * for the same CPU from inside the hook causes one more pick. */
  ps_task_id (*pick)(void* self, const ps_pick_event* event);

  /* ---- Notices ---- */

  /* The task has become WAITING, outside a pick. Queue it, and reschedule a CPU if it should run
   * now: an idle CPU does not pick unless it is asked to. */
  void (*enqueue)(void* self, const ps_enqueue_event* event);

  /* A RUNNING or WAITING task has become BLOCKED, AWAY or EXITED, and may not be picked. If it was
   * running, its CPU is already empty and will pick later in this instant without being asked. */
  void (*dequeue)(void* self, const ps_dequeue_event* event);

  /* A tick, on each CPU that is busy, taken, or idle and marked by tick_when_idle. No state
   * changes. Left out: there are no ticks, though ps_clock still counts them. */
  void (*tick)(void* self, const ps_tick_event* event);

  /* The timer set with this key is due. Required of a plugin that calls set_timer. */
  void (*timer)(void* self, uint64_t key);

  /* A task of any class has appeared; it is NEW and its storage is zeroed. event->parent is the
   * task that forked it, in any state. Left out: the storage stays zeroed. */
  void (*task_created)(void* self, const ps_task_event* event);

  /* A property of a task has changed, in any state but EXITED; the task shows the new value and
   * keeps its state. If a running task is barred from its CPU, a hard reschedule follows unasked.
   * Left out: a waiting task is dequeued (LEFT) and enqueued (JOINED), but for a change of lenders,
   * and any other gets no notice. */
  void (*task_changed)(void* self, const ps_change_event* event);

  /* The task has called exec. It keeps its state. Left out: nothing happens. */
  void (*task_exec)(void* self, const ps_task_event* event);

  /* A task of any class has become EXITED; this follows its dequeue, if it needed one.
   * event->parent is the first thread of its parent's process or, for a thread, of its own.
   * Left out: nothing happens. */
  void (*task_exited)(void* self, const ps_task_event* event);

  /* event->parent has collected the EXITED task. Orphans skip this. Left out: nothing happens. */
  void (*task_reaped)(void* self, const ps_task_event* event);

  /* The last notice of a task: drop every pointer to it. It is EXITED or, if it left without
   * exiting, AWAY. Left out: nothing happens. */
  void (*task_released)(void* self, const ps_task_event* event);

  /* The real-time or the deadline class has taken a CPU; this follows the enqueue (DISPLACED) of
   * the task that was running there. A pick that was pending there is dropped.
   * Left out: the idle CPUs are rescheduled, so that they can take over its work. */
  void (*cpu_taken)(void* self, const ps_cpu* cpu);

  /* Those classes have left the CPU, and a pick follows. Left out: nothing else happens. */
  void (*cpu_returned)(void* self, const ps_cpu* cpu);

  /* ---- Queries ----
   * These are not events. They come at any time, or never, so they must change nothing and may
   * call no service: watching a run never alters it. */

  /* The number that top would show as PR. Left out: 20 + nice. */
  int32_t (*priority)(const void* self, const ps_task* task);

  /* The plugin's own estimate of the task's CPU use in parts per million of a CPU, or a negative
   * number if it keeps none. Left out: none. */
  int32_t (*usage_estimate)(const void* self, const ps_task* task);

  /* The quantum, in ns, of a real-time round-robin task. Left out, or not above 0: 100 ms. */
  int64_t (*round_robin_quantum)(const void* self, const ps_task* task);

  /* Describes the queues for a person, in any number of calls to `write`. Left out: no text. */
  void (*dump)(const void* self, void (*write)(void* sink, const char* text), void* sink);

  /* ---- Control groups ---- */

  uint32_t cgroup_size; /* bytes of ps_cgroup.storage */

  /* A cgroup has appeared, and its storage is zeroed. This comes after start, first for the root,
   * and for any other cgroup after its parent and before its tasks.
   * Left out: the plugin sees flat tasks, and the run warns that weights were ignored. */
  void (*cgroup_created)(void* self, const ps_cgroup* cgroup);

  /* The cgroup has new settings, which it already shows. Left out: nothing happens. */
  void (*cgroup_changed)(void* self, const ps_cgroup* cgroup);

  /* The last notice of a cgroup, whose tasks and children have all moved or been released.
   * Left out: nothing happens. */
  void (*cgroup_released)(void* self, const ps_cgroup* cgroup);

  /* The cgroup's quota has run out on a CPU (1), or has been refilled there (0). In between, tasks
   * beneath the cgroup stay WAITING, and it is a fault to pick one of them on that CPU. If such a
   * task was running or had just been picked, its enqueue (DISPLACED) comes first and a pick
   * follows. After a refill, the plugin reschedules the CPU if it wants to. This hook needs
   * cgroup_created.
   * Left out: the core dequeues (LEFT) each such task when it runs or is picked, and enqueues it
   * (JOINED) after the refill. */
  void (*cgroup_throttled)(void* self, const ps_cgroup* cgroup, ps_cpu_id cpu, uint32_t throttled);

  /* ---- Tables that are made at run time ---- */

  /* Passed on as ps_services.context, so that one create can serve several tables, as it does for
   * sched_ext schedulers. Instances share what it points to, and must not change that. */
  const void* context;

  /* ---- Priority inheritance ---- */

  /* A query: the priority that a blocked task lends, on the plugin's own scale, where lower is
   * better. The core then gives the best ranks with each PS_CHANGE_LENDERS, which spares the plugin
   * a walk over all of a lock's waiters whenever the lock changes hands. It is asked when the task
   * begins to lend, and again after lender_changed. Left out: those events give no ranks. */
  int32_t (*lender_rank)(const void* self, const ps_task* task);
} ps_plugin;

/* The one symbol that a plugin file exports. */
__attribute__((visibility("default"))) const ps_plugin* plugsched_entry(void);

#ifdef __cplusplus
}
#endif

#endif /* PLUGSCHED_ABI_H_ */
