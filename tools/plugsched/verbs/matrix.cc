// plugsched matrix
#include <algorithm>
#include <iostream>

#include "framework/model/status.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/table.h"
#include "framework/sim/preflight.h"
#include "framework/study/matrix/baseline.h"
#include "framework/study/matrix/baseline_reader.h"
#include "framework/study/matrix/matrix.h"
#include "framework/study/matrix/matrix_data.h"
#include "framework/study/matrix/matrix_page.h"
#include "framework/study/matrix/matrix_text.h"
#include "framework/study/matrix/workload_files.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/runner.h"
#include "tools/plugsched/sharding.h"
#include "tools/plugsched/slurm.h"
#include "tools/plugsched/views.h"

namespace plugsched {
namespace {

constexpr int64_t kMaxCells = 100'000;

struct MachineChoice {
  std::string name;
  CommandLine command_line;  // with at most one machine and one number of CPUs
};

absl::StatusOr<std::vector<MachineChoice>> MachineChoices(const CommandLine& command_line) {
  std::vector<MachineChoice> machines;
  const std::vector<std::string> listed = command_line.List("machine");
  const std::vector<std::string> names = ShortNames({listed.begin(), listed.end()});
  machines.reserve(listed.size());
  for (size_t i = 0; i < listed.size(); ++i)
    machines.push_back({names[i], command_line.With("machine", listed[i])});
  if (machines.empty()) machines.push_back({"", command_line});
  if (!command_line.Has("cpus")) return machines;

  PS_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes, command_line.Integers("cpus", 1, kMaxCpus));
  std::vector<MachineChoice> sized;
  for (const MachineChoice& machine : machines) {
    for (const int64_t cpus : sizes) {
      sized.push_back(
          {absl::StrCat(machine.name, machine.name.empty() ? "" : ", ", Counted(cpus, "CPU")),
           machine.command_line.With("cpus", absl::StrCat(cpus))});
    }
  }
  return sized;
}

absl::StatusOr<MatrixRow> RowFor(const std::string& name, const Workload& own,
                                 const MachineChoice& machine) {
  MatrixRow row{name, machine.name, own};
  PS_RETURN_IF_ERROR(ApplyOverrides(machine.command_line, row.workload));
  row.checked = row.workload.machine == own.machine || own.machine.file.empty();
  if (const absl::Status fit = Preflight(row.workload); !fit.ok()) {
    Workload on_own_machine = row.workload;
    on_own_machine.machine = own.machine;
    if (!Preflight(on_own_machine).ok()) return fit;
    row.skipped = std::string(fit.message());
  }
  row.command_for = [words = machine.command_line](const Job& job) {
    return CommandFor("matrix", job, words);
  };
  return row;
}

absl::StatusOr<std::vector<MatrixRow>> MatrixRowsFor(const CommandLine& command_line) {
  std::vector<std::string> paths = command_line.files();
  if (paths.empty()) paths = {"configs"};
  PS_ASSIGN_OR_RETURN(const std::vector<std::filesystem::path> files, WorkloadFiles(paths));
  PS_ASSIGN_OR_RETURN(const std::vector<MachineChoice> machines, MachineChoices(command_line));
  const std::vector<std::string> names = ShortNames(files);
  std::vector<MatrixRow> rows;
  for (size_t i = 0; i < files.size(); ++i) {
    PS_ASSIGN_OR_RETURN(const Workload workload, ReadInput(files[i], command_line));
    if (workload.fidelity)
      std::cerr << Printable(workload.file) << "\n"
                << FidelityText(workload.fidelity, kDefaultWidth);
    for (const MachineChoice& machine : machines) {
      PS_ASSIGN_OR_RETURN(rows.emplace_back(), RowFor(names[i], workload, machine));
    }
  }
  return rows;
}

std::string Render(const Matrix& matrix, const CommandLine& command_line, const Output& output) {
  switch (output.format()) {
    case Format::kJson: return MatrixJson(matrix);
    case Format::kCsv: return MatrixCsv(matrix);
    case Format::kMarkdown: return MatrixMarkdown(matrix);
    case Format::kJunit: return MatrixJunit(matrix);
    default: return MatrixText(matrix, command_line.Has("values"), output.width());
  }
}

}  // namespace

absl::StatusOr<Exit> PerformMatrix(const CommandLine& command_line, const Shard* joined) {
  PS_ASSIGN_OR_RETURN(const std::vector<MatrixRow> rows, MatrixRowsFor(command_line));
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> contenders,
                      ChooseContenders(command_line.List("cpusched"), command_line));
  PS_ASSIGN_OR_RETURN(const int64_t seeds, command_line.Integer("seeds", 1, kMaxSeeds, 1));
  const int64_t cells = std::ssize(rows) * std::ssize(contenders) * seeds;
  if (cells > kMaxCells) {
    return BadInput("the matrix would have more than the limit of ", kMaxCells, " cells");
  }
  std::vector<std::string> inputs = command_line.All("baseline");
  for (const MatrixRow& row : rows) {
    PS_RETURN_IF_ERROR(CheckTunables(row.workload, contenders, command_line));
    for (const std::string& input : InputsOf(row.workload, contenders)) inputs.push_back(input);
  }
  std::optional<std::vector<Cell>> baseline;
  if (const auto path = command_line.Last("baseline")) {
    PS_ASSIGN_OR_RETURN(baseline, ReadBaselineFile(*path));
  }
  PS_ASSIGN_OR_RETURN(const Output output, Output::Open(command_line, AllFormats(), inputs));

  ProgressLine progress;
  ShardRun shard_run;
  PS_ASSIGN_OR_RETURN(shard_run.options, IsolationFor(command_line, progress));
  PS_ASSIGN_OR_RETURN(shard_run.shard, ShardFor(command_line, inputs, cells, joined));
  if (command_line.Has("slurm")) return SubmitToSlurm(shard_run.shard, command_line);
  PS_ASSIGN_OR_RETURN(Matrix matrix,
                      RunMatrix(rows, contenders, static_cast<int>(seeds), shard_run));
  progress.Wipe();
  if (command_line.Has("shard")) return WriteShard(shard_run.shard, command_line);
  if (baseline) matrix.changes = ChangesSince(*baseline, matrix.cells);

  for (const Cell& cell : matrix.cells) {
    for (const std::string& warning : cell.warnings) Warn(warning);
    if (cell.outcome != Outcome::kBroken && !cell.note.empty())
      Warn(cell.RowName() + ": " + cell.note);
  }
  PS_RETURN_IF_ERROR(WriteHtml(command_line, [&](const std::string& /*typed*/) {
    return MatrixHtml(matrix, "plugsched " + ShellWords(shard_run.shard.command));
  }));
  PS_RETURN_IF_ERROR(output.Write(Render(matrix, command_line, output)));
  const bool any_unexpected = std::ranges::any_of(matrix.cells, IsUnexpected, &Cell::outcome);
  // A CI log should show what happened, even if the results went to a file.
  const bool lacks_changes =
      baseline && (output.format() == Format::kCsv || output.format() == Format::kJunit);
  if (command_line.Has("output") || lacks_changes ||
      (any_unexpected && output.format() != Format::kTable)) {
    std::cerr << MatrixText(matrix, false, kDefaultWidth);
  }
  return any_unexpected ? Exit::kCheckFailed : Exit::kDone;
}

Verb MatrixVerb() {
  return {
      .name = "matrix",
      .summary = "test every scheduler on every workload",
      .arguments = "[FILE|DIR...] [cpusched=NAME,...] [NAME.tunable=VALUE...] [options]",
      .description =
          "Runs every combination of scheduler, workload, machine and seed, and checks each result "
          "against the expectations in its workload file. It exits 1 on an unexpected result. With "
          "no file, it runs the folder \"configs\". --cpus takes lists and ranges, as in sweep, "
          "and --machine takes a list.",
      .examples =
          {"configs/workloads/nice-ladder.toml --values",
           "configs/workloads/pipeline.toml cpusched=cfs,ule --cpus 1,4 --seeds 3 -o junit.xml"},
      .options = Joined({{SchedulersOption()},
                         SimulationOptions(),
                         {SeedsOption(),
                          {"baseline", "FILE", "show what changed since these JSON results"},
                          {"values", "", "also show each workload's headline figure"},
                          HtmlOption()},
                         ShardingOptions(),
                         Output::Options(AllFormats())}),
      .run = [](const CommandLine& command_line) { return PerformMatrix(command_line, nullptr); }};
}

}  // namespace plugsched
