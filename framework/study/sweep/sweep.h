// Runs one workload under many settings, ranks them, and tries the winner again.
#pragma once

#include <map>
#include <vector>

#include "framework/study/runs.h"
#include "framework/study/shard/run_shard.h"
#include "framework/study/sweep/sweep_result.h"

namespace plugsched {

struct SweepPlan {
  Job JobFor(const SweepSetting& setting, Contender& contender, uint64_t seed) const;
  size_t runs() const { return sweep.settings.size() * sweep.seeds.size(); }

  Sweep sweep;                        // with no runs and no verdicts
  std::map<int, Workload> workloads;  // by number of CPUs
  std::map<std::string, Plugin> plugins;
};

// Refuses a plan of which any run could not start. Gives warnings.
absl::StatusOr<std::vector<std::string>> CheckPlan(const SweepPlan& plan);

// Makes the runs of the shard_run's shard.
absl::Status RunSweep(const SweepPlan& plan, ShardRun& shard_run);

// From a shard that has every run.
absl::StatusOr<Sweep> ConcludeSweep(const SweepPlan& plan, const Shard& shard,
                                    const StudyOptions& options);

}  // namespace plugsched
