// The result of `compare`: a column for each scheduler on each form of a workload, all with the
// same seeds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "framework/model/claims.h"
#include "framework/model/metric.h"
#include "framework/model/result.h"
#include "framework/study/fragility.h"
#include "framework/study/ranking.h"

namespace plugsched {

// How a cell stands in a row that has a real difference. kUnsure is behind the best, but there are
// not enough runs to tell whether that is real. kOtherWork may be in any row, and is not judged,
// because its tasks were not given the same work as in the first column that has them.
enum class Mark : uint8_t { kNone, kBest, kUnsure, kWorst, kOtherWork };

// One scheduler on one workload.
struct ComparedColumn {
  std::string name;      // "ule", or "ule [hog: nice 19]" if there are several workloads
  size_t contender = 0;  // these are indices in the lists that were given to Compare
  size_t workload = 0;
  Fragility fragility;
};

// One cell of the table.
struct ComparedValue {
  std::optional<Spread> value;
  bool at_least = false;
  Mark mark = Mark::kNone;
};

// One row of the table. The members that judge it stay empty if its metric has no better direction.
struct ComparedMetric {
  Goal goal;
  std::vector<ComparedValue> values;  // for each column
  bool could_be_chance = false;       // the values differ, but no difference is real
  std::string best;                   // see BestOf and WorstOf
  std::string worst;
  Measurement recorded;  // has no value without Comparison::recorded
};

// One section of the table, about the whole run, one kind of request, one cgroup or one group of
// tasks.
struct ComparedTasks {
  std::optional<std::string> group;  // empty for the whole run
  size_t count = 0;                  // the number of tasks
  bool is_shown = true;              // of many groups, a table shows only the busiest
  std::vector<ComparedMetric> metrics;
  bool is_request = false;  // `group` names a kind of request
  bool is_cgroup = false;   // `group` is the path of a cgroup
};

// How a simulated figure compares with the published one.
enum class Verdict : uint8_t {
  kPrediction,  // nothing was published
  kSized,       // it matches, but the workload was fitted to it
  kReproduced,
  kDirectionOnly,  // it misses, but the rows come in the published order
  kNotReproduced,
  kFitted,  // it matches, but the row says what in the plugin or the workload was fitted to it
};

// One published value, with the simulated value beside it.
struct CaseRow {
  FigureRow row;
  std::optional<double> simulated;
  Verdict verdict = Verdict::kPrediction;
};

// The rows that the source measured together, such as one time under each scheduler.
struct CaseFigure {
  std::string label;
  std::vector<CaseRow> rows;
};

// A published experiment, with our simulation of each of its figures.
struct PublishedCase {
  std::string title;
  std::string source;
  int seeds = 1;
  std::vector<CaseFigure> figures;
};

// A scheduler whose plugin broke a rule, crashed, hung or called exit.
struct SchedulerFailure {
  std::optional<std::string> scheduler;  // empty if it failed in a run for a published figure
  std::string message;
  std::string column;  // if it failed on one of several workloads, the name of that column
};

// Everything that `compare` reports.
struct Comparison {
  // Gives Aborted, with the messages of all the failures, if there are any.
  absl::Status FailureStatus() const {
    std::string messages;
    for (const SchedulerFailure& failure : failures)
      absl::StrAppend(&messages, messages.empty() ? "" : "\n\n", failure.message);
    return failures.empty() ? absl::OkStatus() : absl::AbortedError(messages);
  }

  const RunResult& first_run() const { return runs.front().front(); }
  int seeds() const { return static_cast<int>(runs.front().size()); }

  std::vector<ComparedColumn> columns;       // by scheduler, then by workload
  std::vector<std::vector<RunResult>> runs;  // by column, then by seed
  int seeds_asked_for = 1;                   // the further seeds were added to settle the verdict
  std::vector<ComparedTasks> sections;       // the whole run, the requests, cgroups and groups
  std::optional<ComparedMetric> headline;    // the row of the ranking, if no section has that row
  PublishedCase published;                   // has no figures unless the workload is a case
  std::optional<Ranking> ranking;            // empty for one column without a goal
  bool has_goal = false;                     // the user chose the ranking's goal
  std::vector<SchedulerFailure> failures;
  bool has_several_workloads = false;  // the columns show variants or what-ifs
  std::vector<Caveat> doubts;          // about the replay, if the workload comes from a trace

  // What the traced kernel really did. It is shown for reference, and is not one of `columns`.
  std::optional<RunResult> recorded;
};

}  // namespace plugsched
