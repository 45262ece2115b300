// What a sweep keeps from each run, and how shards store it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/study/codec.h"
#include "framework/study/goal.h"

namespace plugsched {

// These metrics are kept from every run. Shards store the values in this order, so a new metric
// goes at the end.
inline constexpr std::array kSweptMetrics{
    Metric::kFinish,      Metric::kReal,        Metric::kUtilisation,  Metric::kFairness,
    Metric::kWait,        Metric::kLongestWait, Metric::kLatencyMean,  Metric::kLatencyP50,
    Metric::kLatencyP99,  Metric::kLatencyMax,  Metric::kMissed,       Metric::kLoops,
    Metric::kSwitches,    Metric::kMigrations,  Metric::kResponseMean, Metric::kResponseP50,
    Metric::kResponseP99, Metric::kResponseMax};

// `metric` must be in kSweptMetrics.
size_t SweptIndexOf(Metric metric);

// The figures of a whole run, of one group of tasks, or of one kind of request.
struct SweepFigures {
  // `metric` must be in kSweptMetrics. The result's flaw comes without a reason.
  Measurement Of(Metric metric) const;

  Measurement goal;
  std::vector<std::optional<double>> values;  // of kSweptMetrics; an older shard has fewer
  std::vector<std::string> at_least;  // the names of the metrics whose values are lower bounds
  std::vector<Flaw> flaws;            // of kSweptMetrics; an older shard has none
};

// One group of tasks, or one kind of request, in one run.
struct SweepGroup {
  std::string name;
  bool is_request = false;
  int64_t count = 0;     // of its tasks or requests
  SweepFigures figures;  // its `goal` is the goal's metric, measured for this group
};

// What is kept from the run of one setting on one seed.
struct SweepRun {
  static SweepRun Of(const RunResult& result, const std::optional<Goal>& goal, bool per_group);

  bool cut_short = false;
  SweepFigures figures;
  std::vector<std::string> findings;  // the kind of each finding
  std::vector<std::string> warnings;
  std::vector<SweepGroup> groups;  // empty unless they were asked for
};

// Whether a backlog kept growing in any of the runs.
bool IsOverloaded(std::span<const SweepRun> runs);

// Says in a word or two what is wrong with a figure that has this flaw over these runs, or gives
// an empty string. A backlog that keeps growing puts every figure in doubt, flawed or not.
std::string FlawWords(Flaw flaw, std::span<const SweepRun> runs);

inline void Walk(Codec& codec, SweepGroup& group) {
  SweepFigures& figures = group.figures;
  codec(group.name, group.is_request, group.count);
  codec.AllOf(figures, figures.goal, figures.values, figures.at_least, figures.flaws);
}

// Shards store these fields in this order. A new field goes at the end, and is read only if the
// codec is not exhausted.
inline void Walk(Codec& codec, SweepRun& run) {
  SweepFigures& figures = run.figures;
  codec(run.cut_short, figures.goal.value, figures.values, run.findings, run.warnings);
  if (codec.is_exhausted()) return;
  codec(figures.goal.at_least, figures.goal.flaw, figures.goal.reason, figures.at_least);
  if (codec.is_exhausted()) return;
  codec(figures.flaws, run.groups);
}

}  // namespace plugsched
