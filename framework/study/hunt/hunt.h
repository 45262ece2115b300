// Searches small workloads for the one on which a scheduler does worst, and simplifies that
// workload. This is the study behind `plugsched hunt`.
#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "framework/study/difference.h"
#include "framework/study/hunt/harm_evaluator.h"

namespace plugsched {

// Where a hunt starts, and how long it searches.
struct HuntOptions {
  Workload start;         // from StartingWorkload: the machine, the duration, and any tasks
  bool vary_cpus = true;  // whether the search may change the number of CPUs
  int64_t runs = 1;       // the search's budget; confirming and shrinking take some more runs
  uint64_t seed = 1;      // of the search
  bool guided = true;     // if false, the search only samples at random, for comparison

  // Harm is done either by busy tasks or by tasks that mostly sleep. This asks for the worst result
  // of whichever kind the first result is not.
  bool wants_second = false;

  std::function<void(double)> progress;  // gets the fraction that is done
};

// How the two schedulers compare on runs that had no part in choosing or simplifying a workload.
struct Confirmation {
  Difference difference;  // by how much the ConfirmingFigure is higher under the tested scheduler
  int runs = 0;           // of each scheduler
  int without_value = 0;  // the tested scheduler's runs that were cut short, or never got that far
  bool at_least = false;  // some of the tested scheduler's figures are only lower bounds

  // The tested scheduler's lowest figure in any of the runs, and the reference's highest.
  double least_tested = std::numeric_limits<double>::infinity();
  double most_reference = 0;
};

// A workload on which the tested scheduler does much worse than the reference scheduler.
struct HuntResult {
  Workload workload;
  Harm harm;           // its score is the lowest that any seed or small change of the workload gave
  std::string victim;  // the names of the victim and the favoured group of `harm`, if it has any
  std::string favoured;
  std::vector<std::string> explanation;  // a few sentences on why the victim waits
  Confirmation confirmation;
};

// Returns the worst result, and then the second if one was asked for and found. Returns no result
// if no workload reliably scores well above 1. A starting workload that cannot be run is an error.
absl::StatusOr<std::vector<HuntResult>> Hunt(HarmEvaluator& evaluator, const HuntOptions& options);

}  // namespace plugsched
