// The result of `matrix`: a cell for each combination of workload, machine, scheduler and seed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/model/metric.h"
#include "framework/model/result.h"
#include "framework/study/codec.h"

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
  std::optional<double> value;
};

// The result of testing one expectation in one cell.
struct Check {
  Reading reading;  // named by the expectation's text
  Outcome outcome = Outcome::kPassed;
  int line = 0;
  std::string weakness;  // the reason, if it is known to fail
};

// One scheduler on one workload, machine and seed.
struct Cell {
  std::string workload;  // a short name
  std::string file;
  std::string machine;  // empty for the workload's own
  std::string scheduler;
  uint64_t seed = 1;
  std::string command;  // repeats this cell alone

  Outcome outcome = Outcome::kUnchecked;
  std::string note;               // why it is broken, skipped or unchecked
  std::vector<Reading> readings;  // the headline first
  std::vector<Check> checks;
  std::vector<Finding> findings;
  std::vector<std::string> warnings;

  std::string RowName() const { return machine.empty() ? workload : workload + " on " + machine; }
  std::string Name() const {
    return RowName() + " under " + scheduler + ", seed " + std::to_string(seed);
  }
};

// A shard stores a cell's results, but not the members that say which cell it is. The order of the
// fields is fixed: a new field goes at the end, and is read only if the codec is not at_end.
inline void Walk(Codec& codec, Unit& unit) { codec.Below(unit, kUnitNames.size()); }
inline void Walk(Codec& codec, Outcome& outcome) { codec.Below(outcome, kOutcomeNames.size()); }
inline void Walk(Codec& codec, Reading& reading) {
  codec(reading.name, reading.unit, reading.value);
}
inline void Walk(Codec& codec, Check& check) {
  codec(check.reading, check.outcome, check.line, check.weakness);
}
inline void Walk(Codec& codec, Cell& cell) {
  codec(cell.outcome, cell.note, cell.readings, cell.checks, cell.findings, cell.warnings);
}

// How a cell differs from the baseline, which is the saved result of an earlier matrix.
struct CellChange {
  enum class Kind : uint8_t { kChanged, kNew, kNotRun };

  std::string cell;
  Kind kind = Kind::kChanged;
  std::vector<std::string> differences;
  size_t slight = 0;  // how many of the differences are under 1%; they are listed last
};

// Everything that `matrix` reports.
struct Matrix {
  std::vector<std::string> schedulers;
  int seeds = 1;
  std::vector<Cell> cells;  // by workload and machine, then by scheduler, then by seed
  std::optional<std::vector<CellChange>> changes;  // since the baseline, if there is one
};

}  // namespace plugsched
