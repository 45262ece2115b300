/* What the BPF program and the daemon share. */
#pragma once

#include <linux/types.h>

enum { kRelayMostCpus = 1024, kRelayWatchdogMs = 3000 };

enum RelayKind { kRelayRunnable, kRelayAsleep, kRelayUninterruptible, kRelayGone };

struct RelayEvent {
  __u64 time_ns;
  __u32 kind;
  __s32 thread;
  __s32 process;
  __s32 other; /* its waker; or, if it has never run, its parent */
  __u32 is_new;
  __s32 nice;
  __u32 policy;
  __s32 allowed_cpus;
  char name[16];
};

/* Fixed before the program is loaded. */
struct RelayConfig {
  __u32 cpus;
  __u32 has_new_names;
};

/* In memory that both sides map. Threads go by the kernel's ids, and 0 is none. */
struct RelayBoard {
  __s32 chosen[kRelayMostCpus];
  __s32 started[kRelayMostCpus]; /* the last chosen thread that ran */
  __u32 to_kick[kRelayMostCpus];
  __u64 lost_events;
  __u32 ejected;
  char reason[256];
};
