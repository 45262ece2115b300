/* What the hooks of ps_plugin are told. */
#ifndef PLUGSCHED_ABI_EVENTS_H_
#define PLUGSCHED_ABI_EVENTS_H_

#include <stdint.h>

#include "plugsched/abi/machine.h"
#include "plugsched/abi/task.h"

/* When several reasons meet in one pick, the one listed last is given. */
enum ps_pick_reason {
  PS_PICK_SOFT = 1,    /* the plugin asked */
  PS_PICK_HARD = 2,    /* the plugin asked urgently, or the running task is now barred */
  PS_PICK_YIELD = 3,   /* the running task offers the CPU */
  PS_PICK_VACATED = 4, /* the CPU was returned, or its task went away or could not be run */
  PS_PICK_BLOCKED = 5, /* its task blocked earlier in this instant */
  PS_PICK_EXITED = 6   /* its task exited earlier in this instant */
};

typedef struct ps_pick_event {
  uint32_t size;
  uint32_t reason; /* ps_pick_reason */
  ps_cpu_id cpu;
  const ps_task* current; /* the outgoing task, still RUNNING; NULL if the CPU is empty */
} ps_pick_event;

enum ps_enqueue_reason {
  PS_ENQUEUE_NEW = 1,   /* it was NEW */
  PS_ENQUEUE_WOKEN = 2, /* it was BLOCKED */
  /* It was RUNNING: the real-time class took its CPU, the host could not run it, or its cgroup is
   * throttled there (see cgroup_throttled). */
  PS_ENQUEUE_DISPLACED = 3,
  PS_ENQUEUE_JOINED = 4 /* it was AWAY; it may have gone there while NEW or BLOCKED */
};

/* What a waker does after the wake-up, as far as the host knows. */
enum ps_waker_next {
  PS_WAKER_CONTINUES = 0,   /* it goes on running, or the host cannot tell */
  PS_WAKER_BLOCKS_NOW = 1,  /* it blocks in this same read or write, which is unfinished */
  PS_WAKER_BLOCKS_SOON = 2, /* this read or write is complete, but its next call blocks */
  PS_WAKER_EXITS = 3 /* it is still on `cpu`, and exits; only with PS_PLUGIN_WAKES_BEFORE_EXIT */
};

typedef struct ps_enqueue_event {
  uint32_t size;
  uint32_t reason; /* ps_enqueue_reason */
  const ps_task* task;
  const ps_task* waker; /* who woke or forked it, in any state; NULL for an interrupt or nobody */
  ps_cpu_id cpu;        /* where this is happening: the waker's CPU, or the interrupt's */
  uint32_t waker_will_sleep; /* 1 if the waker has declared that it is about to block */
  uint32_t waker_next;       /* ps_waker_next */
} ps_enqueue_event;

enum ps_dequeue_reason {
  PS_DEQUEUE_BLOCKED = 1,
  PS_DEQUEUE_EXITED = 2,
  PS_DEQUEUE_LEFT = 3 /* it is now AWAY */
};

typedef struct ps_dequeue_event {
  uint32_t size;
  uint32_t reason; /* ps_dequeue_reason */
  const ps_task* task;
  uint32_t was_running; /* 1 if it was RUNNING on task->cpu, 0 if it was WAITING */
} ps_dequeue_event;

typedef struct ps_tick_event {
  uint32_t size;
  ps_cpu_id cpu;
  const ps_task* current; /* NULL if the CPU is idle or taken */
} ps_tick_event;

typedef struct ps_task_event {
  uint32_t size;
  const ps_task* task;
  const ps_task* parent; /* see each hook; NULL if there is none, or it has exited */
} ps_task_event;

enum ps_change {
  PS_CHANGE_NICE = 1,
  PS_CHANGE_POLICY = 2,
  PS_CHANGE_AFFINITY = 3,
  PS_CHANGE_ATTRIBUTE = 4,
  /* Its lenders changed, or theirs did. Along a chain of locks each holder is told in turn. */
  PS_CHANGE_LENDERS = 5,
  PS_CHANGE_CGROUP = 6 /* sent only to a plugin that has cgroup_created */
};

/* Given as the best rank when there is no such lender. */
#define PS_NO_LENDER_RANK INT32_MAX

typedef struct ps_change_event {
  uint32_t size;
  uint32_t change; /* ps_change */
  const ps_task* task;
  ps_cpu_id cpu;               /* where this is happening */
  int32_t attribute;           /* which attribute, for PS_CHANGE_ATTRIBUTE */
  int64_t old_value;           /* the former nice, policy or attribute */
  const ps_cgroup* old_cgroup; /* for PS_CHANGE_CGROUP; else NULL */

  /* For PS_CHANGE_LENDERS, if the plugin has lender_rank: the lowest rank among the lenders that
   * wait for user locks, and among those that wait for locks inside the kernel. */
  int32_t best_user_lender;
  int32_t best_kernel_lender;
} ps_change_event;

#endif /* PLUGSCHED_ABI_EVENTS_H_ */
