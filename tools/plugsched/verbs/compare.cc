// plugsched compare
#include "framework/study/compare/compare.h"

#include "framework/core/plugin_loader.h"
#include "framework/model/status.h"
#include "framework/report/run_data.h"
#include "framework/study/compare/comparison_page.h"
#include "framework/study/compare/comparison_report.h"
#include "framework/study/compare/published_case.h"
#include "framework/study/compare/published_case_report.h"
#include "framework/study/ranking_report.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/ranking_options.h"
#include "tools/plugsched/runner.h"
#include "tools/plugsched/views.h"

namespace plugsched {
namespace {

// Published figures hold only for the workload as it is written.
bool IsAltered(const CommandLine& command_line) {
  return command_line.Has("cpus") || command_line.Has("machine") || command_line.Has("duration") ||
         command_line.Has("hz");
}

std::string Render(const Comparison& comparison, const Output& output) {
  switch (output.format()) {
    case Format::kJson: return ComparisonJson(comparison);
    case Format::kCsv:
      return comparison.ranking && comparison.has_goal ? RankingCsv(*comparison.ranking)
                                                       : RunsCsv(ReportedRuns(comparison));
    case Format::kMarkdown: return ComparisonMarkdown(comparison);
    default: return ComparisonText(comparison, output.width());
  }
}

std::string Render(const PublishedCase& published, const Output& output) {
  switch (output.format()) {
    case Format::kJson:
      return JsonWriter::Document([&](JsonWriter& json) { WritePublishedCase(json, published); });
    case Format::kCsv: return PublishedCaseCsv(published);
    case Format::kMarkdown: return PublishedCaseMarkdown(published);
    default: return PublishedCaseText(published, output.width());
  }
}

// Loads the schedulers. One that crashes or hangs while it is loaded goes into `failures`.
absl::StatusOr<std::vector<Contender>> LoadSurvivors(const CommandLine& command_line,
                                                     std::vector<SchedulerFailure>& failures) {
  std::vector<std::string> selectors = command_line.List("cpusched");
  if (selectors.empty()) {
    const PluginSearch search = SearchForPlugins();
    if (!absl::IsAborted(search.first_error)) PS_RETURN_IF_ERROR(search.first_error);
    selectors = search.unusable_files;
    for (const Plugin& plugin : search.found) selectors.push_back(plugin.selector());
  }
  std::vector<std::string> survivors;
  for (const std::string& selector : selectors) {
    const std::string plugin = SplitLabel(selector).plugin;
    const absl::Status loaded = FindPlugin(plugin).status();
    if (absl::IsAborted(loaded)) {
      failures.push_back({plugin, std::string(loaded.message())});
    } else {
      survivors.push_back(selector);
    }
  }
  if (survivors.empty()) PS_RETURN_IF_ERROR(Comparison{.failures = failures}.FailureStatus());
  return ChooseContenders(survivors, command_line);
}

// Writes the page and the traces, which show each scheduler's first seed.
absl::Status WriteViews(const Workload& workload, const std::vector<Contender>& contenders,
                        size_t schedulers_asked_for, const CommandLine& command_line,
                        Comparison& comparison) {
  if (!command_line.Has("html") && !command_line.Has("trace")) return absl::OkStatus();
  Question question;
  // By default the page explains the headline's tasks.
  if (const std::optional<Ranking>& ranking = comparison.ranking;
      ranking && !ranking->goal.is_headline())
    question.task = ranking->goal.Task();
  std::vector<WatchedRun> runs;
  for (size_t i = 0; i < contenders.size(); ++i) {
    absl::StatusOr<WatchedRun> run = Watch({&workload, &contenders[i]}, comparison.runs[i].front(),
                                           schedulers_asked_for, command_line, question);
    if (absl::IsAborted(run.status())) {
      comparison.failures.push_back(
          {comparison.schedulers[i], std::string(run.status().message())});
    } else {
      PS_ASSIGN_OR_RETURN(runs.emplace_back(), std::move(run));
    }
  }
  if (runs.empty()) return absl::OkStatus();
  return WriteHtml(command_line, [&](const std::string& command) {
    return ComparisonHtml(comparison, runs, command);
  });
}

absl::StatusOr<PublishedCase> PublishedFigures(const Workload& workload,
                                               const std::vector<Contender>& contenders,
                                               const JobRunner& runner,
                                               const CommandLine& command_line) {
  if (IsAltered(command_line)) return PublishedCase();
  PS_ASSIGN_OR_RETURN(const int64_t seeds,
                      command_line.Integer("seeds", 1, kMaxSeeds, workload.claims.seeds));
  return SimulatePublishedCase(workload, contenders, static_cast<int>(seeds), runner);
}

absl::Status WritePublishedOnly(const Workload& workload, const std::vector<Contender>& contenders,
                                const Output& output, const CommandLine& command_line) {
  for (const char* option : {"goal", "html", "trace"}) {
    if (command_line.Has(option)) return BadInput("give --", option, " or --published, not both");
  }
  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line, &progress));
  PS_ASSIGN_OR_RETURN(const PublishedCase published,
                      PublishedFigures(workload, contenders, runner, command_line));
  progress.Wipe();
  if (published.figures.empty())
    return At({workload.file}, BadInput("it has no [[figure]] for these schedulers and options"));
  return output.Write(Render(published, output));
}

absl::StatusOr<CompareOptions> CompareOptionsFor(const CommandLine& command_line,
                                                 const Workload& workload, Format format) {
  CompareOptions options;
  PS_ASSIGN_OR_RETURN(options.goal, GoalFor(command_line, workload));
  PS_ASSIGN_OR_RETURN(options.seeds, SeedCount(command_line, "seeds"));
  PS_ASSIGN_OR_RETURN(options.max_seeds, SeedCount(command_line, "max-seeds"));
  PS_ASSIGN_OR_RETURN(options.margin, MarginOf(command_line));
  if (options.max_seeds && options.seeds > options.max_seeds)
    return BadInput("--max-seeds is less than --seeds");
  // Without a goal, CSV has only the tasks of each run, so there is no verdict to add seeds for.
  if (format == Format::kCsv && !options.goal && !command_line.Has("html"))
    options.seeds = options.seeds.value_or(1);
  return options;
}

// If a plugin fails, the other schedulers' results are still written, and then the failure is
// returned.
absl::Status WriteComparison(const Workload& workload, std::vector<Contender> contenders,
                             const std::vector<SchedulerFailure>& not_loaded, const Output& output,
                             const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const CompareOptions options,
                      CompareOptionsFor(command_line, workload, output.format()));
  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const JobRunner runner, RunnerFor(command_line, &progress));
  PS_ASSIGN_OR_RETURN(Comparison comparison, Compare(workload, contenders, options, runner));
  comparison.failures.insert(comparison.failures.begin(), not_loaded.begin(), not_loaded.end());
  if (comparison.runs.empty()) return comparison.FailureStatus();
  const size_t asked_for = contenders.size() + not_loaded.size();
  std::erase_if(contenders, [&](const Contender& contender) {
    return std::ranges::count(comparison.schedulers, contender.Name()) == 0;
  });

  if (!options.goal && output.format() != Format::kCsv) {
    const absl::StatusOr<PublishedCase> published =
        PublishedFigures(workload, contenders, runner, command_line);
    if (absl::IsAborted(published.status())) {
      comparison.failures.push_back({std::nullopt, std::string(published.status().message())});
    } else {
      PS_ASSIGN_OR_RETURN(comparison.published, published);
    }
  }
  progress.Wipe();
  PS_RETURN_IF_ERROR(WriteViews(workload, contenders, asked_for, command_line, comparison));
  WarnOf(ReportedRuns(comparison), output.format());
  PS_RETURN_IF_ERROR(output.Write(Render(comparison, output)));
  return comparison.FailureStatus();
}

absl::StatusOr<Exit> CompareSchedulers(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const Workload workload, LoadWorkload(command_line));
  std::vector<SchedulerFailure> not_loaded;
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> contenders,
                      LoadSurvivors(command_line, not_loaded));
  // A tunable may belong to a plugin that did not load, whose name is not known.
  if (not_loaded.empty()) PS_RETURN_IF_ERROR(CheckTunables(workload, contenders, command_line));
  std::vector<std::string> inputs = InputsOf(workload, contenders);
  for (const SchedulerFailure& failure : not_loaded)
    inputs.push_back(failure.scheduler.value_or(""));
  PS_ASSIGN_OR_RETURN(const Output output, Output::Open(command_line, TableFormats(), inputs));
  PS_RETURN_IF_ERROR(
      CheckTracePaths(command_line, contenders, contenders.size() + not_loaded.size(), inputs));
  if (command_line.Has("published")) {
    PS_RETURN_IF_ERROR(WritePublishedOnly(workload, contenders, output, command_line));
    PS_RETURN_IF_ERROR(Comparison{.failures = not_loaded}.FailureStatus());
  } else {
    PS_RETURN_IF_ERROR(WriteComparison(workload, contenders, not_loaded, output, command_line));
  }
  return Exit::kDone;
}

}  // namespace

Verb CompareVerb() {
  return {.name = "compare",
          .summary = "put schedulers side by side on one workload",
          .arguments = "FILE [cpusched=NAME,...] [NAME.tunable=VALUE...] [options]",
          .description =
              "Simulates a workload under the named schedulers, or under all, and puts the results "
              "side by side. It opens with a verdict on the --goal, or else on the workload's "
              "headline, "
              "or else on the figure that differs most. It adds seeds until that verdict is "
              "settled, and "
              "says so if it cannot tell. For a published case it adds the published figures.",
          .examples = {"configs/cases/nine-on-eight.toml cpusched=4bsd,ule --seeds 20",
                       "configs/traces/build.trace --goal finish",
                       "configs/traces/build.trace --goal latency_p99:make --cpus 1",
                       "configs/workloads/desktop.toml --machine configs/machines/one-cpu.toml"},
          .options = Joined(
              {{SchedulersOption()},
               SimulationOptions(),
               RankingOptions(),
               {{"seeds", "N", "run exactly N seeds, counting up from --seed"},
                VariantOption(),
                {"published", "", "show only a case's published figures, beside the simulated"},
                HtmlOption(),
                {"trace", "FILE",
                 "also write the schedules, for Perfetto; each scheduler's name goes before the "
                 "ending"}},
               Output::Options(TableFormats())}),
          .run = CompareSchedulers};
}

}  // namespace plugsched
