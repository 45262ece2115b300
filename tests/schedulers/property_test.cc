// What holds for every plugin on every workload.
#include "absl/strings/str_cat.h"
#include "framework/model/random.h"
#include "framework/sim/simulator.h"
#include "tests/schedulers/auditor.h"
#include "tests/schedulers/every_plugin.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

std::string Fingerprint(const RunResult& result) {
  std::string text = absl::StrCat(result.elapsed.count(), " ", result.idle.count(), "\n");
  for (const TaskResult& task : result.tasks) {
    absl::StrAppend(&text, task.name, " ", task.priority, " ", task.run.count(), " ",
                    task.wait.count(), " ", task.dispatches, " ", task.migrations, " ", task.loops,
                    " ", task.wake_latency.mean.count(), " ", task.throttled.count(), "\n");
  }
  for (const CgroupResult& cgroup : result.cgroups) {
    absl::StrAppend(&text, cgroup.settings.path, " ", cgroup.run.count(), " ", cgroup.nr_periods,
                    " ", cgroup.nr_throttled, " ", cgroup.throttled.count(), "\n");
  }
  return text;
}

TEST_CASE(
    "random workloads balance the books, keep their quotas, and rerun the same when watched or "
    "loaded as a file") {
  for (uint64_t seed = 0; seed < SeedsToTry(24); ++seed) {
    Workload workload = RandomWorkload(seed);
    workload.duration = 1500ms;
    const std::string text = WorkloadToml(workload);
    for (const Plugin& plugin : PluginsUnderTest()) {
      INFO(plugin.name(), " on seed ", seed, ":\n", text);
      const RunResult result = Ok(Simulate(workload, plugin));
      CheckIdentities(result);

      Auditor auditor;
      const Plugin file = Ok(FindPlugin(BINARY_DIR "/plugins/" + plugin.name() + ".so"));
      CHECK(Fingerprint(Ok(Simulate(workload, file, {.observers = {&auditor}}))) ==
            Fingerprint(result));
      auditor.Check(result);
    }
  }
}

// This plugin lets a CPU pick a task that is throttled where it waits, and calls no task_queued.
TEST_CASE("the books also balance under a plugin with one queue for all CPUs and cgroups") {
  const Plugin nested = Ok(FindPlugin(BINARY_DIR "/tests/nested.so"));
  for (uint64_t seed = 0; seed < SeedsToTry(24); ++seed) {
    Workload workload = RandomWorkload(seed);
    workload.duration = 500ms;
    INFO("seed ", seed, ":\n", WorkloadToml(workload));
    Auditor auditor;
    auditor.Check(Ok(Simulate(workload, nested, {.observers = {&auditor}})));
  }
}

TEST_CASE("handovers in a random workload balance the books, keep its quotas and lose no task") {
  const std::vector<Plugin> plugins = PluginsUnderTest();
  for (uint64_t seed = 0; seed < SeedsToTry(24); ++seed) {
    Workload workload = RandomWorkload(seed);
    workload.duration = 1h;
    workload.switches.clear();
    Random random(seed);
    for (Time time{}; workload.switches.size() < plugins.size();) {
      time += 100us * random.Between(1, 400);
      const Plugin& next = plugins[random.Between(0, std::ssize(plugins) - 1)];
      workload.switches.push_back({time, Setting{.value = next.name()}});
    }
    const Plugin& first = plugins[seed % plugins.size()];
    INFO(first.name(), " on seed ", seed, ":\n", WorkloadToml(workload));
    Auditor auditor;
    const RunResult result = Ok(Simulate(workload, first, {.observers = {&auditor}}));
    CheckIdentities(result);
    auditor.Check(result);
    // A task may be left blocked, since the task that would wake it can be killed.
    for (const TaskResult& task : result.tasks)
      CHECK_MESSAGE((task.end || task.unfinished_wait == 0s), task.name);
  }
}

TEST_CASE("no task is lost: on any machine, all work that can end does") {
  for (uint64_t seed = 0; seed < SeedsToTry(12); ++seed) {
    const std::string text = MachineOf(seed) + R"(
      [[task]]
      name = "worker"
      count = 9
      repeat = 4
      do = ["run 1ms..40ms", "yield", "fork child", "cpus 0", "disk sda 1ms", "cpus all", "join"]
      [[task]]
      name = "child"
      count = 0
      nice = 7
      do = ["exec", "run exp 5ms", "policy idle", "run 2ms", "policy batch", "sleep 1ms"]
      [[task]]
      name = "intruder"
      policy = "fifo 1"
      repeat = 30
      do = ["run 3ms", "sleep 0..20ms"]
    )";
    for (const Plugin& plugin : PluginsUnderTest()) {
      INFO(plugin.name(), " on:\n", text);
      const RunResult result = Run(plugin.name(), text, {}, seed);
      CHECK(result.tasks.size() == 9 + 9 * 4 + 1);
      for (const TaskResult& task : result.tasks) CHECK(task.end.has_value());
      // The work comes to about 1.3 s at most, or 3.2 s on one slow CPU.
      CHECK(result.elapsed < 5s);
    }
  }
}

}  // namespace
}  // namespace plugsched
