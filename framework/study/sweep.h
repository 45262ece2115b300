// Runs one workload under many settings, ranks them, and tries the winner again.
#pragma once

#include <map>
#include <vector>

#include "framework/model/sweep.h"
#include "framework/study/pieces.h"
#include "framework/study/runs.h"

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

// Makes the runs of the workshop's shard.
absl::Status RunSweep(const SweepPlan& plan, Workshop& workshop);

// From a shard that has every run.
absl::StatusOr<Sweep> ConcludeSweep(const SweepPlan& plan, const Shard& shard,
                                    const StudyOptions& options);

}  // namespace plugsched
