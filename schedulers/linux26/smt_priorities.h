// Priorities across hardware threads. SMT siblings share a core equally, whatever the priorities of
// their tasks. To compensate, a CPU idles for a while instead of running a task that is much less
// important than the task on its sibling.
#pragma once

#include <span>
#include <vector>

#include "schedulers/linux26/domains.h"
#include "schedulers/linux26/owner.h"
#include "schedulers/linux26/run_queue.h"

namespace plugsched::linux26 {

class SmtPriorities {
 public:
  SmtPriorities(const sdk::Services& services, const Domains& domains,
                std::span<const RunQueue> queues, const Owner& owner)
      : services_(services), domains_(domains), queues_(queues), owner_(owner) {}

  bool enabled() const { return enabled_.enabled(); }

  // Whether the CPU should idle in place of running its next task. Call it once in each pick. It
  // also reschedules the siblings whose tasks that task outranks, and those that are holding back.
  bool HoldsBack(Cpu cpu);

  void RealtimeTaskStarted(Cpu cpu) const;

  // A CPU that is holding back tries again at each tick, and when a sibling picks.
  void Retry(Cpu cpu) const;
  void RetrySiblings(Cpu cpu) const;

 private:
  Cpu FavouredSibling(const Task& task) const;
  void RescheduleOutrankedSiblings(const Task& task) const;
  bool IsRealtimeTurn() const;
  bool Outlasts(const Task& task, const Task& other) const;
  const Task* UserTaskOn(Cpu cpu) const;

  sdk::Services services_;
  const Domains& domains_;
  std::span<const RunQueue> queues_;
  const Owner& owner_;
  std::vector<bool> holding_back_ = std::vector<bool>(services_.cpu_count());

  sdk::Tunable enabled_{services_,
                        {.name = "smt_priorities",
                         .help = "idle a CPU while its sibling runs a much more important task",
                         .type = PS_TUNABLE_FLAG}};
};

}  // namespace plugsched::linux26
