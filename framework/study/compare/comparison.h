// The result of `compare`: several schedulers on one workload, each with the same seeds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "framework/model/claims.h"
#include "framework/model/metric.h"
#include "framework/model/result.h"
#include "framework/study/goal.h"

namespace plugsched {

// One row of the table.
struct ComparedMetric {
  Metric metric = Metric::kFinish;
  std::vector<std::optional<Spread>> values;  // for each scheduler
  std::vector<bool> best;      // includes near ties; all false if no scheduler is better
  bool within_spread = false;  // the values differ, but no two by more than their spread
};

// One section of the table, about the whole run or about one group of tasks.
struct ComparedTasks {
  std::optional<std::string> group;  // empty for the whole run
  size_t count = 0;                  // the number of tasks
  double cpu_time = 0;               // a group's CPU time in the first run
  std::vector<ComparedMetric> metrics;
};

// How a simulated figure compares with the published one.
enum class Verdict : uint8_t {
  kPrediction,  // nothing was published
  kSized,       // it matches, but the workload was fitted to it
  kReproduced,
  kDirectionOnly,  // it misses, but the rows come in the published order
  kNotReproduced,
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

  std::vector<std::string> schedulers;  // the schedulers that have a column
  int seeds = 1;
  std::vector<RunResult> runs;          // by scheduler, then by seed
  std::vector<ComparedTasks> sections;  // the whole run, then each group
  PublishedCase published;              // has no figures unless the workload is a case
  std::optional<Ranking> ranking;       // if there is a goal
  std::vector<SchedulerFailure> failures;
};

}  // namespace plugsched
