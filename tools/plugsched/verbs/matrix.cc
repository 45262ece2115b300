// plugsched matrix
#include <algorithm>
#include <iostream>
#include <memory>
#include <set>

#include "framework/input/formula.h"
#include "framework/input/shipped.h"
#include "framework/model/status.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/table.h"
#include "framework/sim/preflight.h"
#include "framework/study/matrix/baseline.h"
#include "framework/study/matrix/baseline_reader.h"
#include "framework/study/matrix/baseline_text.h"
#include "framework/study/matrix/known_weaknesses.h"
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

// Gives the words that choose the other contenders that the workload's checks name, where a name
// alone would not find the same plugin and tunables again.
std::string WordsForRivals(const Job& job, const std::vector<Contender>& contenders) {
  const std::set<std::string> named = SchedulersInClaims(job.workload->claims);
  std::string words;
  for (const Contender& rival : contenders) {
    const std::string selector = rival.plugin.selector();
    const bool is_plain = rival.label.empty() && !IsPluginFile(selector) && rival.tunables.empty();
    if (is_plain || rival.Name() == job.contender->Name() || !named.contains(rival.Name()))
      continue;
    words +=
        " " + ShellWord("cpusched=" + (rival.label.empty() ? "" : rival.label + ":") + selector);
    for (const Setting& tunable : rival.tunables)
      words += " " + ShellWord(rival.Name() + "." + tunable.name + "=" + tunable.value);
  }
  return words;
}

// A shipped workload is named by a path that works in any installation, unless a file of the user's
// has that path.
std::string PortablePath(const std::string& file) {
  const std::optional<std::string> shipped = ShippedPathOf(file);
  std::error_code ignored;
  return shipped && std::filesystem::equivalent(FindFile(*shipped).value_or(""), file, ignored)
             ? *shipped
             : file;
}

absl::StatusOr<MatrixRow> RowFor(const std::string& name, const Workload& own,
                                 const MachineChoice& machine,
                                 const std::vector<Contender>& contenders) {
  MatrixRow row{name, machine.name, own};
  row.file_conditions = ConditionsOf(own);
  PS_RETURN_IF_ERROR(ApplyOverrides(machine.command_line, row.workload));
  row.checked = row.workload.machine == own.machine || own.machine.file.empty();
  if (const absl::Status fit = Preflight(row.workload); !fit.ok()) {
    Workload on_own_machine = row.workload;
    on_own_machine.machine = own.machine;
    if (!Preflight(on_own_machine).ok()) return fit;
    row.skipped = std::string(fit.message());
  }
  const auto named = std::make_shared<Workload>(row.workload);
  named->file = PortablePath(named->file);
  row.command_for = [words = machine.command_line, named, &contenders](Job job) {
    job.workload = named.get();
    return CommandFor("matrix", job, words) + WordsForRivals(job, contenders);
  };
  return row;
}

absl::StatusOr<std::vector<MatrixRow>> MatrixRowsFor(const CommandLine& command_line,
                                                     const std::vector<Contender>& contenders,
                                                     const std::vector<KnownWeakness>& known) {
  std::vector<std::string> paths = command_line.files();
  if (paths.empty()) paths = {"configs"};
  std::vector<std::string> skipped;
  const absl::StatusOr<std::vector<std::filesystem::path>> found = WorkloadFiles(paths, skipped);
  std::ranges::for_each(skipped, Warn);
  PS_ASSIGN_OR_RETURN(const std::vector<std::filesystem::path> files, found);
  PS_ASSIGN_OR_RETURN(const std::vector<MachineChoice> machines, MachineChoices(command_line));
  const std::vector<std::string> names = ShortNames(files);
  std::vector<MatrixRow> rows;
  for (size_t i = 0; i < files.size(); ++i) {
    PS_ASSIGN_OR_RETURN(const Workload workload, ReadInput(files[i], command_line));
    if (workload.fidelity)
      std::cerr << Printable(workload.file) << "\n"
                << FidelityText(workload.fidelity, kDefaultWidth);
    for (const MachineChoice& machine : machines) {
      PS_ASSIGN_OR_RETURN(rows.emplace_back(), RowFor(names[i], workload, machine, contenders));
      rows.back().known = KnownWeaknessesOf(workload.file, known);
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

// Gives the limit of --fail-on-regression as a fraction, if that option is given.
absl::StatusOr<std::optional<double>> RegressionLimit(const CommandLine& command_line) {
  const std::optional<std::string> text = command_line.Last("fail-on-regression");
  if (!text) return std::nullopt;
  const absl::StatusOr<double> percent = ParseValue(*text, Unit::kPercent);
  if (!percent.ok() || *percent < 0) {
    return BadInput("--fail-on-regression takes a percentage, such as 10%, not ", Quoted(*text));
  }
  if (!command_line.Has("baseline")) {
    return BadInput(
        "--fail-on-regression needs --baseline FILE; to make that file, run matrix with -o "
        "before.json");
  }
  return *percent / 100;
}

// Gives the options that repeat a regression, when added to the command of its first cell.
std::string GateOptions(const CommandLine& command_line) {
  std::string words;
  for (const char* option : {"seeds", "baseline", "fail-on-regression"}) {
    if (const auto value = command_line.Last(option))
      absl::StrAppend(&words, " --", option, " ", ShellWord(*value));
  }
  return words;
}

// Gives the files of --baseline and --known on which the study's shards depend. merge may be given
// others, which the shards know nothing of.
std::vector<std::string> JudgingFiles(const std::vector<std::string>& study_words) {
  std::vector<std::string> files;
  for (const std::string prefix : {"--baseline=", "--known="}) {
    for (const std::string& word : study_words) {
      if (word.starts_with(prefix)) files.push_back(word.substr(prefix.size()));
    }
  }
  return files;
}

void WarnOfCells(const Matrix& matrix, const std::vector<KnownWeakness>& known) {
  for (const Cell& cell : matrix.cells) {
    for (const std::string& warning : cell.warnings) Warn(warning);
    if (cell.outcome != Outcome::kBroken && !cell.note.empty())
      Warn(cell.RowName() + ": " + cell.note);
  }
  std::ranges::for_each(UnmatchedWeaknesses(known, matrix), Warn);
}

absl::StatusOr<Exit> WriteMatrix(const Matrix& matrix, const CommandLine& command_line,
                                 const Output& output) {
  PS_RETURN_IF_ERROR(output.Write(Render(matrix, command_line, output)));
  const bool failed = std::ranges::any_of(matrix.cells, IsUnexpected, &Cell::outcome) ||
                      CountRegressions(matrix) > 0;
  // A CI log should show what happened, even if the results went to a file.
  const bool lacks_changes =
      matrix.changes && (output.format() == Format::kCsv || output.format() == Format::kJunit);
  const bool is_judged = failed || command_line.Has("fail-on-regression");
  if (command_line.Has("output") || lacks_changes ||
      (is_judged && output.format() != Format::kTable))
    std::cerr << MatrixText(matrix, false, kDefaultWidth);
  return failed ? Exit::kCheckFailed : Exit::kDone;
}

}  // namespace

absl::StatusOr<Exit> PerformMatrix(const CommandLine& command_line, const Shard* joined) {
  PS_ASSIGN_OR_RETURN(const std::optional<double> limit, RegressionLimit(command_line));
  std::vector<KnownWeakness> known;
  for (const std::string& path : command_line.All("known")) {
    PS_ASSIGN_OR_RETURN(const std::vector<KnownWeakness> more, ReadKnownWeaknesses(path));
    known.insert(known.end(), more.begin(), more.end());
  }
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> contenders,
                      ChooseContenders(command_line.List("cpusched"), command_line));
  PS_ASSIGN_OR_RETURN(const std::vector<MatrixRow> rows,
                      MatrixRowsFor(command_line, contenders, known));
  PS_ASSIGN_OR_RETURN(const int64_t seeds, command_line.Integer("seeds", 1, kMaxSeeds, 1));
  const int64_t cells = std::ssize(rows) * std::ssize(contenders) * seeds;
  if (cells > kMaxCells) {
    return BadInput("the matrix would have more than the limit of ", kMaxCells, " cells");
  }
  std::vector<std::string> inputs =
      JudgingFiles(joined != nullptr ? joined->command : command_line.StudyWords());
  for (const MatrixRow& row : rows) {
    PS_RETURN_IF_ERROR(CheckTunables(row.workload, contenders, command_line));
    for (const std::string& input : InputsOf(row.workload, contenders)) inputs.push_back(input);
  }
  PS_ASSIGN_OR_RETURN(Matrix matrix, PlanMatrix(rows, contenders, static_cast<int>(seeds)));
  std::optional<std::vector<Cell>> baseline;
  if (const auto path = command_line.Last("baseline")) {
    PS_ASSIGN_OR_RETURN(baseline, ReadBaselineFile(*path));
    if (limit) PS_RETURN_IF_ERROR(At({*path}, CheckComparable(*baseline, matrix)));
  }
  std::vector<std::string> not_to_overwrite = JudgingFiles(command_line.StudyWords());
  not_to_overwrite.insert(not_to_overwrite.end(), inputs.begin(), inputs.end());
  PS_ASSIGN_OR_RETURN(const Output output,
                      Output::Open(command_line, AllFormats(), not_to_overwrite));

  ProgressLine progress;
  ShardRun shard_run;
  PS_ASSIGN_OR_RETURN(shard_run.options, IsolationFor(command_line, progress));
  PS_ASSIGN_OR_RETURN(shard_run.shard, ShardFor(command_line, inputs, cells, joined));
  if (command_line.Has("slurm")) return SubmitToSlurm(shard_run.shard, command_line);
  PS_RETURN_IF_ERROR(RunMatrix(rows, contenders, shard_run, matrix));
  progress.Wipe();
  if (command_line.Has("shard")) return WriteShard(shard_run.shard, command_line);
  if (baseline) {
    const auto run_further = [&](const std::vector<FurtherRun>& runs) {
      return RunFurtherSeeds(runs, rows, contenders, matrix, shard_run.options);
    };
    PS_ASSIGN_OR_RETURN(MatrixChanges changes, ChangesSince(*baseline, matrix, limit, run_further));
    changes.gate_options = GateOptions(command_line);
    matrix.changes = std::move(changes);
    progress.Wipe();
  }

  WarnOfCells(matrix, known);
  PS_RETURN_IF_ERROR(WriteHtml(command_line, [&](const std::string& /*typed*/) {
    return MatrixHtml(matrix, rows, "plugsched " + ShellWords(command_line.StudyWords()));
  }));
  return WriteMatrix(matrix, command_line, output);
}

std::vector<Option> MatrixJudgingOptions() {
  return {{"baseline", "FILE", "show what changed since these JSON results"},
          {"fail-on-regression", "PERCENT",
           "exit 1 if a headline or checked figure is really worse than in the baseline, by more "
           "than this, such as 10%"}};
}

Verb MatrixVerb() {
  return {
      .name = "matrix",
      .summary = "test every scheduler on every workload",
      .arguments = "[FILE|DIR...] [cpusched=NAME,...] [NAME.tunable=VALUE...] [options]",
      .description =
          "Runs every combination of scheduler, workload, machine and seed, and checks each result "
          "against the expectations in its workload file. It exits 1 on an unexpected result or a "
          "regression. With "
          "no file, it runs the folder \"configs\". --cpus takes lists and ranges, as in sweep, "
          "and --machine takes a list.",
      .examples =
          {"configs/workloads/nice-ladder.toml --values",
           "configs/workloads/pipeline.toml cpusched=cfs,ule --cpus 1,4 --seeds 3 -o junit.xml"},
      .options = Joined({{SchedulersOption()},
                         MachineAndRunOptions(),
                         {SeedsOption()},
                         MatrixJudgingOptions(),
                         {{"known", "FILE", "also accept the known weaknesses that this file lists",
                           Affects::kRun},
                          {"values", "", "also show each workload's headline figure"},
                          HtmlOption()},
                         ShardingOptions(),
                         Output::Options(AllFormats())}),
      .run = [](const CommandLine& command_line) { return PerformMatrix(command_line, nullptr); }};
}

}  // namespace plugsched
