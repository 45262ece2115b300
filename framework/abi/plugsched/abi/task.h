/* A task, as a plugin sees it. The core owns the struct and keeps it current; a pointer to it lasts
 * from task_created until task_released. */
#ifndef PLUGSCHED_ABI_TASK_H_
#define PLUGSCHED_ABI_TASK_H_

#include <stdint.h>

#include "plugsched/abi/cgroup.h"
#include "plugsched/abi/machine.h"

/* Ids rise from 0 in order of creation and are never used again. */
typedef int32_t ps_task_id;
#define PS_NO_TASK (-1)

enum ps_task_state {
  PS_TASK_NEW = 1,     /* not yet enqueued */
  PS_TASK_WAITING = 2, /* may be picked */
  PS_TASK_RUNNING = 3,
  PS_TASK_BLOCKED = 4,
  PS_TASK_AWAY = 5, /* in a class that the core runs, or held back by a cgroup's quota */
  PS_TASK_EXITED = 6
};

enum ps_task_kind {
  PS_KIND_PROCESS = 1, /* the first thread of a process */
  PS_KIND_THREAD = 2,  /* shares its memory with its creator */
  PS_KIND_KERNEL = 3
};

enum ps_policy {
  PS_POLICY_NORMAL = 1,
  PS_POLICY_BATCH = 2,
  PS_POLICY_IDLE = 3,
  PS_POLICY_FIFO = 4, /* this and the next are real-time, and so always AWAY */
  PS_POLICY_ROUND_ROBIN = 5,
  PS_POLICY_DEADLINE = 6 /* runs ahead of the real-time policies, and is always AWAY too */
};

enum ps_sleep_kind {
  PS_SLEEP_UNKNOWN = 0,
  PS_SLEEP_TIMER = 1,
  PS_SLEEP_DISK = 2,
  PS_SLEEP_PIPE = 3,
  PS_SLEEP_SOCKET = 4,
  /* A mutex, condition, semaphore or barrier. If uninterruptible, a lock inside the kernel. */
  PS_SLEEP_LOCK = 5,
  PS_SLEEP_CHILD = 6
};

typedef struct ps_task {
  uint32_t size;
  ps_task_id id;
  void* storage; /* the plugin's own task_size bytes, aligned to 16 */
  const char* name;
  ps_task_id process;        /* the id of the first thread of its process */
  uint32_t kind;             /* ps_task_kind */
  uint32_t state;            /* ps_task_state */
  uint32_t policy;           /* ps_policy */
  int32_t nice;              /* -20 to 20; clamp it if the policy's range is smaller */
  int32_t realtime_priority; /* its own, 1 to 99, under a real-time policy; else 0 */

  ps_cpu_id cpu;       /* where it runs or last ran; before that, where it was created */
  ps_cpu_set allowed;  /* never empty; the words may move when it changes */
  uint32_t restricted; /* 1 if `allowed` lacks some CPU */

  uint32_t sleep_kind;      /* the ps_sleep_kind of its present or latest sleep */
  uint32_t uninterruptible; /* 1 if that sleep is */

  const int64_t* attributes; /* indexed by what declare_attribute returned */

  /* The tasks that are blocked on priority-inheriting locks that this one holds, as a list, newest
   * first. A plugin that lends priority reads theirs on its own scale. Real-time and deadline
   * lenders are the core's business: they make the holder AWAY. */
  const struct ps_task* first_lender;
  const struct ps_task* next_lender;

  const ps_cgroup* cgroup; /* never NULL */

  /* Under PS_POLICY_DEADLINE, the task gets runtime_ns of CPU time within deadline_ns of the start
   * of each period. Under other policies, these are 0. */
  int64_t runtime_ns;
  int64_t deadline_ns;
  int64_t period_ns;

  uint32_t lends; /* 1 while it is one of another task's lenders */
} ps_task;

#endif /* PLUGSCHED_ABI_TASK_H_ */
