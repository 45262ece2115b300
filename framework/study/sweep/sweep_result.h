// The results of one workload under many settings: schedulers x tunables x numbers of CPUs x seeds.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/study/codec.h"
#include "framework/study/goal.h"

namespace plugsched {

inline constexpr int64_t kMaxSweepRuns = 100'000;

// What is kept of every run. Shards store the values in this order.
inline constexpr std::array kSweptMetrics{
    Metric::kFinish,     Metric::kReal,        Metric::kUtilisation, Metric::kFairness,
    Metric::kWait,       Metric::kLongestWait, Metric::kLatencyMean, Metric::kLatencyP50,
    Metric::kLatencyP99, Metric::kLatencyMax,  Metric::kMissed,      Metric::kLoops,
    Metric::kSwitches,   Metric::kMigrations};

struct SweepSetting {
  // As on a command line, without "cpusched=".
  std::string Name() const {
    std::string name;
    for (const Setting& tunable : tunables)
      absl::StrAppend(&name, name.empty() ? "" : " ", scheduler, ".", tunable.name, "=",
                      tunable.value);
    return name.empty() ? scheduler : name;
  }

  std::string scheduler;
  std::vector<Setting> tunables;  // without its name in front
  int cpus = 1;
};

struct SweepRun {
  bool cut_short = false;
  std::optional<double> goal;
  std::vector<std::optional<double>> values;  // of kSweptMetrics
  std::vector<std::string> findings;          // their kinds
  std::vector<std::string> warnings;
};

// Shards store these fields in this order. A new field goes at the end, and is read only if the
// codec is not at_end.
inline void Walk(Codec& codec, SweepRun& run) {
  codec(run.cut_short, run.goal, run.values, run.findings, run.warnings);
}

// Settings are ranked apart for each number of CPUs.
struct SweepVerdict {
  int cpus = 1;
  Ranking ranking;
  SweepSetting winner;
  std::vector<std::string> originals;  // its tunables under the original's names

  // The best few and the winner's defaults, on seeds that the sweep did not use.
  Ranking confirmation;
  bool confirmed = false;
};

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
