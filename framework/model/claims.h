// What a workload file says about its own results. `matrix` checks the file's expectations. If the
// file models a published experiment (a "case"), `compare` prints the published figures beside the
// simulated ones.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/metric.h"
#include "framework/model/setting.h"

namespace plugsched {

// A metric, and the run in which to measure it: "share of hog under ule slice=25 with two-cpus".
struct Quantity {
  Metric metric = Metric::kFinish;
  std::vector<std::string> tasks;  // empty means all tasks
  std::string scheduler;           // empty means the scheduler that is being tested
  std::vector<Setting> tunables;
  std::string variant;               // empty means the workload itself
  std::optional<double> percentile;  // only for Metric::kResponsePercentile

  // Reads the name of a metric, in lower case. Returns nullopt if no metric has that name.
  static std::optional<Quantity> OfMetricNamed(const std::string& name);

  // These are like the name and the label in MetricInfo, but with any percentile filled in.
  std::string MetricName() const;
  std::string MetricLabel() const;
};

// One quantity, or the ratio of two quantities.
struct Formula {
  std::string text;
  std::vector<Quantity> terms;
  int line = 0;

  Unit unit() const { return terms.size() > 1 ? Unit::kRatio : InfoOf(terms.front().metric).unit; }
};

// A range of acceptable values, which includes both of its ends.
struct Bound {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool Holds(std::optional<double> value) const { return value && *value >= low && *value <= high; }
};

// An [[expect]] table: a formula whose value must lie within a bound.
struct Expectation {
  std::string text;
  Formula formula;
  Bound bound;
  std::vector<std::string> schedulers;            // the schedulers to check; empty means all
  std::map<std::string, std::string> weaknesses;  // by scheduler, why it is known to fail
};

// One value of a published figure, and the formula that gives its simulated counterpart.
struct FigureRow {
  std::string label;
  Formula formula;  // every term names its scheduler

  std::string published;            // as the source gave it; empty if the source has no value
  std::optional<double> value;      // `published` as a number, if it is a single number
  std::optional<Bound> reproduced;  // the simulated values that count as reproducing it
  bool sized = false;               // the workload was fitted to this value
  std::string why;                  // why the value is not reproduced, or a remark
  std::string fitted;               // what was chosen to make this value come out, if anything
};

// A figure or table of the publication.
struct Figure {
  std::string label;
  double scale = 1;  // the workload is this many times smaller than the original
  std::vector<FigureRow> rows;
};

// All the expectations and published figures of one workload file.
struct Claims {
  std::optional<Formula> headline;  // the single value that best summarises a run
  std::vector<Expectation> expectations;

  // These members describe the published case, if the workload models one.
  std::string title;
  std::string source;
  int seeds = 1;  // each simulated value is a mean over this many seeds
  std::vector<Figure> figures;
};

}  // namespace plugsched
