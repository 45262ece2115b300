// The result of `matrix`: a cell for each combination of workload, machine, scheduler and seed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framework/model/claims.h"
#include "framework/model/measurement.h"
#include "framework/model/metric.h"
#include "framework/model/result.h"
#include "framework/study/codec.h"
#include "framework/study/matrix/conditions.h"

namespace plugsched {

// The outcomes of a check or a cell, in order of severity.
// A cell takes the most severe outcome among its checks.
enum class Outcome : uint8_t {
  kSkipped,    // the workload cannot run on this machine
  kUnchecked,  // it ran, and no expectation applies
  kPassed,
  kKnownWeakness,
  kUnexpectedPass,  // a known weakness has gone, on every seed
  kFailed,
  kBroken,  // the plugin broke a rule, crashed, hung or called exit
};

inline constexpr std::array<std::string_view, 7> kOutcomeNames{
    "skipped", "unchecked", "passed", "known_weakness", "unexpected_pass", "failed", "broken"};

inline std::string NameOf(Outcome outcome) {
  return std::string(kOutcomeNames[static_cast<size_t>(outcome)]);
}
inline bool IsUnexpected(Outcome outcome) { return outcome >= Outcome::kUnexpectedPass; }

// One measured value of a cell.
struct Reading {
  std::string name;
  Unit unit = Unit::kCount;
  Measurement measured;

  // Says which values are better: lower ones if only `high` is finite, higher ones if only `low`
  // is, and otherwise those nearer to the range. It is absent if no direction is better.
  std::optional<Bound> aim;
};

// The result of testing one expectation in one cell.
struct Check {
  Reading reading;  // named by the expectation's text
  Outcome outcome = Outcome::kPassed;
  int line = 0;
  std::string weakness;  // the reason, if it is known to fail
  Origin known_at;       // where that reason is, if it is not in the workload
};

// The name of the failed check that a cell gets if a deadlock or a stall cuts its run short.
inline constexpr const char* kRunEndsCheck = "the run comes to its end";

// One scheduler on one workload, machine and seed.
struct Cell {
  std::string workload;  // a short name
  std::string file;
  std::string machine;    // empty for the workload's own
  std::string scheduler;  // the plugin's name
  std::string label;      // the column's name, which is the plugin's unless the user gave a label
  uint64_t seed = 1;
  std::string command;  // repeats this cell alone

  std::optional<Conditions> conditions;  // a baseline from release 1 has none
  Conditions file_conditions;            // as they would be without the command line's options
  bool random = false;                   // the workload's work depends on the seed
  bool shipped = false;                  // the workload comes with plugsched
  std::vector<Caveat> doubts;            // about the replay, if the workload comes from a trace

  Outcome outcome = Outcome::kUnchecked;
  std::string note;               // why it is broken, skipped or unchecked
  std::vector<Reading> readings;  // the headline first
  std::vector<Check> checks;
  std::vector<Finding> findings;
  std::vector<std::string> warnings;

  // Whether a name in a file refers to this cell's scheduler.
  bool AnswersTo(const std::string& name) const { return name == label || name == scheduler; }

  std::string RowName() const { return machine.empty() ? workload : workload + " on " + machine; }
  std::string SquareName() const { return RowName() + " under " + label; }
  std::string Name() const { return SquareName() + ", seed " + std::to_string(seed); }
};

// The cells of one scheduler in one row, one for each seed.
using Square = std::span<const Cell>;

// A shard stores a cell's results, but not the members that say which cell it is. The order of the
// fields is fixed: a new field goes at the end, and is read only if the codec is not exhausted.
inline void Walk(Codec& codec, Unit& unit) { codec.Below(unit, kUnitNames.size()); }
inline void Walk(Codec& codec, Outcome& outcome) { codec.Below(outcome, kOutcomeNames.size()); }
inline void Walk(Codec& codec, Reading& reading) {
  codec(reading.name, reading.unit, reading.measured.value);
}
inline void Walk(Codec& codec, Check& check) {
  codec(check.reading, check.outcome, check.line, check.weakness);
}
inline void Walk(Codec& codec, Cell& cell) {
  codec(cell.outcome, cell.note, cell.readings, cell.checks, cell.findings, cell.warnings);
  if (codec.is_exhausted()) return;
  const auto walk_flaw = [&](Measurement& one) { codec(one.at_least, one.flaw, one.reason); };
  for (Reading& reading : cell.readings) walk_flaw(reading.measured);
  for (Check& check : cell.checks) walk_flaw(check.reading.measured);
}

// How one figure differs from the baseline, which is the saved result of an earlier matrix.
struct FigureChange {
  enum class Verdict : uint8_t {
    kNeither,    // the change is within the margin, or no direction is better
    kUndecided,  // the change could be chance
    kBetter,
    kWorse,
  };

  std::string name;
  Unit unit = Unit::kCount;
  Measurement before;  // each is a mean over the seeds that both matrices have
  Measurement after;
  Verdict verdict = Verdict::kNeither;

  // A gate watches this figure, and it may have moved by more than the limit, and not for the
  // better.
  bool over_limit = false;

  // Two lower bounds say nothing about which true value is the lower.
  bool IsFlawedInBoth() const { return before.flaw != Flaw::kNone && after.flaw != Flaw::kNone; }
  bool IsRegression() const { return over_limit && verdict == Verdict::kWorse; }
};

inline std::string_view NameOf(FigureChange::Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames{"neither", "undecided", "better", "worse"};
  return kNames[static_cast<size_t>(verdict)];
}

// How a square differs from the baseline.
struct SquareChange {
  size_t first_cell = 0;            // an index into Matrix::cells
  std::string name;                 // it says which seeds were compared
  int seeds = 0;                    // how many seeds both matrices have
  std::string obstacle;             // why the figures cannot be compared; empty if they can
  std::vector<std::string> events;  // the changes of outcomes, checks and findings
  std::vector<FigureChange> figures;
};

// How a cell differs from the baseline.
struct CellChange {
  enum class Kind : uint8_t { kChanged, kNew, kNotRun };

  std::string cell;
  Kind kind = Kind::kChanged;
  std::vector<std::string> differences;
};

// Everything that differs from the baseline.
struct MatrixChanges {
  std::vector<CellChange> cells;
  std::vector<SquareChange> squares;  // in the order of the matrix

  std::optional<double> limit;  // the fraction that --fail-on-regression allows
  int64_t figures_gated = 0;    // the headline and checked figures that were compared
  std::string gate_options;     // added to a cell's command, these repeat its regression
};

// Everything that `matrix` reports.
struct Matrix {
  std::vector<std::string> schedulers;  // the names of the columns
  int seeds = 1;
  std::vector<Cell> cells;               // by workload and machine, then by scheduler, then by seed
  std::optional<MatrixChanges> changes;  // if there is a baseline

  Square SquareAt(size_t first_cell) const { return Square(cells).subspan(first_cell, seeds); }
};

}  // namespace plugsched
