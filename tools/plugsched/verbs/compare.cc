// plugsched compare
#include "framework/study/compare/compare.h"

#include "framework/model/status.h"
#include "framework/report/run_data.h"
#include "framework/study/compare/comparison_page.h"
#include "framework/study/compare/comparison_report.h"
#include "framework/study/compare/published_case.h"
#include "framework/study/compare/published_case_report.h"
#include "framework/study/compare/ranking.h"
#include "framework/study/ranking_report.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/output.h"
#include "tools/plugsched/views.h"
#include "tools/plugsched/workers.h"

namespace plugsched {
namespace {

// Published figures are for the workload as it is written.
bool IsAltered(const CommandLine& command_line) {
  return command_line.Has("cpus") || command_line.Has("machine") || command_line.Has("duration") ||
         command_line.Has("hz");
}

std::string Render(const Comparison& comparison, const Output& output) {
  switch (output.format()) {
    case Format::kJson: return ComparisonJson(comparison);
    case Format::kCsv:
      return comparison.ranking ? RankingCsv(*comparison.ranking) : RunsCsv(comparison.runs);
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

// They show each scheduler's first seed.
absl::Status WriteViews(const Comparison& comparison, const Workload& workload,
                        const std::vector<Contender>& contenders, const CommandLine& command_line) {
  if (!command_line.Has("html") && !command_line.Has("trace")) return absl::OkStatus();
  Question question;
  if (comparison.ranking && !comparison.ranking->goal.task.empty())
    question.task = comparison.ranking->goal.task;
  std::vector<WatchedRun> runs;
  for (size_t i = 0; i < contenders.size(); ++i) {
    PS_ASSIGN_OR_RETURN(runs.emplace_back(), Watch({&workload, &contenders[i], workload.seed},
                                                   comparison.runs[i * comparison.seeds],
                                                   contenders.size(), command_line, question));
  }
  return WriteHtml(command_line, [&](const std::string& command) {
    return ComparisonHtml(comparison, runs, command);
  });
}

absl::StatusOr<Exit> CompareSchedulers(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(const Workload workload, LoadWorkload(command_line));
  PS_ASSIGN_OR_RETURN(const std::vector<Contender> contenders,
                      ChooseContenders(command_line.List("cpusched"), command_line));
  PS_RETURN_IF_ERROR(CheckTunables(workload, contenders, command_line));
  PS_ASSIGN_OR_RETURN(const int64_t seeds, command_line.Integer("seeds", 1, kMaxSeeds, 1));
  const std::vector<std::string> inputs = InputsOf(workload, contenders);
  PS_ASSIGN_OR_RETURN(const Output output, Output::Open(command_line, TableFormats(), inputs));
  PS_RETURN_IF_ERROR(CheckTracePaths(command_line, contenders, inputs));
  PS_ASSIGN_OR_RETURN(const std::optional<Goal> goal, GoalFor(command_line, workload));
  const bool only_published = command_line.Has("published");
  for (const char* option : {"goal", "html", "trace"}) {
    if (only_published && command_line.Has(option))
      return BadInput("give --", option, " or --published, not both");
  }

  ProgressLine progress;
  PS_ASSIGN_OR_RETURN(const StudyOptions options, StudyOptionsFor(command_line, progress));
  Comparison comparison;
  if (!only_published) {
    PS_ASSIGN_OR_RETURN(comparison,
                        Compare(workload, contenders, static_cast<int>(seeds), options));
  }
  if (goal) {
    PS_ASSIGN_OR_RETURN(comparison.ranking,
                        RankOn(*goal, comparison, workload, contenders, options));
  } else if (!IsAltered(command_line) && (only_published || output.format() != Format::kCsv)) {
    const int case_seeds =
        command_line.Has("seeds") ? static_cast<int>(seeds) : workload.claims.seeds;
    PS_ASSIGN_OR_RETURN(comparison.published,
                        SimulatePublishedCase(workload, contenders, case_seeds, options));
  }
  progress.Wipe();
  if (only_published && comparison.published.figures.empty()) {
    return At({workload.file}, BadInput("it has no [[figure]] for these schedulers and options"));
  }

  PS_RETURN_IF_ERROR(WriteViews(comparison, workload, contenders, command_line));
  WarnOf(comparison.runs, output.format());
  PS_RETURN_IF_ERROR(output.Write(only_published ? Render(comparison.published, output)
                                                 : Render(comparison, output)));
  return Exit::kDone;
}

}  // namespace

Verb CompareVerb() {
  return {
      .name = "compare",
      .summary = "put schedulers side by side on one workload",
      .arguments = "FILE [cpusched=NAME,...] [NAME.tunable=VALUE...] [options]",
      .description =
          "Simulates a workload under the named schedulers, or under all, and puts the results "
          "side by side. With several seeds it shows the spread of each figure, and says when a "
          "difference is within it. For a published case it adds the published figures. With "
          "--goal it ranks them on one figure.",
      .examples = {"configs/cases/nine-on-eight.toml cpusched=4bsd,ule --seeds 20",
                   "configs/traces/build.trace --goal finish",
                   "configs/traces/build.trace --goal latency_p99:make --cpus 1",
                   "configs/workloads/desktop.toml --machine configs/machines/one-cpu.toml"},
      .options =
          Joined({{SchedulersOption()},
                  SimulationOptions(),
                  {GoalOption(),
                   SeedsOption(),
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
