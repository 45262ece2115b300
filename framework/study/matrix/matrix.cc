#include "framework/study/matrix/matrix.h"

#include <algorithm>
#include <span>

#include "framework/model/status.h"
#include "framework/study/codec.h"
#include "framework/study/run_set.h"

namespace plugsched {
namespace {

constexpr size_t kMaxGroupsRead = 50;

Formula FormulaFor(Metric metric) { return {std::string(InfoOf(metric).name), {{metric}}}; }

// Gives the workload's headline, and then the metrics that every run has.
std::vector<Formula> ReadingsFor(const Workload& workload) {
  std::vector<Formula> formulas;
  if (workload.claims.headline) formulas.push_back(*workload.claims.headline);
  if (!workload.duration) formulas.push_back(FormulaFor(Metric::kReal));
  for (const Metric metric : {Metric::kFairness, Metric::kUtilisation, Metric::kLongestWait,
                              Metric::kLatencyP99, Metric::kSwitches, Metric::kMigrations}) {
    formulas.push_back(FormulaFor(metric));
  }
  return formulas;
}

bool IsFor(const Expectation& expectation, const std::string& scheduler) {
  return expectation.schedulers.empty() ||
         std::ranges::count(expectation.schedulers, scheduler) > 0;
}

// A misspelt scheduler would otherwise never be checked.
absl::Status CheckSchedulerNames(const Workload& workload,
                                 const std::vector<Contender>& contenders) {
  for (const Expectation& expectation : workload.claims.expectations) {
    std::vector<std::string> names = expectation.schedulers;
    for (const auto& weakness : expectation.weaknesses) names.push_back(weakness.first);
    for (const std::string& name : names) {
      // These lists only select among the contenders, so they never have a plugin file loaded.
      if (IsPluginFile(name)) continue;
      PS_RETURN_IF_ERROR(
          FindContender(name, contenders, {workload.file, expectation.formula.line}).status());
    }
  }
  return absl::OkStatus();
}

Check Apply(const Expectation& expectation, const RunSet& runs, const Cell& cell) {
  const Formula& formula = expectation.formula;
  Check check{{expectation.text, formula.unit(), runs.ValueOf(formula, cell.scheduler, cell.seed)}};
  check.line = formula.line;
  const bool holds = expectation.bound.Holds(check.reading.value);
  const auto weakness = expectation.weaknesses.find(cell.scheduler);
  if (weakness == expectation.weaknesses.end()) {
    check.outcome = holds ? Outcome::kPassed : Outcome::kFailed;
  } else {
    check.outcome = holds ? Outcome::kUnexpectedPass : Outcome::kKnownWeakness;
    check.weakness = weakness->second;
  }
  return check;
}

absl::StatusOr<Cell> RunCell(Cell cell, const MatrixRow& row,
                             const std::vector<Contender>& contenders) {
  if (!row.skipped.empty()) {
    cell.outcome = Outcome::kSkipped;
    cell.note = row.skipped;
    return cell;
  }
  std::vector<Expectation> expectations = row.workload.claims.expectations;
  std::erase_if(expectations, [&](const Expectation& one) { return !IsFor(one, cell.scheduler); });
  if (!row.checked && !expectations.empty()) {
    cell.note = "its expectations are for the machine that the workload names";
    expectations.clear();
  }

  RunSet runs(row.workload, contenders);
  const std::vector<Formula> readings = ReadingsFor(row.workload);
  for (const Formula& formula : readings)
    PS_RETURN_IF_ERROR(runs.Need(formula, cell.scheduler, cell.seed));
  for (const Expectation& one : expectations) {
    PS_RETURN_IF_ERROR(runs.Need(one.formula, cell.scheduler, cell.seed));
  }
  // The whole cell already has a child process of its own.
  PS_RETURN_IF_ERROR(runs.Run({{.in_process = true}}));

  for (const Formula& formula : readings) {
    cell.readings.push_back(
        {formula.text, formula.unit(), runs.ValueOf(formula, cell.scheduler, cell.seed)});
  }
  for (const Expectation& expectation : expectations)
    cell.checks.push_back(Apply(expectation, runs, cell));
  const RunResult& own = runs.ResultOf({}, cell.scheduler, cell.seed);
  cell.findings = own.findings;
  if (own.cut_short) cell.checks.push_back({{"the run comes to its end"}, Outcome::kFailed});
  cell.warnings = own.warnings;
  const std::vector<Selection> groups = EachGroup(own);
  for (size_t group = 0; group < std::min(groups.size(), kMaxGroupsRead); ++group) {
    for (const Metric metric : {Metric::kShare, Metric::kLatencyP99}) {
      const MetricInfo& info = InfoOf(metric);
      const std::string name = std::string(info.name) + " of " + own.groups[group].name;
      if (std::ranges::count(cell.readings, name, &Reading::name) > 0) continue;
      cell.readings.push_back({name, info.unit, Measure(own, metric, groups[group])});
    }
  }
  return cell;
}

// Sets the outcome of each seed's cell. A known weakness need not show on every seed, so it counts
// as gone only if it shows on none.
void SetOutcomes(std::span<Cell> seeds) {
  for (Cell& cell : seeds) {
    for (size_t i = 0; i < cell.checks.size(); ++i) {
      Outcome& outcome = cell.checks[i].outcome;
      if (outcome == Outcome::kUnexpectedPass && std::ranges::any_of(seeds, [&](const Cell& other) {
            return i < other.checks.size() && other.checks[i].outcome == Outcome::kKnownWeakness;
          })) {
        outcome = Outcome::kPassed;
      }
      cell.outcome = std::max(cell.outcome, outcome);
    }
  }
}

}  // namespace

absl::StatusOr<Matrix> RunMatrix(const std::vector<MatrixRow>& rows,
                                 const std::vector<Contender>& contenders, int seeds,
                                 ShardRun& shard_run) {
  Matrix matrix{.seeds = seeds};
  for (const Contender& contender : contenders)
    matrix.schedulers.push_back(contender.plugin.name());
  for (const MatrixRow& row : rows) {
    PS_RETURN_IF_ERROR(CheckSchedulerNames(row.workload, contenders));
    for (const Contender& contender : contenders) {
      for (int offset = 0; offset < seeds; ++offset) {
        const uint64_t seed = row.workload.seed + offset;
        matrix.cells.push_back(
            {row.name, row.workload.file, row.machine, contender.plugin.name(), seed,
             row.command_for ? row.command_for({&row.workload, &contender, seed}) : ""});
      }
    }
  }

  const auto run_cell = [&](size_t index) -> Reply {
    const MatrixRow& row = rows[index / (contenders.size() * seeds)];
    PS_ASSIGN_OR_RETURN(const Cell cell, RunCell(matrix.cells[index], row, contenders));
    return Encode(cell);
  };
  PS_RETURN_IF_ERROR(RunShard(matrix.cells.size(), run_cell, shard_run));
  for (const auto& [index, record] : shard_run.shard.records) {
    Cell& cell = matrix.cells[index];
    const absl::Status decoded = DecodeRecord(record, cell);
    if (decoded.ok()) continue;
    if (!absl::IsAborted(decoded)) return decoded;
    cell.outcome = Outcome::kBroken;
    cell.note = std::string(decoded.message());
  }
  for (size_t first = 0; first < matrix.cells.size(); first += seeds) {
    SetOutcomes(std::span(matrix.cells).subspan(first, seeds));
  }
  return matrix;
}

}  // namespace plugsched
