// Schedulers side by side on one workload, each over the same seeds.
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

struct ComparedMetric {
  Metric metric = Metric::kFinish;
  std::vector<std::optional<Spread>> values;  // for each scheduler
  std::vector<bool> best;      // or within the spread of it; all false if none is better
  bool within_spread = false;  // the values differ, but no two by more than their spread
};

struct ComparedTasks {
  std::optional<std::string> group;  // nothing for the whole run
  size_t count = 0;
  double cpu_time = 0;  // of a group, in the first run
  std::vector<ComparedMetric> metrics;
};

enum class Verdict : uint8_t {
  kPrediction,  // nothing was published
  kSized,       // met, but the workload was fitted to it
  kReproduced,
  kDirectionOnly,  // missed, but in the published order among the figure's rows
  kNotReproduced,
};

struct CaseRow {
  FigureRow row;
  std::optional<double> simulated;
  Verdict verdict = Verdict::kPrediction;
};

struct CaseFigure {
  std::string label;
  std::vector<CaseRow> rows;
};

// A published case, simulated.
struct PublishedCase {
  std::string title;
  std::string source;
  int seeds = 1;
  std::vector<CaseFigure> figures;
};

// A scheduler whose plugin broke a rule, crashed, hung or called exit.
struct SchedulerFailure {
  std::string scheduler;
  std::string message;
};

struct Comparison {
  // Gives Aborted, with the messages of all the failures, if there are any.
  absl::Status FailureStatus() const {
    std::string messages;
    for (const SchedulerFailure& failure : failures)
      absl::StrAppend(&messages, messages.empty() ? "" : "\n\n", failure.message);
    return failures.empty() ? absl::OkStatus() : absl::AbortedError(messages);
  }

  std::vector<std::string> schedulers;  // those that have a column
  int seeds = 1;
  std::vector<RunResult> runs;          // by scheduler, then by seed
  std::vector<ComparedTasks> sections;  // the whole run, then each group
  PublishedCase published;              // with no figures unless the workload is a case
  std::optional<Ranking> ranking;       // if there is a goal
  std::vector<SchedulerFailure> failures;
};

}  // namespace plugsched
