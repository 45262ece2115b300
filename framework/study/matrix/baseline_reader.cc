#include "framework/study/matrix/baseline_reader.h"

#include <algorithm>
#include <limits>

#include "framework/input/document.h"
#include "framework/input/stored_format.h"
#include "framework/model/status.h"
#include "framework/os/text_file.h"

namespace plugsched {
namespace {

template <class Enum, size_t kCount>
absl::Status GetNamed(const Node& table, const char* key, Enum& value,
                      const std::array<std::string_view, kCount>& names) {
  return table.GetParsed(key, value, [&](const std::string& text) -> absl::StatusOr<Enum> {
    const auto* found = std::ranges::find(names, text);
    if (found == names.end()) return BadInput(Unknown(key, text, {names.begin(), names.end()}));
    return static_cast<Enum>(found - names.begin());
  });
}

absl::StatusOr<Reading> ReadReading(const Node& table) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  Reading reading;
  PS_RETURN_IF_ERROR(table.Get("name", reading.name));
  PS_RETURN_IF_ERROR(GetNamed(table, "unit", reading.unit, kUnitNames));
  if (const Node* value = table.Find("value");
      value != nullptr && !value->Is(Node::Type::kNothing)) {
    PS_ASSIGN_OR_RETURN(reading.measured.value, value->Number(-kLargest, kLargest));
  }
  PS_RETURN_IF_ERROR(table.Get("at_least", reading.measured.at_least));
  PS_RETURN_IF_ERROR(GetNamed(table, "flaw", reading.measured.flaw, kFlawNames));
  return reading;
}

absl::StatusOr<Conditions> ReadConditions(const Node& table) {
  PS_RETURN_IF_ERROR(table.CheckIsTable());
  Conditions conditions;
  if (const Node* duration = table.Find("duration_ns");
      duration != nullptr && !duration->Is(Node::Type::kNothing)) {
    PS_ASSIGN_OR_RETURN(const int64_t count, duration->Integer(0, kNever.count()));
    conditions.duration = Duration(count);
  }
  PS_RETURN_IF_ERROR(table.Get("cpus", conditions.cpus, 1, kMaxCpus));
  PS_RETURN_IF_ERROR(table.Get("hz", conditions.hz, 1, std::numeric_limits<int>::max()));
  PS_RETURN_IF_ERROR(table.Get("machine", conditions.machine));
  return conditions;
}

absl::StatusOr<Cell> ReadCell(const Node& table) {
  for (const char* key : {"workload", "scheduler", "seed", "outcome"}) {
    if (table.Find(key) == nullptr) return table.Error("this cell has no \"", key, "\"");
  }
  Cell cell;
  PS_RETURN_IF_ERROR(table.Get("workload", cell.workload));
  PS_RETURN_IF_ERROR(table.Get("file", cell.file));
  PS_RETURN_IF_ERROR(table.Get("machine", cell.machine));
  PS_RETURN_IF_ERROR(table.Get("scheduler", cell.scheduler));
  cell.label = cell.scheduler;
  PS_RETURN_IF_ERROR(table.Get("label", cell.label));
  PS_RETURN_IF_ERROR(table.Get("command", cell.command));
  PS_RETURN_IF_ERROR(table.GetWith("conditions", cell.conditions, ReadConditions));
  PS_RETURN_IF_ERROR(table.Get("seed", cell.seed, 0, std::numeric_limits<int64_t>::max()));
  PS_RETURN_IF_ERROR(GetNamed(table, "outcome", cell.outcome, kOutcomeNames));
  PS_ASSIGN_OR_RETURN(const std::span<const Node> readings, table.Tables("readings"));
  for (const Node& reading : readings) {
    PS_ASSIGN_OR_RETURN(cell.readings.emplace_back(), ReadReading(reading));
  }
  PS_ASSIGN_OR_RETURN(const std::span<const Node> checks, table.Tables("checks"));
  for (const Node& check : checks) {
    PS_ASSIGN_OR_RETURN(cell.checks.emplace_back().reading, ReadReading(check));
    PS_RETURN_IF_ERROR(GetNamed(check, "outcome", cell.checks.back().outcome, kOutcomeNames));
  }
  PS_ASSIGN_OR_RETURN(const std::span<const Node> findings, table.Tables("findings"));
  for (const Node& finding : findings) {
    PS_RETURN_IF_ERROR(finding.Get("kind", cell.findings.emplace_back().kind));
  }
  return cell;
}

}  // namespace

absl::StatusOr<std::vector<Cell>> ReadBaselineFile(const std::string& path) {
  const absl::Status not_a_matrix =
      At({path}, BadInput("a baseline is what plugsched matrix --format json writes; this is not"));
  PS_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kLargestStoredFile));
  if (!Trimmed(text).starts_with('{')) return not_a_matrix;
  PS_ASSIGN_OR_RETURN(const Node root, ParseLooseJson(text, path));
  const Node* version = root.Find("format_version");
  if (version == nullptr || root.Find("cells") == nullptr) return not_a_matrix;
  PS_RETURN_IF_ERROR(At(version->origin(), CheckFormatVersion(*version)));
  PS_ASSIGN_OR_RETURN(const std::span<const Node> tables, root.Tables("cells"));
  std::vector<Cell> cells;
  for (const Node& table : tables) {
    PS_ASSIGN_OR_RETURN(cells.emplace_back(), ReadCell(table));
  }
  return cells;
}

}  // namespace plugsched
