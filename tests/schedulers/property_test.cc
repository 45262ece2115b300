// What holds for every plugin on every workload.
#include <map>

#include "absl/strings/str_cat.h"
#include "framework/sim/simulator.h"
#include "tests/schedulers/every_plugin.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

std::string Fingerprint(const RunResult& result) {
  std::string text = absl::StrCat(result.elapsed.count(), " ", result.idle.count(), "\n");
  for (const TaskResult& task : result.tasks) {
    absl::StrAppend(&text, task.name, " ", task.priority, " ", task.run.count(), " ",
                    task.wait.count(), " ", task.dispatches, " ", task.migrations, " ", task.loops,
                    " ", task.wake_latency.mean.count(), "\n");
  }
  return text;
}

// Keeps its own books from the event stream, and listens to every reason.
struct Auditor : Observer {
  void OnEvent(const Event& event, std::string_view /*text*/) override {
    if (event.kind == EventKind::kCreated) names.emplace_back(event.view->name);
    if (event.kind == EventKind::kDispatched || event.kind == EventKind::kResumed) {
      double_bookings += running.contains(event.cpu) ? 1 : 0;
      running[event.cpu] = {event.task, event.time + Duration(event.value)};
    }
    const bool stops = event.kind == EventKind::kPreempted || event.kind == EventKind::kBlocked ||
                       event.kind == EventKind::kExited;
    const auto stint = running.find(event.cpu);
    if (stops && stint != running.end() && stint->second.first == event.task) {
      Book(stint->second, event.time);
      running.erase(stint);
    }
  }
  bool WantsReasons() const override { return true; }

  void Book(std::pair<TaskId, Time> stint, Time end) {
    run[names[IndexOf(stint.first)]] += std::max(Duration(0), end - stint.second);
  }

  std::vector<std::string> names;
  std::map<Cpu, std::pair<TaskId, Time>> running;
  std::map<std::string, Duration> run;
  int double_bookings = 0;
};

TEST_CASE(
    "random workloads balance the books, and rerun the same when watched or loaded as a file") {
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
      CHECK(auditor.double_bookings == 0);
      for (const auto& stint : auditor.running) auditor.Book(stint.second, result.elapsed);
      for (const TaskResult& task : result.tasks) CHECK(auditor.run[task.name] == task.run);
    }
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
