// Makes the candidate workloads of a hunt.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "framework/model/random.h"
#include "framework/study/generate/edit.h"

namespace plugsched {

// Generates small workloads at random, and makes small random changes to them. It knows nothing of
// any scheduler. A workload that it returns may be invalid, so pass it through ReadBack.
class Mutator {
 public:
  // `start` gives the machine, the duration and any tasks to start from.
  Mutator(Workload start, bool vary_cpus, uint64_t seed)
      : start_(std::move(start)), vary_cpus_(vary_cpus), random_(seed) {}

  // Returns a new random workload, or a mutation of the starting workload if that has tasks.
  Workload Generate();

  // Returns the workload with one or more changes, which may include copying a task of `donor`.
  // Both workloads must descend from the starting workload.
  Workload Mutate(Workload workload, const Workload& donor);

 private:
  bool OneIn(int cases) { return random_.Between(1, cases) == 1; }
  template <class Items>
  auto& AnyOf(Items& items) {
    return items[random_.Between(0, std::ssize(items) - 1)];
  }

  Span RandomLength();
  Step RandomBurst();
  Step RandomPause(Workload& workload);
  std::vector<Step> RandomProgram(Workload& workload);
  void AddTask(Workload& workload, TaskSpec task) const;
  void ChangeOnce(Workload& workload, const Workload& donor);
  void ChangeCpuCount(Workload& workload);
  void ChangeSteps(Workload& workload, TaskSpec& task);
  void ChangeLength(Workload& workload);
  void ChangeNice(TaskSpec& task);
  void ChangeAffinity(TaskSpec& task, int cpus);
  void AddPipe(Workload& workload);

  // These are in mutator_limits.cc.
  void ChangeLimits(Workload& workload);
  void ChangeCgroupOf(TaskSpec& task, Workload& workload);
  void ChangeSettings(CgroupSpec& cgroup);
  void ChangeReservation(TaskSpec& task);
  Bandwidth RandomBandwidth();

  Workload start_;
  bool vary_cpus_;
  Random random_;
  int max_tasks_ = std::max(6, TaskCount(start_) + 2);
};

// Rounds a length to this many significant digits.
Duration Rounded(Duration length, int digits);

}  // namespace plugsched
