/* SPDX-License-Identifier: MIT OR GPL-2.0-only
 *
 * The relay: a sched_ext scheduler with no policy of its own. It reports what threads do to the
 * daemon, runs on each CPU the thread that the daemon chose, and holds every other thread back.
 * Kernel threads bypass the daemon.
 *
 * The kernel's types are declared here with only the members in use, which the loader matches by
 * name. So this file builds even on a machine whose own kernel has no sched_ext. */
#include <linux/bpf.h>
#include <stdbool.h>

#include "framework/live/daemon/sched_ext/relay.h"

/* These need the kernel's types. */
#include <bpf/bpf_helpers.h>

/* NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr): the kernel's names and
 * ways */
#define RELOCATED __attribute__((preserve_access_index))
#define KERNEL_FUNCTION __attribute__((section(".ksyms")))
#define HOOK(name) SEC("struct_ops/" #name) int name(const __u64* arguments)

struct sched_entity {
  __u64 sum_exec_runtime;
} RELOCATED;

struct cpumask {
  unsigned long bits[1];
};

struct task_struct {
  unsigned int __state;
  unsigned int flags;
  int static_prio;
  struct sched_entity se;
  unsigned int policy;
  int nr_cpus_allowed;
  const struct cpumask* cpus_ptr;
  unsigned short migration_disabled;
  int pid;
  int tgid;
  char comm[16];
} RELOCATED;

struct scx_exit_info {
  const char* reason;
  char* msg;
} RELOCATED;

struct sched_ext_ops {
  int (*select_cpu)(const __u64*);
  int (*enqueue)(const __u64*);
  int (*dispatch)(const __u64*);
  int (*runnable)(const __u64*);
  int (*running)(const __u64*);
  int (*quiescent)(const __u64*);
  int (*disable)(const __u64*);
  int (*init)(const __u64*);
  int (*exit)(const __u64*);
  __u64 flags;
  __u32 timeout_ms;
  char name[128];
};

extern struct task_struct* bpf_task_from_pid(__s32 pid) KERNEL_FUNCTION;
extern void bpf_task_release(struct task_struct* task) KERNEL_FUNCTION;
extern bool bpf_cpumask_test_cpu(__u32 cpu, const struct cpumask* mask) KERNEL_FUNCTION;
extern __s32 scx_bpf_create_dsq(__u64 queue, __s32 node) KERNEL_FUNCTION;
extern void scx_bpf_kick_cpu(__s32 cpu, __u64 flags) KERNEL_FUNCTION;
extern __s32 scx_bpf_task_cpu(const struct task_struct* task) KERNEL_FUNCTION;

/* Linux 6.13 renamed these two. */
extern void scx_bpf_dispatch(struct task_struct* task, __u64 queue, __u64 slice,
                             __u64 flags) KERNEL_FUNCTION __weak;
extern void scx_bpf_dsq_insert(struct task_struct* task, __u64 queue, __u64 slice,
                               __u64 flags) KERNEL_FUNCTION __weak;
extern bool scx_bpf_consume(__u64 queue) KERNEL_FUNCTION __weak;
extern bool scx_bpf_dsq_move_to_local(__u64 queue) KERNEL_FUNCTION __weak;

#define LOCAL_QUEUE ((1ULL << 63) | 2)
#define ENQUEUE_PREEMPT (1ULL << 32)

enum {
  kEnqueueWakeUp = 1,
  kDequeueSleep = 1,
  kKickPreempt = 2,
  kEnqueueEvenTheLast = 2,
  kFlagExiting = 0x4,
  kFlagKernelThread = 0x200000,
  kStateUninterruptible = 0x2,
  kStateDead = 0x80,
  kPriorityAtNiceZero = 120,
  kLongSliceNs = 1000000000, /* the daemon ends a slice sooner, by kicking the CPU */
  kShortSliceNs = 2000000,
};

char relay_licence[] SEC("license") = "Dual MIT/GPL";
const volatile struct RelayConfig config = {};
volatile struct RelayState shared;

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 1 << 23);
} events SEC(".maps");

static __always_inline void Insert(struct task_struct* task, __u64 queue, __u64 slice,
                                   __u64 flags) {
  if (config.has_new_names) {
    scx_bpf_dsq_insert(task, queue, slice, flags);
  } else {
    scx_bpf_dispatch(task, queue, slice, flags);
  }
}

static __always_inline void Report(struct task_struct* task, __u32 kind, __u64 wake_daemon) {
  if (task->flags & kFlagKernelThread) return;
  struct RelayEvent* event = bpf_ringbuf_reserve(&events, sizeof(*event), 0);
  if (!event) {
    shared.lost_events += 1;
    return;
  }
  event->time_ns = bpf_ktime_get_ns();
  event->kind = kind;
  event->thread = task->pid;
  event->process = task->tgid;
  event->other = (__s32)bpf_get_current_pid_tgid();
  event->other_exits = bpf_get_current_task_btf()->flags & kFlagExiting;
  event->is_new = task->se.sum_exec_runtime == 0;
  event->nice = task->static_prio - kPriorityAtNiceZero;
  event->policy = task->policy;
  event->allowed_cpus = task->nr_cpus_allowed;
  bpf_probe_read_kernel(event->name, sizeof(event->name), task->comm);
  bpf_ringbuf_submit(event, wake_daemon);
}

/* Kernel threads and exiting threads run without being chosen. So does a thread with migration
 * disabled, which must finish on its present CPU. Running a BPF program itself disables migration
 * once for the current task, and that does not count. */
static __always_inline bool BypassesDaemon(struct task_struct* task) {
  const int own_pins = task->pid == (__s32)bpf_get_current_pid_tgid();
  return (task->flags & (kFlagKernelThread | kFlagExiting)) || task->migration_disabled > own_pins;
}

/* Without this hook, the kernel would start the thread on any idle CPU. */
HOOK(OnSelectCpu) { return (int)arguments[1]; }

HOOK(OnEnqueue) {
  struct task_struct* task = (struct task_struct*)arguments[0];
  if (BypassesDaemon(task) && (arguments[1] & kEnqueueWakeUp)) {
    Insert(task, LOCAL_QUEUE, kShortSliceNs, ENQUEUE_PREEMPT);
    return 0;
  }
  if (BypassesDaemon(task)) {
    Insert(task, scx_bpf_task_cpu(task), kShortSliceNs, 0);
    scx_bpf_kick_cpu(scx_bpf_task_cpu(task), kKickPreempt);
    return 0;
  }
  const int thread = task->pid;
  for (__u32 cpu = 0; cpu < config.cpus && cpu < kRelayMaxCpus; ++cpu) {
    /* The thread was chosen before it was enqueued, or it has been preempted. */
    if (shared.chosen[cpu] == thread) scx_bpf_kick_cpu((__s32)cpu, 0);
  }
  /* An exec can change a thread's id, so the daemon may not know this id yet. */
  Report(task, kRelayRunnable, BPF_RB_NO_WAKEUP);
  return 0;
}

/* The kernel ignores the insertion of a thread that is not being held. */
HOOK(OnDispatch) {
  const __u32 cpu = (__u32)arguments[0] % kRelayMaxCpus;
  const int chosen = shared.chosen[cpu];
  struct task_struct* task = chosen != 0 ? bpf_task_from_pid(chosen) : 0;
  if (task) {
    /* If the thread's affinity has just excluded this CPU, it would be stuck in this queue. */
    if (bpf_cpumask_test_cpu(cpu, task->cpus_ptr)) Insert(task, cpu, kLongSliceNs, 0);
    bpf_task_release(task);
  }
  if (config.has_new_names) {
    scx_bpf_dsq_move_to_local(cpu);
  } else {
    scx_bpf_consume(cpu);
  }
  return 0;
}

HOOK(OnRunnable) {
  Report((struct task_struct*)arguments[0], kRelayRunnable, BPF_RB_FORCE_WAKEUP);
  return 0;
}

/* The kernel resumes a thread that the daemon itself preempted, without calling OnDispatch. If that
 * thread is not chosen any more, the kick takes it off the CPU again. */
HOOK(OnRunning) {
  struct task_struct* task = (struct task_struct*)arguments[0];
  const __u32 cpu = (__u32)scx_bpf_task_cpu(task) % kRelayMaxCpus;
  if (shared.chosen[cpu] == task->pid) {
    shared.started[cpu] = task->pid;
  } else if (!BypassesDaemon(task)) {
    scx_bpf_kick_cpu((__s32)cpu, kKickPreempt);
  }
  return 0;
}

HOOK(OnQuiescent) {
  struct task_struct* task = (struct task_struct*)arguments[0];
  if (!(arguments[1] & kDequeueSleep)) return 0;
  const __u32 sleep = task->__state & kStateUninterruptible ? kRelayUninterruptible : kRelayAsleep;
  Report(task, task->__state & kStateDead ? kRelayGone : sleep, BPF_RB_FORCE_WAKEUP);
  return 0;
}

HOOK(OnDisable) {
  Report((struct task_struct*)arguments[0], kRelayGone, BPF_RB_FORCE_WAKEUP);
  return 0;
}

HOOK(OnInit) {
  (void)arguments;
  for (__u32 cpu = 0; cpu < config.cpus; ++cpu) {
    const int error = scx_bpf_create_dsq(cpu, -1);
    if (error != 0) return error;
  }
  return 0;
}

HOOK(OnExit) {
  const struct scx_exit_info* info = (const struct scx_exit_info*)arguments[0];
  if (bpf_probe_read_kernel_str((void*)shared.reason, sizeof(shared.reason), info->msg) <= 1) {
    bpf_probe_read_kernel_str((void*)shared.reason, sizeof(shared.reason), info->reason);
  }
  shared.ejected = 1;
  return 0;
}

SEC("syscall") int Kick(void* context) {
  (void)context;
  for (__u32 cpu = 0; cpu < config.cpus && cpu < kRelayMaxCpus; ++cpu) {
    if (!shared.to_kick[cpu]) continue;
    shared.to_kick[cpu] = 0;
    scx_bpf_kick_cpu((__s32)cpu, kKickPreempt);
  }
  return 0;
}

SEC(".struct_ops")
struct sched_ext_ops relay = {.select_cpu = OnSelectCpu,
                              .enqueue = OnEnqueue,
                              .dispatch = OnDispatch,
                              .runnable = OnRunnable,
                              .running = OnRunning,
                              .quiescent = OnQuiescent,
                              .disable = OnDisable,
                              .init = OnInit,
                              .exit = OnExit,
                              .flags = kEnqueueEvenTheLast,
                              .timeout_ms = kRelayWatchdogMs,
                              .name = "plugsched"};
/* NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr) */
