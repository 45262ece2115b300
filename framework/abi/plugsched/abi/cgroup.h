/* A control group (cgroup), as a plugin sees it. The core owns the struct and keeps it current; a
 * pointer to it lasts as long as the instance, or until cgroup_released.
 *
 * Cgroups form a tree, and every task is in exactly one of them. What `weight` and `idle` mean is
 * up to the plugin. The core enforces the quota for every plugin, and folds a cgroup's CPUs into
 * ps_task.allowed. */
#ifndef PLUGSCHED_ABI_CGROUP_H_
#define PLUGSCHED_ABI_CGROUP_H_

#include <stdint.h>

#include "plugsched/abi/machine.h"

/* Ids rise from the root's in order of creation and are never used again. */
typedef int32_t ps_cgroup_id;
#define PS_ROOT_CGROUP 1

typedef struct ps_cgroup {
  uint32_t size;
  ps_cgroup_id id;
  void* storage;                  /* the plugin's own cgroup_size bytes, aligned to 16 */
  const char* path;               /* "/" for the root, else like "/web/api" */
  const struct ps_cgroup* parent; /* NULL for the root */
  int32_t depth;                  /* 0 for the root */

  int32_t weight; /* cpu.weight: 1 to 10000, and 100 by default */
  int32_t shares; /* the weight on the scale where nice 0 is 1024; 3 if the cgroup is idle */
  uint32_t idle;  /* cpu.idle: 1 if its siblings should treat it like a task of the idle policy */

  int64_t quota_ns;  /* cpu.max: the CPU time that it may use in each period; 0 for no limit */
  int64_t period_ns; /* 0 if there is no limit */
  int64_t burst_ns;  /* cpu.max.burst: how much unused quota it may save up */

  /* The CPUs on which its own quota has run out. An ancestor's quota can stop its tasks too. */
  ps_cpu_set throttled;
} ps_cgroup;

#endif /* PLUGSCHED_ABI_CGROUP_H_ */
