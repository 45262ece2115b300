// What a workload file says about its own results: expectations, which the matrix checks, and the
// published figures of a case, which compare puts beside the simulated ones.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "framework/model/metric.h"
#include "framework/model/setting.h"

namespace plugsched {

// "share of hog under ule slice=25 with two-cpus": a metric, and the run to take it from.
struct Quantity {
  Metric metric = Metric::kFinish;
  std::vector<std::string> tasks;  // none for all
  std::string scheduler;           // empty for whichever is being judged
  std::vector<Setting> tunables;
  std::string variant;  // empty for the workload itself
};

// A quantity, or the ratio of two.
struct Formula {
  std::string text;
  std::vector<Quantity> terms;
  int line = 0;

  Unit unit() const { return terms.size() > 1 ? Unit::kRatio : InfoOf(terms.front().metric).unit; }
};

// Both ends are included.
struct Bound {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool Holds(std::optional<double> value) const { return value && *value >= low && *value <= high; }
};

struct Expectation {
  std::string text;
  Formula formula;
  Bound bound;
  std::vector<std::string> schedulers;            // those that it is for; none for all
  std::map<std::string, std::string> weaknesses;  // why a scheduler is known to fail it
};

struct FigureRow {
  std::string label;
  Formula formula;  // every term names its scheduler

  std::string published;            // as the source gave it; empty for a plain prediction
  std::optional<double> value;      // the same, if it is one number
  std::optional<Bound> reproduced;  // what counts as meeting it
  bool sized = false;               // the workload was fitted to it
  std::string why;                  // the cause of a miss, or a remark
};

struct Figure {
  std::string label;
  double scale = 1;  // the workload is this many times smaller than the original
  std::vector<FigureRow> rows;
};

struct Claims {
  std::optional<Formula> headline;  // the one figure that sums a run up
  std::vector<Expectation> expectations;

  std::string title;
  std::string source;
  int seeds = 1;  // the figures are means over this many
  std::vector<Figure> figures;
};

}  // namespace plugsched
