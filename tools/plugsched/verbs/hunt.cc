// plugsched hunt
#include <iostream>

#include "framework/input/values.h"
#include "framework/input/workload_reader.h"
#include "framework/model/status.h"
#include "framework/report/explanation_report.h"
#include "framework/sim/preflight.h"
#include "framework/study/hunt/hunt_report.h"
#include "framework/study/hunt/ideal.h"
#include "tools/plugsched/contenders.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/options.h"
#include "tools/plugsched/runner.h"
#include "tools/plugsched/verbs/hunt_start.h"
#include "tools/plugsched/views.h"

namespace plugsched {
namespace {

constexpr int64_t kDefaultRuns = 10'000;
constexpr int64_t kMaxRuns = 10'000'000;
constexpr Duration kDefaultDuration = std::chrono::seconds(10);

absl::StatusOr<HuntGoal> HuntGoalFor(const CommandLine& command_line) {
  const std::string name = Lowercase(command_line.Last("goal").value_or("starvation"));
  const auto* found = std::ranges::find(kHuntGoalNames, name);
  if (found == kHuntGoalNames.end())
    return BadInput(Unknown("goal", name, {kHuntGoalNames.begin(), kHuntGoalNames.end()}));
  return static_cast<HuntGoal>(found - kHuntGoalNames.begin());
}

// Its words are a scheduler, tunables, or both. With no scheduler it is the hunted one.
absl::StatusOr<Contender> YardstickFor(const CommandLine& command_line, const Contender& hunted,
                                       const Workload& start) {
  if (!command_line.Has("against")) return Contender{IdealPlugin()};
  Contender yardstick{hunted.plugin};
  std::vector<Setting> tunables;
  int schedulers = 0;
  for (const std::string& listed : command_line.List("against")) {
    for (std::string word : Words(listed)) {
      if (word.starts_with("cpusched=")) word.erase(0, word.find('=') + 1);
      if (const size_t equals = word.find('='); equals != std::string::npos) {
        tunables.push_back({word.substr(0, equals), word.substr(equals + 1)});
      } else if (++schedulers > 1) {
        return BadInput("--against takes one scheduler");
      } else if (word != hunted.plugin.name()) {
        PS_ASSIGN_OR_RETURN(yardstick.plugin, FindPlugin(word));
      }
    }
  }
  yardstick.tunables = TunablesOf(yardstick.plugin.name(), tunables);
  if (yardstick.tunables.size() < tunables.size())
    return BadInput("--against: write its tunables as ", yardstick.plugin.name(), ".NAME=VALUE");
  PS_RETURN_IF_ERROR(
      SettingsOf(yardstick.plugin, yardstick.tunables, start.machine, start.hz).status());
  return yardstick;
}

std::string TitleOf(const Contender& contender) {
  std::string title = contender.plugin.selector();
  for (const Setting& tunable : contender.tunables)
    absl::StrAppend(&title, " ", tunable.name, "=", tunable.value);
  return title;
}

std::string PreambleOf(Duration duration, int hz) {
  return absl::StrCat("duration = \"", FormatDuration(duration), "\"\n",
                      hz != Workload().hz ? absl::StrCat("hz = ", hz, "\n") : "");
}

absl::StatusOr<std::string> Tell(FindStory& story, const HarmEvaluator::Options& evaluator,
                                 const Sketch& start, const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(Workload workload, evaluator.realise(story.find.sketch));
  NameByRole(story.find, story.goal, workload, start);
  PS_ASSIGN_OR_RETURN(workload, evaluator.realise(story.find.sketch));
  const Job job{&workload, &evaluator.hunted, workload.seed};
  PS_ASSIGN_OR_RETURN(const RunResult result, RunJob(job));
  story.victim = result.groups[story.find.harm.victim].name;
  story.favourite = result.groups[story.find.harm.favourite].name;
  PS_ASSIGN_OR_RETURN(
      const WatchedRun run,
      Watch(job, result, 1, command_line, {story.goal == HuntGoal::kIdleCpus ? "" : story.victim}));
  story.why = ExplanationSummary(run.explanation.value_or(Explanation()));

  absl::StrAppend(&story.preamble, "cpusched = ", TomlString(evaluator.hunted.plugin.selector()),
                  "\n");
  std::map<std::string, std::string> tunables;
  for (const Setting& tunable : evaluator.hunted.tunables) tunables[tunable.name] = tunable.value;
  for (const auto& [name, value] : tunables)
    absl::StrAppend(&story.preamble, "tunables.", story.scheduler, ".", name, " = ",
                    TomlString(value), "\n");
  return FindFileText(story);
}

absl::StatusOr<Exit> HuntFor(const CommandLine& command_line) {
  Workload start;
  if (command_line.files().empty()) {
    PS_RETURN_IF_ERROR(ApplyOverrides(command_line, start));
  } else {
    PS_ASSIGN_OR_RETURN(start, LoadWorkload(command_line));
  }
  const Duration duration = start.duration.value_or(kDefaultDuration);
  start.duration = duration;
  if (!start.tasks.empty()) PS_RETURN_IF_ERROR(Preflight(start));
  PS_ASSIGN_OR_RETURN(Contender hunted, ChooseOne(start, command_line));
  hunted.tunables = OptionsFor({&start, &hunted}).tunables;
  PS_RETURN_IF_ERROR(SettingsOf(hunted.plugin, hunted.tunables, start.machine, start.hz).status());
  PS_ASSIGN_OR_RETURN(const Contender yardstick, YardstickFor(command_line, hunted, start));
  if (TitleOf(yardstick) == TitleOf(hunted))
    Warn("--against is the hunted scheduler itself, so there is nothing to find");
  PS_ASSIGN_OR_RETURN(const HuntGoal goal, HuntGoalFor(command_line));
  if (goal == HuntGoal::kIdleCpus && command_line.Has("cpus") && start.machine.cpus == 1)
    return BadInput("--goal idle needs two CPUs or more");
  const std::vector<std::string> inputs = InputsOf(start, {hunted, yardstick});
  PS_ASSIGN_OR_RETURN(const Output output, Output::Open(command_line, {Format::kTable}, inputs));

  ProgressLine progress;
  HuntOptions options{.seed = start.seed,
                      .guided = !command_line.Has("random"),
                      .wants_second = command_line.Has("second"),
                      .progress = [&](double fraction) { progress.Show(fraction); }};
  PS_ASSIGN_OR_RETURN(options.base, StartingSketch(start, command_line));
  options.any_cpus =
      !command_line.Has("cpus") && !command_line.Has("machine") && options.base.machine.empty();
  PS_ASSIGN_OR_RETURN(options.runs, command_line.Integer("runs", 1, kMaxRuns, kDefaultRuns));
  const std::string preamble = PreambleOf(duration, start.hz);
  HarmEvaluator::Options evaluation{goal, hunted, yardstick, [&](const Sketch& sketch) {
                                      return ParseWorkload(preamble + sketch.Toml(), "hunt");
                                    }};
  PS_ASSIGN_OR_RETURN(evaluation.isolation, IsolationFor(command_line, progress));
  evaluation.isolation.progress = nullptr;
  evaluation.preamble = preamble;
  HarmEvaluator evaluator(evaluation);
  PS_ASSIGN_OR_RETURN(const std::vector<HuntResult> finds, Hunt(evaluator, options));
  progress.Wipe();

  std::string against =
      command_line.Has("against") ? TitleOf(yardstick) : "an ideal fair scheduler";
  if (against == hunted.plugin.selector()) against += "'s defaults";
  if (finds.empty()) {
    std::cerr << "Nothing found in " << Counted(evaluator.runs(), "run") << " on which "
              << Printable(TitleOf(hunted)) << " is surely worse than " << Printable(against)
              << ".\n";
    return Exit::kDone;
  }
  FindStory story{.goal = goal,
                  .find = finds.front(),
                  .scheduler = hunted.plugin.name(),
                  .yardstick = against,
                  .command = "plugsched " + ShellWords(command_line.StudyWords()),
                  .preamble = preamble};
  if (finds.size() > 1) {
    FindStory second = story;
    second.find = finds.back();
    PS_ASSIGN_OR_RETURN(const std::string lesser,
                        Tell(second, evaluation, options.base, command_line));
    PS_RETURN_IF_ERROR(WriteFile(command_line.Last("second").value_or(""), lesser));
    std::cerr << "Second: " << Printable(FindSentence(second)) << "\n";
  } else if (options.wants_second) {
    Warn("there is no second find");
  }
  PS_ASSIGN_OR_RETURN(const std::string text, Tell(story, evaluation, options.base, command_line));
  PS_RETURN_IF_ERROR(output.Write(text));
  if (const std::string path = command_line.Last("output").value_or("-"); path != "-") {
    PS_RETURN_IF_ERROR(Output().Write(absl::StrCat(
        Printable(FindSentence(story)), "\nNext: plugsched explain ", ShellWord(path),
        goal == HuntGoal::kIdleCpus ? "" : " --task " + ShellWord(story.victim), "\n")));
  }
  return Exit::kDone;
}

}  // namespace

Verb HuntVerb() {
  return {
      .name = "hunt",
      .summary = "find a small workload on which a scheduler does badly",
      .arguments = "[FILE] [cpusched=NAME] [NAME.tunable=VALUE...] [options]",
      .description =
          "Searches small workloads for the one on which the scheduler does worst against an "
          "ideal fair one, or against another. It cuts the find down, makes sure that it is no "
          "accident of timing, and writes it as a workload file. With FILE it starts from that.",
      .examples = {"cpusched=ule --runs 300 --duration 3s -o worst.toml",
                   "cpusched=round_robin round_robin.slice=50 --against round_robin --goal latency "
                   "--runs 200 --duration 3s"},
      .options = {SchedulerOption(),
                  {"goal", "NAME",
                   "starvation, latency, idle (CPUs, while work waits) or inversion (of nice)"},
                  {"against", "WORDS",
                   "another scheduler, other tunables or both, in place of the ideal"},
                  {"second", "FILE",
                   "also write the worst find of the other kind: by tasks that mostly sleep, or by "
                   "busy ones"},
                  {"runs", "N", "the search's budget (10000)"},
                  {"random", "", "sample at random, to see what the guidance is worth"},
                  {"cpus", "N", "keep to this number of CPUs (1 to 4)"},
                  {"machine", "FILE", "keep to this machine"},
                  {"duration", "TIME", "of each run (FILE's, or 10s)"},
                  HzOption(),
                  {"seed", "N", "the seed of the search (1)"},
                  JobsOption(),
                  TimeoutOption(),
                  InProcessOption(),
                  NoWorkloadPluginsOption(),
                  {"output,o", "FILE", "write the workload there, not to standard output",
                   Affects::kOutput}},
      .run = HuntFor};
}

}  // namespace plugsched
