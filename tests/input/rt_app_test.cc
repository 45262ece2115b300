#include "framework/input/workload_reader.h"
#include "framework/sim/simulator.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

// Each task has a CPU to itself, if it names one.
RunResult Play(const std::string& tasks, const std::string& global = "") {
  return Run("round_robin", "{\"tasks\": {" + tasks + "}, \"global\": {" + global + "}}");
}

std::string Refusal(const std::string& text) { return ErrorOf(TryRun("round_robin", text)); }

TEST_CASE("the loose syntax of real files is accepted") {
  const RunResult result = Run("round_robin", R"(/* a { comment */
    { 'tasks': { "it's": { "loop": 2, "run": 1000, "yield", }, },  // another
      "_comment": "by custom, not a key", "global": { "pi_enabled": True } } trailing words)");
  CHECK(TaskNamed(result, "it's").run == 2ms);
  CHECK(result.warnings.empty());
}

TEST_CASE("events go by prefix and in order, and each repeated key counts") {
  const RunResult result = Play(R"(
    "t": { "loop": 1, "run": 1, "sleep_b": 20, "run": 300, "runtime2": 4000, "running_total": 50000 },
    "t": { "loop": 1, "delay": 1000000, "phases": { "run": { "run": 1 }, "run": { "loop": 2, "run": 2 } } })");
  CHECK(EndOf(result, "t") == 54321us);
  CHECK(TaskNamed(result, "t-2").run == 5us);
  REQUIRE(result.warnings.size() == 1);
  CHECK(result.warnings[0] == Has{"is repeated"});
}

TEST_CASE("a task repeats for ever unless told, and the duration may be a fraction") {
  const RunResult result = Play(R"(
    "t": { "instance": 2, "run": 1000, "timer": { "ref": "unique", "period": 10000 } },
    "none": { "loop": 0, "phases": { "p": { "run": 1000 } } })",
                                R"("duration": 0.25)");
  CHECK(result.elapsed == 250ms);
  CHECK(TaskNamed(result, "t.1").run == 25ms);
  CHECK(TaskNamed(result, "none").run == 0ms);
}

TEST_CASE("threads that share a timer each get every other period") {
  const RunResult result = Play(R"(
    "t": { "instance": 2, "timer": { "ref": "tick", "period": 50000 }, "run": 1000 })",
                                R"("duration": 1.01)");
  CHECK(TaskNamed(result, "t.0").run == 10ms);
  CHECK(TaskNamed(result, "t.1").run == 10ms);
}

TEST_CASE("one absolute mention makes a timer absolute") {
  const RunResult result = Play(R"("t": { "loop": 1,
    "run": 35000, "timer": { "ref": "a", "period": 20000 },
    "run1": 1000, "timer1": { "ref": "a", "period": 20000, "mode": "absolute" } })");
  CHECK(result.elapsed == 40ms);
}

TEST_CASE("suspend waits on its value if something resumes that, and else on its own name") {
  const RunResult result = Play(R"(
    "old": { "loop": 1, "instance": 2, "suspend": "channel" },
    "new": { "loop": 1, "suspend": "ignored" },
    "bare": { "loop": 1, "suspend", },
    "boss": { "loop": 1, "sleep": 1000, "resume": "channel", "sleep1": 1000, "resume1": "new",
              "sleep2": 1000, "resume2": "bare", "resume3": "nobody" })");
  CHECK(EndOf(result, "old.1") == 1ms);
  CHECK(EndOf(result, "new") == 2ms);
  CHECK(EndOf(result, "bare") == 3ms);
}

TEST_CASE("a resume that comes too soon is lost, and the deadlock is a finding") {
  const RunResult result = Play(R"(
    "a": { "run": 1000, "resume": "b", "suspend": "a" },
    "b": { "run": 1000, "suspend": "b", "resume": "a" })",
                                R"("duration": 1)");
  CHECK(result.elapsed == 2ms);
  CHECK(result.findings.at(0).kind == "deadlock");
}

TEST_CASE("barriers, semaphores, sync and fork") {
  const RunResult result = Play(R"(
    "a": { "cpus": [0], "loop": 1, "barrier": "go", "lock": "m", "sync": { "ref": "q", "mutex": "m" },
           "unlock": "m", "fork": "kid", "sem_wait": "done" },
    "b": { "cpus": [1], "loop": 1, "run": 2000, "barrier": "go", "run1": 3000, "signal": "q" },
    "kid": { "instance": 0, "loop": 1, "run": 4000, "sem_post": "done" })");
  CHECK(TaskNamed(result, "kid.0").start == 5ms);
  CHECK(EndOf(result, "a") == 9ms);
}

TEST_CASE("policy and priority outlast their phase, but affinity does not") {
  const RunResult result = Play(R"("t": { "loop": 1, "cpus": [2], "priority": 5, "phases": {
    "first": { "cpus": [0], "policy": "SCHED_RR", "run": 1000 },
    "second": { "priority": 30, "run": 1000 },
    "third": { "run": 1000 } } })");
  CHECK(result.tasks[0].policy == Policy{PS_POLICY_ROUND_ROBIN, 30});
  CHECK(result.tasks[0].migrations == 2);
  CHECK(Play(R"("t": { "loop": 1, "run": 1 })", R"("default_policy": "SCHED_FIFO")")
            .tasks[0]
            .priority == -11);
}

TEST_CASE("a leading phase that holds only a delay delays the start") {
  const RunResult result = Play(R"("t": { "loop": 1, "phases": {
    "p0": { "delay": 500000 },
    "p1": { "loop": 2, "run": 1000, "timer": { "ref": "t", "period": 100000 } } } })");
  CHECK(result.elapsed == 700ms);
  CHECK(result.tasks[0].missed_periods == 0);
}

TEST_CASE("each thing that is not modelled gets one warning that names it") {
  const RunResult result = Play(R"(
    "first": { "loop": 1, "mem": 10000 }, "second": { "loop": 1, "mem": 10000 },
    "other": { "loop": 1, "util_min": 5, "priotity": 3, "iorun": 5000 })");
  std::string warnings;
  for (const std::string& warning : result.warnings) warnings += warning;
  CHECK(result.warnings.size() == 4);
  for (const char* name : {"\"mem\"", "util_min", "iorun", "\"priority\"?"})
    CHECK(warnings == Has{name});
  CHECK(TaskNamed(result, "first").run == 1us);
}

TEST_CASE("a run of -1 is endless work") {
  CHECK(Play(R"("t": { "loop": 1, "run": -1 })", R"("duration": 2)").tasks[0].run == 2s);
  CHECK(Play(R"("t": { "loop": 1, "run": -1.0 })", R"("duration": 2)").tasks[0].run == 2s);
  CHECK(Refusal(R"({"tasks": {"t": {"loop": 1, "run": -1}}})") == Has{"never ends"});
}

TEST_CASE("a task group keeps its quota") {
  const RunResult result =
      Play(R"("t": { "taskgroup": { "path": "/slow", "cpu.max": "6000 50000" }, "run": 70000 })",
           R"("duration": 1)");
  CHECK(CpuPercent(result, "t") == Near(12, 0.1));
  CHECK(result.tasks[0].longest_wait == 44ms);
}

TEST_CASE("a task group is a path or a table, in a task or in a phase") {
  const Workload workload = Ok(ParseWorkload(R"({"tasks": {
    "a": { "taskgroup": "x/y/", "run": 1 },
    "b": { "taskgroup": { "path": "/x/y", "cpu.weight": 300.0, "cpu.max": "9000 20000",
                          "cpu.max.burst": 4000, "cpuset.cpus": "1-2" }, "run": 1 },
    "c": { "taskgroup": "", "phases": { "p": { "taskgroup": "/z", "run": 1 } } }}})",
                                             "f"));
  CHECK(workload.warnings.empty());
  CHECK(workload.tasks[0].properties.cgroup == "/x/y");
  CHECK_FALSE(workload.tasks[2].properties.cgroup);
  CHECK(workload.changes.at(0).cgroup == "/z");
  CHECK(workload.cgroups.at(0).weight == 300);
  CHECK(workload.cgroups.at(0).max == Bandwidth{9ms, 20ms});
  CHECK(workload.cgroups.at(0).burst == 4ms);
  CHECK(workload.machine.cpus == 3);
}

TEST_CASE("a bad task group is refused") {
  const auto refusal = [](const std::string& first, const std::string& second = "''") {
    return Refusal("{'tasks': {'a': {'run': 1, 'taskgroup': " + first +
                   "},\n'b': {'run': 1, 'taskgroup': " + second + "}}}");
  };
  CHECK(refusal("'/x//y'") == Has{"/x//y"});
  CHECK(refusal("{'cpu.weight': 5}") == Has{"needs a path"});
  CHECK(refusal("{'path': '/', 'cpu.weight': 5}") == Has{"has no settings"});
  CHECK(refusal("{'path': '/x', 'cpu.max': '500 1000'}") == Has{"the quota 500us"});
  CHECK(refusal("{'path': '/x', 'cpu.max.burst': 500}") == Has{"a burst needs a quota"});
  CHECK(refusal("{'path': '/x', 'cpu.idle': 1, 'cpu.weight': 5}") == Has{"has no weight"});
  CHECK(refusal("{'path': '/x', 'cpu.weight': 5}", "{'path': '/x', 'cpu.weight': 6}") ==
        Has{":2: line 1 gives"});
}

TEST_CASE("a deadline task gets its budget and no more") {
  const RunResult result = Play(R"("other": { "run": 9000 },
    "t": { "policy": "SCHED_DEADLINE", "dl-runtime": 3000, "dl-period": 10000, "run": 9000 })",
                                R"("duration": 1)");
  CHECK(result.warnings.empty());
  CHECK(TaskNamed(result, "t").run == 300ms);
  CHECK(TaskNamed(result, "other").run == 700ms);
}

TEST_CASE("a deadline task takes a CPU that is fast enough for it") {
  Workload workload = Ok(ParseWorkload(R"({"global": {"duration": 1}, "tasks": {"t": {
    "policy": "SCHED_DEADLINE", "dl-runtime": 16000, "dl-period": 20000, "run": 14000,
    "timer": {"ref": "unique", "period": 20000}}}})",
                                       "f"));
  workload.machine.cpus = 2;
  workload.machine.speeds = {kUnitSpeed / 2, kUnitSpeed};
  // This is 50 periods of work at full speed.
  CHECK(Ok(Simulate(workload, Ok(FindPlugin("cfs")))).tasks[0].run == 700ms);
}

TEST_CASE("a reservation has rt-app's defaults, and a phase may change it") {
  const Workload workload = Ok(ParseWorkload(R"({"global": {"default_policy": "SCHED_DEADLINE"},
    "tasks": {"flat": {"runtime": 500}, "old": {"exec": 100, "period": 900, "deadline": 700},
      "phased": {"phases": {"a": {"dl-runtime": 200, "dl-period": 800, "run": 1},
                            "b": {"priority": 5, "runtime": 1},
                            "c": {"policy": "SCHED_OTHER", "run": 1},
                            "d": {"policy": "SCHED_DEADLINE", "run": 1}}}}})",
                                             "f"));
  const auto reserved = [](const Properties& properties) {
    return properties.policy.value_or(Policy()).reservation;
  };
  CHECK(reserved(workload.tasks[0].properties) == Reservation{500us, 500us, 500us});
  CHECK(reserved(workload.tasks[1].properties) == Reservation{100us, 700us, 900us});
  REQUIRE(workload.changes.size() == 3);
  CHECK(reserved(workload.changes[0]) == Reservation{200us, 800us, 800us});
  CHECK(reserved(workload.changes[2]) == Reservation{200us, 800us, 800us});
  const RunResult unreserved = Play(R"("t": { "loop": 1, "policy": "SCHED_DEADLINE", "run": 1 })");
  CHECK(unreserved.warnings.at(0) == Has{"no budget"});
  CHECK(unreserved.tasks[0].policy == Policy{PS_POLICY_FIFO, 99});
  CHECK(Refusal("{'tasks': {'t': {'policy': 'SCHED_DEADLINE', 'dl-runtime': 900, 'dl-period': 800, "
                "'run': 1}}}") == Has{"900us is longer"});
}

TEST_CASE("under SCHED_DEADLINE a yield waits for the next period") {
  const RunResult result =
      Play(R"("t": { "policy": "SCHED_DEADLINE", "dl-runtime": 1000, "dl-period": 10000,
                                          "run": 500, "yield": "" })",
           R"("duration": 1)");
  CHECK(result.tasks[0].run == 50ms);
}

TEST_CASE("dl-runtime is a request for a slice under the ordinary policies") {
  const Workload workload =
      Ok(ParseWorkload(R"({"tasks": {"t": {"dl-runtime": 300, "run": 1}}})", "f"));
  CHECK(workload.tasks[0].properties.attributes.at(0).value == "300us");
}

TEST_CASE("a file whose keys were sorted runs, and is told what is wrong with it") {
  const RunResult result = Play(
      R"("t": { "loop": 1, "lock": "m", "unlock": "m", "wait": { "mutex": "m", "ref": "q" } })");
  CHECK(result.warnings.at(0) == Has{"sorted the keys"});
}

TEST_CASE("the grammar from before 2014") {
  const RunResult result = Run("round_robin", R"({
    "tasks": {
      "clock": { "cpus": [0], "exec": 5000, "period": 20000, "lock_order": ["work", "ring"],
                 "resources": { "work": { "duration": 1000 } } },
      "ear": { "cpus": [1], "exec": 300, "sleep": false, "lock_order": ["bell"],
               "resources": { "bell": { "access": ["guard"] } } } },
    "resources": { "work": { "type": "run" }, "guard": { "type": "mutex" }, "bell": { "type": "wait" },
                   "ring": { "type": "signal", "target": "bell" } },
    "global": { "duration": 1 } })");
  CHECK(TaskNamed(result, "clock").run == 50 * 5ms);
  CHECK(TaskNamed(result, "ear").run == 50 * 300us);
}

TEST_CASE("fragments, templates and mistakes are refused with the line and the cause") {
  CHECK(Refusal(R"({"global": {}})") == Has{"fragment"});
  CHECK(Refusal(R"({"tasks": {"t": {"exec": 1, "lock_order": ["m"]}}})") == Has{"fragment"});
  CHECK(Refusal("{\"global\": {\n\"duration\": __D__}}") ==
        Has{"test:2: \"__D__\" is not a value"});
  CHECK(Refusal("{/*\n*/\"a\": 1\n\"b\": 2}") == Has{"test:3: not valid JSON: Missing a comma"});
  CHECK(Refusal(R"({"tasks": {"t": {"run": 5}}}, "global": {}})") == Has{"one too many"});
  CHECK(Refusal("{\"tasks\": {") == Has{"ends before"});
  CHECK(Refusal(R"({"tasks": {"t": {"run": -5}}})") == Has{"run -5 is out of range"});
  CHECK(Refusal(R"({"tasks": {"t": {"rnu": 5}}})") == Has{"did you mean \"run\"?"});
  CHECK(Refusal(R"({"tasks": {"t": {"policy": "SCHED_FIFI"}}})") == Has{"\"SCHED_FIFO\"?"});
  CHECK(Refusal(R"({"tasks": {"t": {"run": 5}}})") == Has{"never ends"});
}

}  // namespace
}  // namespace plugsched
