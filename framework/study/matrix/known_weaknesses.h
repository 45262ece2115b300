// A plugin's author cannot edit the shipped workloads, so keeps the plugin's known weaknesses in a
// file of their own, for --known:
//
//   [[known]]
//   workload = "desktop"
//   check = "missed_share of audio <= 1%"
//   scheduler = "mine"
//   why = "a task that wakes waits behind the hogs"
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/text.h"
#include "framework/study/matrix/matrix_result.h"

namespace plugsched {

inline constexpr size_t kLargestKnownFile = size_t{1} << 20;

// One [[known]] table, for one scheduler.
struct KnownWeakness {
  Origin origin;
  std::string workload;  // a row's name, or the end of a file's path
  std::string check;
  std::string scheduler;  // a label, or a plugin's name
  std::string why;
};

absl::StatusOr<std::vector<KnownWeakness>> ReadKnownWeaknesses(const std::string& path);

// Whether the file is clearly a list of known weaknesses, rather than a workload.
bool HoldsKnownWeaknesses(const std::string& path);

// Gives the entries that are about the workload in this file.
std::vector<KnownWeakness> KnownWeaknessesOf(const std::string& file,
                                             const std::vector<KnownWeakness>& all);

// Turns a failure into a known weakness, and a pass into an unexpected pass.
void MarkAsKnown(const std::string& why, Check& check);

// Marks the cell's checks. `known` must be about the cell's workload.
void ApplyKnownWeaknesses(const std::vector<KnownWeakness>& known, Cell& cell);

// Gives warnings about the entries that match no check of the matrix.
std::vector<std::string> UnmatchedWeaknesses(const std::vector<KnownWeakness>& all,
                                             const Matrix& matrix);

// Gives the [[known]] table that would accept the failure of this check.
std::string KnownWeaknessToml(const Cell& cell, const Check& check);

}  // namespace plugsched
