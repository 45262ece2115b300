// The readers of files.
#include <algorithm>

#include "framework/input/document.h"
#include "framework/input/machine_reader.h"
#include "framework/input/workload_reader.h"
#include "framework/report/imported_workload.h"
#include "framework/report/workload_toml.h"
#include "framework/study/codec.h"
#include "framework/study/generate/edit.h"
#include "framework/study/matrix/aim.h"
#include "framework/study/matrix/baseline.h"
#include "framework/study/matrix/baseline_reader.h"
#include "framework/study/matrix/known_weaknesses.h"
#include "framework/study/matrix/matrix.h"
#include "framework/study/matrix/matrix_data.h"
#include "framework/study/matrix/matrix_result.h"
#include "framework/study/matrix/matrix_text.h"
#include "framework/study/recorded_run.h"
#include "framework/study/shard/run_shard.h"
#include "framework/study/shard/shard_reader.h"
#include "framework/study/shard/shard_text.h"
#include "framework/study/sweep/sweep_result.h"
#include "tests/fuzz/fuzz.h"

namespace plugsched {
namespace {

void ReportCells(const std::vector<Cell>& cells, const std::vector<Cell>& baseline) {
  Matrix matrix{{"any"}, 1, cells};
  for (Cell& cell : matrix.cells) SetAims({}, cell);
  RequireSoundRefusal(CheckComparable(baseline, matrix));
  const auto repeat = [&](const std::vector<FurtherRun>& runs) {
    return std::vector<Cell>(runs.size(), cells.front());
  };
  matrix.changes = *ChangesSince(baseline, matrix, 0.1, repeat);
  const std::string text = MatrixText(matrix, true, 100) + MatrixMarkdown(matrix) +
                           MatrixJunit(matrix) + MatrixJson(matrix);
  Require(text.find('\x1b') == std::string::npos, "a matrix steers the terminal");
  Require(!MatrixCsv(matrix).empty(), "no CSV");
}

void RequireRoundTrip(const Workload& workload) {
  const absl::StatusOr<Workload> copy = ReadBack(workload);
  Require(copy.ok(), "a written workload is refused: " + copy.status().ToString());
  Require(WorkloadToml(*copy) == WorkloadToml(workload), "a written workload reads back changed");
  // Arrays come first in a workload's lists of objects, and may be written in another order.
  const bool has_arrays = !workload.indexes.empty();
  const auto same_step = [&](const Step& left, const Step& right) {
    return left.action == right.action && (has_arrays || left.object == right.object) &&
           left.second_object == right.second_object && left.number == right.number &&
           left.span == right.span;
  };
  for (size_t task = 0; task < workload.tasks.size(); ++task) {
    Require(std::ranges::equal(copy->tasks[task].steps, workload.tasks[task].steps, same_step),
            "a written workload reads back with other steps");
  }
}

}  // namespace

void FuzzWorkload(const std::string& bytes) {
  const absl::StatusOr<Workload> workload = ReadWorkloadFile(MemoryFile(bytes).path());
  RequireSoundRefusal(workload.status());
  if (!workload.ok()) return;
  const size_t variant = bytes.size() % (workload->variants.size() + 1);
  const Workload& chosen = variant == 0 ? *workload : workload->variants[variant - 1];
  if (!chosen.fidelity && ParseToml(bytes, "").ok()) RequireRoundTrip(chosen);
  ExerciseBuiltIn(chosen, bytes.size());
}

void FuzzMachine(const std::string& bytes) {
  static const Workload kBusy = *ParseWorkload(R"(
    [[task]]
    name = "worker"
    count = 5
    repeat = 3
    do = ["run 0..9ms", "disk ssd 1ms", "cpus 0", "spin 1ms", "cpus all", "sleep 0..5ms"])",
                                               "busy");
  const absl::StatusOr<Machine> machine = ReadMachineFile(MemoryFile(bytes).path());
  RequireSoundRefusal(machine.status());
  if (!machine.ok()) return;
  Workload workload = kBusy;
  workload.machine = *machine;
  workload.machine.devices.push_back({"ssd"});
  ExerciseBuiltIn(workload, bytes.size());
}

void FuzzSamples(const std::string& bytes) {
  const MemoryFile file(bytes);
  const absl::StatusOr<Workload> workload =
      ParseWorkload(absl::StrCat("task = [{ name = 't', repeat = 9, do = ['run samples ",
                                 file.path(), bytes.size() % 2 == 0 ? " in us" : "", "'] }]"),
                    "samples");
  RequireSoundRefusal(workload.status());
  if (workload.ok()) ExerciseBuiltIn(*workload, bytes.size());
}

void FuzzTrace(const std::string& bytes) {
  const MemoryFile file(bytes);
  absl::StatusOr<TextStream> text = TextStream::Open(file.path());
  const std::vector<TraceOptions> choices{
      {}, {"", true}, {"sh"}, {"sh", true}, {"sh", false, true}};
  const absl::StatusOr<Workload> workload =
      text.ok() ? ReadTrace(*text, "trace", choices[bytes.size() % choices.size()]) : text.status();
  RequireSoundRefusal(workload.status());
  if (!workload.ok()) return;
  const absl::Status imported = ParseWorkload(ImportedWorkloadToml(*workload), "import").status();
  Require(imported.ok(), "what import wrote is refused: " + imported.ToString());
  const absl::StatusOr<RunResult> recorded = RecordedResult(*workload);
  Require(recorded.ok(), "the recorded schedule is refused: " + recorded.status().ToString());
  RequireBalance(*recorded);
  ExerciseBuiltIn(*workload, bytes.size());
}

void FuzzResults(const std::string& bytes) {
  const absl::StatusOr<std::vector<Cell>> cells = ReadBaselineFile(MemoryFile(bytes).path());
  RequireSoundRefusal(cells.status());
  if (!cells.ok() || cells->empty()) return;
  Cell changed = cells->front();
  changed.readings = cells->back().readings;
  changed.conditions = cells->back().conditions.value_or(Conditions());
  changed.command = "plugsched matrix";
  ReportCells({changed}, *cells);
}

void FuzzKnownWeaknesses(const std::string& bytes) {
  const absl::StatusOr<std::vector<KnownWeakness>> known =
      ReadKnownWeaknesses(MemoryFile(bytes).path());
  RequireSoundRefusal(known.status());
  if (!known.ok() || known->empty()) return;
  const KnownWeakness& first = known->front();
  Cell cell{.workload = first.workload, .file = "desktop.toml", .label = first.scheduler};
  cell.checks = {{{first.check}, Outcome::kFailed}};
  const std::string advice = KnownWeaknessToml(cell, cell.checks.front());
  Require(ParseToml(advice, "advice").ok(), "an advised table is not TOML");
  ApplyKnownWeaknesses(KnownWeaknessesOf(cell.file, *known), cell);
  Require(UnmatchedWeaknesses(*known, {{cell.label}, 1, {cell}}).size() <= known->size(),
          "a known weakness has several warnings");
  ReportCells({cell}, {});
}

void FuzzShard(const std::string& bytes) {
  RequireSoundRefusal(JoinShardFiles({MemoryFile(bytes).path()}).status());
  const absl::StatusOr<Shard> shard = ParseShard(bytes, "shard");
  if (!shard.ok()) return;
  const absl::StatusOr<Shard> again = ParseShard(ShardText(*shard), "shard");
  Require(again.ok() && again->records.size() == shard->records.size(),
          "a shard is not kept whole");
  for (const auto& entry : shard->records) {
    if (!HoldsResult(entry.second)) continue;
    SweepRun run;
    RequireSoundRefusal(DecodeRecord(entry.second, run));
    if (Cell cell; DecodeRecord(entry.second, cell).ok()) ReportCells({cell}, {});
  }
}

}  // namespace plugsched
