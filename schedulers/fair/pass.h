// One load-balancing pass: a CPU examines one of its domains and pulls tasks from another group.
#pragma once

#include <cstdint>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/fair/imbalance.h"
#include "schedulers/fair/run_queue.h"

namespace plugsched::fair {

// The balancer moves no task whose cgroup is throttled where the task is, or where it would go.
inline bool IsHeldByQuota(const Task& task, Cpu destination) {
  return task.queue->branch() != nullptr &&
         (IsThrottledOn(task, task.home->cpu()) || IsThrottledOn(task, destination));
}

class Pass {
 public:
  enum class Outcome : uint8_t {
    kBalanced,
    kMoved,
    kFailed,  // something should have moved, but nothing could
    kBarred   // affinity or quotas ruled out every task
  };

  struct Request {
    RunQueue& puller;
    const Domain& local;  // the puller's group
    int64_t failures;     // passes in a row that have failed here
    bool newly_idle;
  };

  Pass(const System& system, Mover& mover, const Request& request)
      : system_(system), mover_(mover), request_(request), domain_(*request.local.parent) {}

  Outcome Run();

  bool was_for_misfit() const { return imbalance_.unit == Imbalance::Unit::kMisfit; }

 private:
  Outcome TrySources();
  bool MayPull(const Task& task) const {
    return task.MayRunOn(request_.puller.cpu()) && !IsHeldByQuota(task, request_.puller.cpu());
  }
  void Drop(Cpu cpu);
  void DropBarredSources();
  bool IsWorthTrying(const RunQueue& source) const;
  int64_t Lead(const RunQueue& source, const RunQueue& other) const;
  bool MayHoldBetterSource(const Domain& group, const RunQueue* best) const;
  RunQueue* ChooseSource(const Domain& group, RunQueue* best = nullptr) const;
  Outcome PullFrom(RunQueue& source);
  size_t Examine(RunQueue& source, size_t standby);
  bool TryToMove(Task& task, const RunQueue& destination);
  bool IsCacheHot(const Task& task, const RunQueue& destination) const;
  Outcome PullByForce(RunQueue& source);

  const System& system_;
  Mover& mover_;
  const Request request_;
  Domain& domain_;

  Imbalance imbalance_;  // what is left to move
  bool from_idle_cpu_ = false;
  bool moved_ = false;
  bool met_allowed_task_ = false;
  bool met_barred_task_ = false;
  std::vector<Domain*> dropped_;  // the CPUs that have been given up as sources
};

}  // namespace plugsched::fair
