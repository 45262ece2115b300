// The result of `sweep`: one workload under each combination of scheduler, tunables, condition and
// seed.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/study/ranking.h"
#include "framework/study/sweep/sweep_run.h"

namespace plugsched {

inline constexpr int64_t kMaxSweepRuns = 100'000;

// Everything about a run that is not the scheduler's doing. Settings are ranked only within one
// condition, because a lighter load or a larger machine would always win.
struct SweepCondition {
  // For example "on 2 CPUs", or "with gap=300us, hz=250 on 2 CPUs".
  std::string Where() const;

  std::vector<Setting> params;  // those that the command line sets
  std::string variant;
  std::string machine;  // as --machine names it; empty for the workload's own
  int hz = 0;
  int cpus = 1;

  // The parameters, variant, machine and tick rate, but only those that the sweep varies. Every
  // condition of a sweep has the same names here.
  std::vector<Setting> swept;
};

// One combination of scheduler and tunables, in one condition.
struct SweepSetting {
  // Gives the scheduler and tunables as a command line has them, but without "cpusched=".
  std::string Name() const;

  // `tunable` has the scheduler's name in front.
  std::optional<std::string> ValueOf(const std::string& tunable) const;

  std::string scheduler;          // its label, if it has one
  std::vector<Setting> tunables;  // without the scheduler's name in front
  size_t condition = 0;           // an index in Sweep::conditions
  std::string plugin;             // the name of the scheduler's plugin
};

// The ranking and the winner in one condition.
struct SweepVerdict {
  size_t condition = 0;
  Ranking ranking;
  SweepSetting winner;
  std::vector<std::string> kernel_tunables;  // the winner's tunables, as the real kernel names them

  // Ranks the best few settings and the winner's defaults on seeds that the sweep did not use.
  Ranking confirmation;
  bool confirmed = false;
};

// A bound that the goal should meet.
struct SweepTarget {
  std::string text;  // such as "<= 20ms"
  Bound bound;
};

// Everything that `sweep` reports.
struct Sweep {
  const SweepRun& RunOf(size_t setting, size_t seed) const {
    return runs[setting * seeds.size() + seed];
  }

  std::span<const SweepRun> RunsOf(size_t setting) const {
    return std::span(runs).subspan(setting * seeds.size(), seeds.size());
  }

  // Calls `visit` with the setting, the seed and the record of each run.
  template <class Visitor>
  void ForEachRun(Visitor visit) const {
    for (size_t setting = 0; setting < settings.size(); ++setting) {
      for (size_t seed = 0; seed < seeds.size(); ++seed)
        visit(settings[setting], seeds[seed], RunOf(setting, seed));
    }
  }

  // Whether the goal is this metric of the whole run.
  bool IsGoal(Metric metric) const {
    return goal && goal->metric() == metric && goal->Task().empty();
  }

  // Gives what tells a condition from the sweep's others, as in "gap=300us on 2 CPUs".
  std::string NameOf(size_t condition) const;

  std::string workload;
  std::vector<std::string> tunables;   // "scheduler.tunable", of all the settings
  std::vector<SweepSetting> settings;  // the condition varies fastest
  std::vector<int64_t> seeds;
  std::vector<SweepRun> runs;
  std::optional<Goal> goal;
  std::vector<SweepVerdict> verdicts;  // one for each condition, if there is a goal
  std::vector<SweepCondition> conditions;
  bool varies_cpus = false;  // --cpus lists several numbers
  bool per_group = false;    // the runs keep the figures of each group and each kind of request
  std::optional<SweepTarget> target;
  std::vector<std::string> what_ifs;  // these apply to every run
  std::vector<Caveat> doubts;         // about the replay, if the workload comes from a trace
};

}  // namespace plugsched
