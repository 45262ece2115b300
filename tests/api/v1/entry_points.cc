// Uses every entry point that release 1 promised, and the names that its headers gave to limits.
// It includes each header by the path that it had in release 1.
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "framework/core/driver.h"
#include "framework/core/plugin.h"
#include "framework/input/workload_reader.h"
#include "framework/model/claims.h"
#include "framework/model/control.h"
#include "framework/model/event.h"
#include "framework/model/fidelity.h"
#include "framework/model/latency.h"
#include "framework/model/machine.h"
#include "framework/model/metric.h"
#include "framework/model/result.h"
#include "framework/model/setting.h"
#include "framework/model/status.h"
#include "framework/model/task.h"
#include "framework/model/text.h"
#include "framework/model/time.h"
#include "framework/model/workload.h"
#include "framework/sim/simulator.h"
#include "framework/study/runs.h"
#include "framework/trace/trace_reader.h"

namespace {

using namespace plugsched;
using namespace std::chrono_literals;

// A later release may raise a limit.
static_assert(kMostCpus >= 4096 && kMostSeeds >= 10'000 && kMostTasks >= 1'000'000);
static_assert(kMostLiveTasks >= 250'000 && kMostSelfForkedTasks >= 10'000 && kMostLenders >= 4'000);
static_assert(kUsualShake == 0.01);

// Two tasks need 30 ms each of one CPU, so the run takes 60 ms.
constexpr const char* kTwoJobs = R"(task = [{ name = "job", count = 2, do = ["run 30ms"] }])";

void Expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("expected that " + what);
}

struct ExitCounter : Observer {
  void OnEvent(const Event& event, std::string_view /*text*/) override {
    if (event.kind == EventKind::kExited) ++exits;
  }
  int exits = 0;
};

absl::Status ReadWorkloads() {
  PS_ASSIGN_OR_RETURN(const Workload workload, ParseWorkload(kTwoJobs, "jobs"));
  Expect(workload.tasks.at(0).count == 2, "there are two jobs");
  Expect(workload.tasks[0].steps.at(0).span == Span::Exactly(30ms), "a job runs for 30 ms");
  Expect(absl::IsInvalidArgument(ReadWorkloadFile("./absent.toml", TraceOptions{}).status()),
         "a missing file is refused");
  Expect(!HoldsNoWorkload("./absent.toml"), "a missing file is not taken for a machine");
  return absl::OkStatus();
}

absl::Status FindPlugins() {
  PS_ASSIGN_OR_RETURN(const Plugin plugin, FindPlugin(DefaultPluginName()));
  PS_ASSIGN_OR_RETURN(const Plugin copy, Plugin::FromTable(&plugin.table()));
  PS_ASSIGN_OR_RETURN(const std::vector<Plugin> known, KnownPlugins());
  Expect(copy.selector() == DefaultPluginName(), "a built-in plugin is selected by its name");
  Expect(known.size() >= BuiltInPlugins().size(), "the built-in plugins are known");
  Expect(IsValidPluginName("mine") && IsPluginFile("./mine.so"), "names and files are told apart");
  Expect(!Plugin::FromFile("./absent.so").ok(), "a missing plugin is refused");
  return absl::OkStatus();
}

absl::Status RunSimulation() {
  PS_ASSIGN_OR_RETURN(const Workload workload, ParseWorkload(kTwoJobs, "jobs"));
  PS_ASSIGN_OR_RETURN(const Plugin plugin, FindPlugin("round_robin"));
  ExitCounter counter;
  const SimOptions options{.tunables = {{"slice", "5"}},
                           .seed = 7,
                           .observers = {&counter},
                           .progress = [](Time) {},
                           .shake = 0,
                           .running_hook = nullptr,
                           .ask_queries = true,
                           .final_dump = nullptr};
  PS_ASSIGN_OR_RETURN(const RunResult result, Simulate(workload, plugin, options));
  Expect(result.seed == 7 && counter.exits == 2, "the options are obeyed");
  Expect(FormatDuration(result.elapsed) == "60ms", "the run takes 60 ms");
  Expect(Measure(result, Metric::kCpuTime, TasksNamed(result, {"job.0"})) == 30e6,
         "a job gets 30 ms");

  PS_ASSIGN_OR_RETURN(const PluginSettings settings,
                      SettingsOf(plugin, options.tunables, Machine(), 1000));
  Expect(settings.tunables.at(0).name == "slice" && settings.tunables[0].value == 5,
         "the slice is 5 ticks");
  return absl::OkStatus();
}

absl::Status RunSomeJobs() {
  PS_ASSIGN_OR_RETURN(const Workload workload, ParseWorkload(kTwoJobs, "jobs"));
  PS_ASSIGN_OR_RETURN(const Plugin plugin, FindPlugin("round_robin"));
  const Contender contender{plugin, {SettingOf("slice=5")}};
  const Job job{.workload = &workload, .contender = &contender, .seed = 3};
  Expect(OptionsFor(job).seed == 3U, "a job's seed is passed on");
  PS_ASSIGN_OR_RETURN(const RunResult result, RunJob(job, [](Time) {}));
  Expect(result.elapsed == 60ms && result.findings.empty(), "the run takes 60 ms, with no finding");

  const StudyOptions options{.threads = 2,
                             .progress = [](double) {},
                             .command_for = [](const Job&) { return std::string("again"); }};
  PS_ASSIGN_OR_RETURN(const std::vector<RunResult> results,
                      RunJobs({job, {&workload, &contender, 4, kUsualShake}}, options));
  Expect(results.at(0).seed == 3 && results.at(1).seed == 4,
         "results are in the order of the jobs");
  return absl::OkStatus();
}

void DriveTheCore() {
  Driver driver("round_robin", {.machine = {.cpus = 1}, .tunables = {"slice=5"}, .hz = 1000});
  const TaskId parent = driver.Create("parent", {.nice = 5, .cpus = {0}});
  const TaskId child = driver.Fork(parent, "child", {.blocked = true});
  driver.RunFor(20ms);
  Expect(driver.Running(0) == "parent" && driver.CpuTime(parent) == 20ms, "the parent runs alone");

  driver.core().Renice(parent, 0);
  driver.core().Exec(parent);
  driver.core().Yield(parent);
  driver.Settle();
  driver.Sleep(parent, 10ms);
  driver.Wake(child);
  Expect(driver.CpuOf(child) == 0 && driver.CpuOf(parent) == kNoCpu, "the child takes the CPU");

  driver.core().SetPolicy(child, {PS_POLICY_FIFO, 9});
  driver.RunUntil(100ms);
  Expect(driver.CpuTime(child) == 80ms, "a real-time task keeps the CPU");
  Expect(driver.core().PriorityOf(child) < driver.core().PriorityOf(parent), "its PR is lower");

  driver.Block(child, PS_SLEEP_DISK);
  driver.core().Lend(std::vector{child}, parent);
  Expect(driver.Running() == "parent" && driver.Switches().back().task == "parent",
         "the parent runs again");
  driver.Exit(parent);
  Expect(driver.Running() == "idle" && driver.now() == 100ms, "the CPU is idle at the end");
}

absl::Status UseEverything() {
  PS_RETURN_IF_ERROR(ReadWorkloads());
  PS_RETURN_IF_ERROR(FindPlugins());
  PS_RETURN_IF_ERROR(RunSimulation());
  PS_RETURN_IF_ERROR(RunSomeJobs());
  DriveTheCore();
  return absl::OkStatus();
}

}  // namespace

int main() {
  try {
    const absl::Status status = UseEverything();
    Expect(status.ok(), "no call fails: " + status.ToString());
    return 0;
  } catch (const std::exception& error) {
    std::cerr << Printable(error.what()) << "\n";
    return 1;
  }
}
