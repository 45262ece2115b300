/* The clock and the CPUs, as a plugin sees them. The core owns these structs and keeps them
 * current; pointers to them last as long as the instance. */
#ifndef PLUGSCHED_ABI_MACHINE_H_
#define PLUGSCHED_ABI_MACHINE_H_

#include <stdint.h>

struct ps_task;

/* CPUs are numbered from 0, with no gaps. */
typedef int32_t ps_cpu_id;
#define PS_NO_CPU (-1)

/* The capacity of the machine's fastest CPU. */
#define PS_FULL_CAPACITY 1024

/* CPU c is a member if bit c % 64 of words[c / 64] is set. Bits from cpu_count up are clear. */
typedef struct ps_cpu_set {
  int32_t cpu_count;
  const uint64_t* words;
} ps_cpu_set;

typedef struct ps_cpu {
  uint32_t size;
  ps_cpu_id id;

  /* Topology, which never changes. Each level is numbered from 0 and nests in the next. */
  int32_t core;     /* shared by SMT siblings */
  int32_t cache;    /* the last-level cache */
  int32_t node;     /* the NUMA node; all are equally far apart */
  int32_t capacity; /* speed, from 1 to PS_FULL_CAPACITY */

  const struct ps_task* current; /* the plugin's RUNNING task here, or NULL */
  uint32_t taken;                /* 1 while the real-time or the deadline class has the CPU */
  /* The unthrottled tasks of those classes that run here, or that wait after last running here. */
  int32_t realtime_tasks;
  uint32_t pending_pick; /* the ps_pick_reason of a pick that is due, or 0 */
} ps_cpu;

typedef struct ps_clock {
  uint32_t size;
  int32_t hz;     /* the tick rate that the user chose */
  int64_t now_ns; /* from 0, when the instance was created */

  /* Ticks so far at the plugin's rate; tick k falls at floor(k * 10^9 / rate) ns. The count rises
   * just before that instant's tick hooks, whether or not any CPU is ticked. */
  int64_t ticks;

  /* The last instant whose ticks have begun: now_ns, or now_ns - 1 earlier in the instant.
   * It lets a plugin count a second clock that keeps the same order. */
  int64_t ticked_until_ns;
} ps_clock;

#endif /* PLUGSCHED_ABI_MACHINE_H_ */
