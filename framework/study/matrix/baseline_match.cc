#include "framework/study/matrix/baseline_match.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <tuple>

#include "framework/model/text.h"
#include "framework/study/matrix/workload_files.h"

namespace plugsched {
namespace {

// Gives the value of an option in a cell's command, where another option follows each value.
std::optional<std::string> OptionIn(const std::string& command, const std::string& option) {
  const size_t found = command.rfind(" " + option + " ");
  if (found == std::string::npos) return std::nullopt;
  const size_t start = found + option.size() + 2;
  std::string value = command.substr(start, command.find(" --", start) - start);
  std::erase(value, '\'');
  return value;
}

// Release 1 stored no conditions. They were those of the workload's file, changed by the options in
// the cell's command.
Conditions ConditionsInCommand(const Cell& before, const Cell& after, const Conditions& now) {
  Conditions conditions = after.file_conditions;
  if (const auto machine = OptionIn(before.command, "--machine")) {
    conditions.machine = before.machine == after.machine ? now.machine : *machine;
    conditions.cpus = now.cpus;
  }
  if (const auto duration = OptionIn(before.command, "--duration"))
    conditions.duration = ParseDuration(*duration).value_or(Duration(0));
  for (const auto& [option, number] :
       {std::pair{"--cpus", &conditions.cpus}, std::pair{"--hz", &conditions.hz}}) {
    if (const auto text = OptionIn(before.command, option))
      *number = static_cast<int>(ParseInteger(*text).value_or(0));
  }
  return conditions;
}

// The cells of one row of the baseline.
struct SavedRow {
  using Column = std::map<uint64_t, const Cell*>;  // by seed

  const Cell* sample = nullptr;
  std::map<std::string, Column> columns;  // by label
  bool taken = false;
};

// A workload's short name depends on which others are run with it, and its path on where it is.
// Either may identify it. Release 1 left "hunted/" and kept ".toml" before ".gz" in a name.
std::array<std::string, 3> KeysOfWorkload(const Cell& cell) {
  return {"file " + Printable(cell.file), "name " + Printable(cell.workload),
          "own " + Printable(OwnNameOf(cell.file.empty() ? cell.workload : cell.file))};
}

// Matches the rows of a matrix with those of its baseline, the surest matches first.
class RowMatcher {
 public:
  explicit RowMatcher(const std::vector<Cell>& baseline) {
    for (const Cell& cell : baseline) {
      SavedRow& row = saved_[{cell.file, cell.workload, cell.machine}];
      row.columns[cell.label][cell.seed] = &cell;
      if (row.sample != nullptr) continue;
      row.sample = &cell;
      for (const std::string& key : KeysOfWorkload(cell)) by_key_[key].push_back(&row);
    }
  }

  // `rows` has one cell of each row.
  std::vector<const SavedRow*> Match(const std::vector<const Cell*>& rows) {
    std::vector<const SavedRow*> matches(rows.size());
    for (const Fit fit : {Fit::kSameMachineName, Fit::kSameConditions, Fit::kAnyMachine}) {
      for (const size_t key : {0, 1, 2}) {
        for (size_t row = 0; row < rows.size(); ++row) {
          if (matches[row] == nullptr) matches[row] = Take(*rows[row], key, fit);
        }
      }
    }
    return matches;
  }

 private:
  enum class Fit : uint8_t { kSameMachineName, kSameConditions, kAnyMachine };

  // Takes the row that fits, unless the key could mean any of several files.
  const SavedRow* Take(const Cell& cell, size_t key, Fit fit) {
    const std::vector<SavedRow*>& candidates = by_key_[KeysOfWorkload(cell)[key]];
    const auto found = std::ranges::find_if(candidates, [&](const SavedRow* row) {
      if (row->taken) return false;
      if (fit == Fit::kSameMachineName)
        return Printable(row->sample->machine) == Printable(cell.machine);
      return fit == Fit::kAnyMachine || ObstacleBetween(*row->sample, cell).empty();
    });
    if (found == candidates.end()) return nullptr;
    const auto is_rival = [&](const SavedRow* row) {
      return !row->taken && row->sample->file != (*found)->sample->file;
    };
    if (std::ranges::any_of(candidates, is_rival)) return nullptr;
    (*found)->taken = true;
    return *found;
  }

  std::map<std::tuple<std::string, std::string, std::string>, SavedRow> saved_;
  std::map<std::string, std::vector<SavedRow*>> by_key_;
};

// Gives the column of the same name. Otherwise it gives the only column of the same plugin whose
// name is no longer in use.
const SavedRow::Column* ColumnFor(const Cell& cell, const SavedRow& row,
                                  const std::vector<std::string>& names_in_use) {
  if (const auto same = row.columns.find(cell.label); same != row.columns.end())
    return &same->second;
  std::vector<const SavedRow::Column*> renamed;
  for (const auto& [label, column] : row.columns) {
    if (column.begin()->second->scheduler == cell.scheduler &&
        std::ranges::count(names_in_use, label) == 0)
      renamed.push_back(&column);
  }
  return renamed.size() == 1 ? renamed.front() : nullptr;
}

}  // namespace

std::vector<const Cell*> CounterpartsIn(const std::vector<Cell>& baseline, const Matrix& matrix) {
  const size_t row_size = matrix.schedulers.size() * matrix.seeds;
  std::vector<const Cell*> rows;
  for (size_t first = 0; first < matrix.cells.size(); first += row_size)
    rows.push_back(&matrix.cells[first]);
  RowMatcher matcher(baseline);
  const std::vector<const SavedRow*> saved_rows = matcher.Match(rows);

  std::vector<const Cell*> counterparts(matrix.cells.size());
  for (size_t index = 0; index < matrix.cells.size(); ++index) {
    const Cell& cell = matrix.cells[index];
    const SavedRow* row = saved_rows[index / row_size];
    const auto* column = row != nullptr ? ColumnFor(cell, *row, matrix.schedulers) : nullptr;
    if (column != nullptr && column->contains(cell.seed))
      counterparts[index] = column->at(cell.seed);
  }
  return counterparts;
}

std::string ObstacleBetween(const Cell& before, const Cell& after) {
  if (before.outcome == Outcome::kBroken) return "the plugin failed in the baseline";
  if (!after.conditions) return "";
  const Conditions& now = *after.conditions;
  return HowConditionsDiffer(
      before.conditions ? *before.conditions : ConditionsInCommand(before, after, now), now);
}

}  // namespace plugsched
