// The base of a plugin's per-task state. Derive from it and add fields; the SDK constructs one in
// the storage that the core provides, and destroys it after the task's last notice.
#pragma once

#include <cstddef>
#include <cstdint>

#include "plugsched/abi.h"
#include "plugsched/sdk/cpu_set.h"
#include "plugsched/sdk/queue.h"

namespace plugsched::sdk {

// Tags the link that holds a task in Scheduler::tasks().
struct EveryTask;

// See ps_task for the meaning of each property. None can be read from a constructor.
class Task : public Link<>, public Link<EveryTask> {
 public:
  const ps_task& raw() const { return *raw_; }
  ps_task_id id() const { return raw_->id; }
  const char* name() const { return raw_->name; }
  uint32_t kind() const { return raw_->kind; }
  uint32_t policy() const { return raw_->policy; }
  int nice() const { return raw_->nice; }

  uint32_t state() const { return raw_->state; }
  bool running() const { return state() == PS_TASK_RUNNING; }
  bool waiting() const { return state() == PS_TASK_WAITING; }
  bool runnable() const { return running() || waiting(); }

  Cpu cpu() const { return raw_->cpu; }
  CpuSpan allowed() const { return CpuSpan(raw_->allowed); }
  bool restricted() const { return raw_->restricted != 0; }
  bool MayRunOn(Cpu cpu) const { return !restricted() || allowed().Contains(cpu); }

  uint32_t sleep_kind() const { return raw_->sleep_kind; }
  bool uninterruptible() const { return raw_->uninterruptible != 0; }

  // The cgroup above the task whose quota has run out on cpu(), or nullptr. In Dequeue, this tells
  // a task that is being parked from one that is leaving for another class.
  const ps_cgroup* ThrottledCgroup() const {
    if (raw_->size <= offsetof(ps_task, cgroup)) return nullptr;  // the host has no cgroups
    const ps_cgroup* cgroup = raw_->cgroup;
    while (cgroup != nullptr && !CpuSpan(cgroup->throttled).Contains(cpu()))
      cgroup = cgroup->parent;
    return cgroup;
  }

 private:
  template <class>
  friend class Table;

  const ps_task* raw_ = nullptr;
};

}  // namespace plugsched::sdk
