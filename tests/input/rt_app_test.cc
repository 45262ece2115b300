#include "framework/input/workload_reader.h"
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
    "slow": { "loop": 1, "policy": "SCHED_DEADLINE", "dl-runtime": 10, "dl-period": 900, "mem": 10000 },
    "quick": { "loop": 1, "policy": "SCHED_DEADLINE", "dl-runtime": 10, "dl-period": 100, "mem": 10000 },
    "other": { "loop": 1, "taskgroup": "/a", "util_min": 5, "priotity": 3, "iorun": 5000 })");
  std::string warnings;
  for (const std::string& warning : result.warnings) warnings += warning;
  CHECK(result.warnings.size() == 6);
  for (const char* name :
       {"SCHED_DEADLINE", "\"mem\"", "taskgroup", "util_min", "iorun", "\"priority\"?"}) {
    CHECK(warnings == Has{name});
  }
  CHECK(EndOf(result, "quick") == 1us);
  CHECK(EndOf(result, "slow") == 2us);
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
