#include "framework/study/hunt/hunt.h"
#include "framework/input/workload_reader.h"
#include "framework/study/hunt/ideal.h"
#include "framework/study/hunt/mutator.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

RunResult RunOf(const std::string& tasks, const Plugin& plugin, int cpus = 1) {
  const Workload workload = Ok(ParseWorkload(
      absl::StrCat("duration = '5s'\nmachine.cpus = ", cpus, "\ntask = [", tasks, "]"), "test"));
  const Contender contender{plugin};
  return Ok(RunJob({&workload, &contender}));
}

TEST_CASE("the ideal scheduler shares by weight, and across CPUs") {
  const RunResult niced =
      RunOf("{ name = 'a', do = ['run forever'] }, { name = 'b', nice = 5, do = ['run forever'] }",
            IdealPlugin());
  CHECK(Seconds(niced.tasks[0].run) / Seconds(niced.tasks[1].run) == Near(3.05, 0.02));  // 1.25^5
  for (const TaskResult& task :
       RunOf("{ name = 'a', count = 3, do = ['run forever'] }", IdealPlugin(), 2).tasks) {
    CHECK(Seconds(task.run) == Near(10.0 / 3, 0.01));
  }
}

TEST_CASE("under it a light sleeper gains nothing by a heavy task's lag") {
  const RunResult result = RunOf(
      "{ name = 'light', nice = 19, repeat = 'forever', do = ['run 1.6ms', 'sleep 100us'] },"
      "{ name = 'heavy', nice = -20, do = ['run forever'] }, { name = 'plain', count = 2, do = "
      "['run forever'] }",
      IdealPlugin(), 2);
  CHECK(100 * Seconds(result.tasks[0].run) / 5 == Near(0.72, 0.3));  // 1 / (1 + 2 * 1.25^19)
}

TEST_CASE("overload, a weak nice and a real-time hog are no harm") {
  for (const std::string tasks :
       {"{ name = 'a', count = 20, do = ['run forever'] }",
        "{ name = 'a', do = ['run forever'] }, { name = 'b', nice = 10, do = ['run forever'] }",
        "{ name = 'a', do = ['run forever'] }, { name = 'b', policy = 'fifo 1', do = ['run "
        "forever'] }"}) {
    CHECK(HarmIn(HuntGoal::kStarvation, RunOf(tasks, Ok(FindPlugin("cfs"))),
                 RunOf(tasks, IdealPlugin()))
              .factor < 1.1);
  }
}

TEST_CASE("lengths are changed wherever they stand, and names are not") {
  Sketch sketch{1,
                {{"t",
                  1,
                  {{"start", "\"2s\""}},
                  {"run 1.5 ms..3ms; lock m5s", "sleep 700µs +- 10%", "write p 4"}}}};
  ChangeLengths(sketch, [](Duration length) { return 2 * length; });
  CHECK(sketch.tasks[0].keys["start"] == "\"4s\"");
  CHECK(sketch.tasks[0].steps ==
        std::vector<std::string>{"run 3ms..6ms; lock m5s", "sleep 1.4ms +- 10%", "write p 4"});
  CHECK(Rounded(1449us, 2) == 1400us);
  CHECK(Rounded(96ms, 1) == 100ms);
}

TEST_CASE_FIXTURE(Shell, "a hunt finds a planted weakness, and writes it for the matrix") {
  const std::string hunt =
      "plugsched hunt cpusched=build/tests/grudge.so --runs 700 --duration 3s ";
  CHECK(Output(hunt + "-o found.toml") == Has{"grudge gives victim 0."});
  const std::string found = Read("found.toml");
  CHECK(found == Has{"\"net "});

  CHECK(
      Output("plugsched matrix found.toml cpusched=build/tests/grudge.so --seeds 3 --format csv") ==
      Has{"known_weakness"});
  CHECK(Output("plugsched explain found.toml --task victim") == Has{"victim waited"});
  CHECK(Output(hunt + "--jobs 1") == found);
}

TEST_CASE_FIXTURE(Shell, "a hunt compares tunables, and starts from a workload") {
  Write("mine.toml", R"(duration = "2s"
    mutex.m.inherit = true
    task = [{ name = "my \"hog\"", do = ["run forever"] },
            { name = "editor", repeat = "forever", do = [{ repeat = 2, do = ["sleep 30ms", "run 1ms"] }, "lock m", "unlock m"] }])");
  const std::string hunt =
      "plugsched hunt mine.toml cpusched=round_robin --goal latency --runs 2 --cpus 1 ";
  CHECK(Output(hunt + "round_robin.slice=100 --against round_robin.slice=1") ==
        Has{"latency_p99 of editor <= "});
  CHECK((*this)(hunt + "--against round_robin -o none").err == Has{"Nothing found"});
  CHECK((*this)("test -e none").status == 1);
  CHECK(Refusal(hunt + "--against cfs,ule.slice=1") == Has{"cfs.NAME"});
  CHECK(Refusal(hunt + "--goal starvaton") == Has{"did you mean"});
  CHECK((*this)("plugsched hunt cpusched=build/tests/unruly.so unruly.vice=crashes").status == 3);
}

TEST_CASE_FIXTURE(Shell,
                  "a hunt passes over a task that never starts, and refuses what is hopeless") {
  Write("late.toml",
        "duration = '1s'\ntask = [{ name = 'hog', do = ['run forever'] }, { name = 'late', start = "
        "'3s', do = ['run 1s'] }]");
  CHECK((*this)("plugsched hunt late.toml --runs 40").status == 0);
  CHECK(Refusal("plugsched hunt --against cfs,eevdf") == Has{"one scheduler"});
  CHECK(Refusal("plugsched hunt --goal idle --cpus 1") == Has{"two CPUs"});
}

TEST_CASE_FIXTURE(Shell, "the workload on which a hunt met a fault repeats it") {
  const std::string plugin = " cpusched=build/tests/unruly.so unruly.vice=names_nobody";
  Output("plugsched hunt" + plugin + " 2>&1 | sed '1,/The workload was/d' >fault.toml");
  CHECK((*this)("plugsched run fault.toml" + plugin).status == 3);
}

}  // namespace
}  // namespace plugsched
