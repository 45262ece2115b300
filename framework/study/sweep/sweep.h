// Runs one workload under many settings, and ranks them within each condition. The best settings
// then run again on fresh seeds, to confirm the winner.
#pragma once

#include <map>
#include <vector>

#include "framework/study/job_runner.h"
#include "framework/study/shard/run_shard.h"
#include "framework/study/sweep/sweep_result.h"

namespace plugsched {

// A sweep that has yet to run: its settings and seeds, and the workloads and plugins that they use.
struct SweepPlan {
  // Sets the tunables of `contender`, which the job then points to.
  Job JobFor(const SweepSetting& setting, Contender& contender, uint64_t seed) const;
  size_t runs() const { return sweep.settings.size() * sweep.seeds.size(); }

  Sweep sweep;                            // as yet without runs or verdicts
  std::vector<Workload> workloads;        // one for each of the sweep's conditions
  std::map<std::string, Plugin> plugins;  // by label, or else by name
  std::optional<int> max_seeds;           // for confirming a winner
  double margin = kDefaultMargin;
};

// Gives every combination of the values that the contender's tunables list; the last tunable varies
// fastest. Adds the tunables' names to `sweep`.
absl::StatusOr<std::vector<SweepSetting>> Combinations(const Contender& contender,
                                                       const Workload& workload,
                                                       const JobRunner& runner, Sweep& sweep);

absl::Status CheckSweepSize(size_t runs);

// Refuses the plan if any of its runs could not start, and otherwise gives warnings about it.
absl::StatusOr<std::vector<std::string>> CheckPlan(const SweepPlan& plan, const JobRunner& runner);

// Makes the runs that belong to the shard.
absl::Status RunSweep(const SweepPlan& plan, ShardRun& shard_run);

// Ranks the settings and confirms the winners. The shard must hold every run.
absl::StatusOr<Sweep> ConcludeSweep(const SweepPlan& plan, const Shard& shard,
                                    const JobRunner& runner);

}  // namespace plugsched
