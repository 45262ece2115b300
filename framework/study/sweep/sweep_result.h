// The result of `sweep`: one workload under each combination of scheduler, tunables, number of CPUs
// and seed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/study/codec.h"
#include "framework/study/ranking.h"

namespace plugsched {

inline constexpr int64_t kMaxSweepRuns = 100'000;

// These metrics are kept from every run. Shards store the values in this order.
inline constexpr std::array kSweptMetrics{
    Metric::kFinish,     Metric::kReal,        Metric::kUtilisation, Metric::kFairness,
    Metric::kWait,       Metric::kLongestWait, Metric::kLatencyMean, Metric::kLatencyP50,
    Metric::kLatencyP99, Metric::kLatencyMax,  Metric::kMissed,      Metric::kLoops,
    Metric::kSwitches,   Metric::kMigrations};

// One combination of scheduler, tunables and number of CPUs.
struct SweepSetting {
  // Gives the setting as a command line has it, but without "cpusched=".
  std::string Name() const {
    std::string name;
    for (const Setting& tunable : tunables)
      absl::StrAppend(&name, name.empty() ? "" : " ", scheduler, ".", tunable.name, "=",
                      tunable.value);
    return name.empty() ? scheduler : name;
  }

  // `tunable` has the scheduler's name in front.
  std::optional<std::string> ValueOf(const std::string& tunable) const {
    for (const Setting& own : tunables) {
      if (scheduler + "." + own.name == tunable) return own.value;
    }
    return std::nullopt;
  }

  std::string scheduler;          // its label, if it has one
  std::vector<Setting> tunables;  // without the scheduler's name in front
  int cpus = 1;
  std::string plugin;  // the name of the scheduler's plugin
};

// What is kept from the run of one setting on one seed.
struct SweepRun {
  bool cut_short = false;
  Measurement goal;
  std::vector<std::optional<double>> values;  // of kSweptMetrics
  std::vector<std::string> findings;          // the kind of each finding
  std::vector<std::string> warnings;
  std::vector<std::string> at_least;  // the names of the metrics whose values are lower bounds
};

// Shards store these fields in this order. A new field goes at the end, and is read only if the
// codec is not exhausted.
inline void Walk(Codec& codec, SweepRun& run) {
  codec(run.cut_short, run.goal.value, run.values, run.findings, run.warnings);
  if (codec.is_exhausted()) return;
  codec(run.goal.at_least, run.goal.flaw, run.goal.reason, run.at_least);
}

// The ranking and the winner for one number of CPUs.
struct SweepVerdict {
  int cpus = 1;
  Ranking ranking;
  SweepSetting winner;
  std::vector<std::string> kernel_tunables;  // the winner's tunables, as the real kernel names them

  // Ranks the best few settings and the winner's defaults on seeds that the sweep did not use.
  Ranking confirmation;
  bool confirmed = false;
};

// Everything that `sweep` reports.
struct Sweep {
  const SweepRun& RunOf(size_t setting, size_t seed) const {
    return runs[setting * seeds.size() + seed];
  }

  std::string workload;
  std::vector<std::string> tunables;  // "scheduler.tunable", of all the settings
  std::vector<SweepSetting> settings;
  std::vector<int64_t> seeds;
  std::vector<SweepRun> runs;
  std::optional<Goal> goal;
  std::vector<SweepVerdict> verdicts;
};

}  // namespace plugsched
