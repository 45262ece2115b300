#include "framework/study/hunt/hunt.h"

#include "absl/strings/str_replace.h"
#include "framework/input/workload_reader.h"
#include "framework/report/workload_toml.h"
#include "framework/study/hunt/ideal.h"
#include "framework/study/hunt/mutator.h"
#include "framework/study/hunt/role_names.h"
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
              .score < 1.1);
  }
}

TEST_CASE("a victim that starves is scored on its longest wait, which is a lower bound") {
  // The hogs leave the editor nothing from 1 s until the run ends at 5 s.
  const std::string editor =
      "{ name = 'editor', repeat = 'forever', do = ['sleep 2ms', 'run 100us'] }";
  const RunResult starved =
      RunOf(editor + ", { name = 'hog', start = '1s', policy = 'fifo 1', do = ['run forever'] }",
            IdealPlugin());
  const RunResult served =
      RunOf(editor + ", { name = 'hog', start = '1s', do = ['run forever'] }", IdealPlugin());
  const Harm harm = HarmIn(HuntGoal::kLatency, starved, served);
  CHECK(harm.metric == Metric::kLongestWait);
  CHECK(harm.tested.at_least);
  CHECK(harm.tested.value.value_or(0) == Near(4e9, 3e6));
  CHECK(harm.score > 1000);
  CHECK(HarmIn(HuntGoal::kLatency, starved, starved).score == 0);
}

TEST_CASE_FIXTURE(Shell, "a hunt shows a lower bound as such, and confirms it on fresh seeds") {
  Write("mine.toml", R"(duration = "3s"
    task = [{ name = "editor", repeat = "forever", do = ["sleep 2ms", "run 100us"] },
            { name = "hog", start = "1s", nice = 19, do = ["run forever"] }])");
  const std::string out = Output(
      "plugsched hunt mine.toml cpusched=bad:build/tests/buggy.so bad.bug=nicest_first "
      "--goal latency --runs 2 --cpus 1 -o found.toml");
  CHECK(out == Has{"bad makes editor wait \u2265"});
  CHECK(out == Has{"Over 12 fresh seeds, the longest wait of editor is higher by \u2265"});
  CHECK(Read("found.toml") == Has{"longest_wait of editor <= "});
  CHECK(Output("plugsched run found.toml") == Has{"bug=nicest_first"});
}

TEST_CASE_FIXTURE(Shell, "a run that only the tested scheduler cuts short is a result") {
  // With a slice of 1 s, each task has released both locks before the other task starts.
  Write("locks.toml", R"(duration = "1s"
    task = [{ name = "a", do = ["lock x", "run 50ms", "lock y", "unlock y", "unlock x"] },
            { name = "b", do = ["lock y", "run 50ms", "lock x", "unlock x", "unlock y"] }])");
  const std::string hunt = "plugsched hunt locks.toml --runs 2 --cpus 1 cpusched=round_robin ";
  CHECK(Output(hunt + "round_robin.slice=1 --against round_robin.slice=1000 -o found.toml") ==
        Has{"round_robin was cut short by a deadlock, but round_robin slice=1000 was not"});
  CHECK((*this)(hunt + "round_robin.slice=1").err == Has{"cut 2 of those runs short"});
}

TEST_CASE_FIXTURE(Shell, "both schedulers of a hunt may have labels") {
  Write("mine.toml", R"(duration = "2s"
    task = [{ name = "hog", do = ["run forever"] },
            { name = "editor", repeat = "forever", do = ["sleep 30ms", "run 1ms"] }])");
  const std::string hunt =
      "plugsched hunt mine.toml --goal latency --runs 2 --cpus 1 -o found.toml "
      "cpusched=long:round_robin long.slice=100 --against ";
  for (const std::string against :
       {"short:round_robin short.slice=1", "short:round_robin,short.slice=1"})
    CHECK(Output(hunt + against) == Has{"under short (round_robin slice=1)."});
  CHECK(Output(hunt + "long.slice=1") == Has{"long gives editor"});
  CHECK(Refusal(hunt + "long:cfs") == Has{"given twice"});
  CHECK(Refusal(hunt + "long.slice=1..5") == Has{"sweep"});
}

// Under round_robin with a slice of 100 ms, a request or a wake-up waits for the hog's turn to end.
struct ResponseHunts : Shell {
  ResponseHunts() {
    Write("server.toml", R"(duration = "1s"
      params.gap = "1h"
      pipe.queue.count = 2
      arrivals = [{ name = "web", every = "exp ${gap}", into = "queue[random]" }]
      [[task]]
      name = "worker"
      count = 2
      repeat = "forever"
      do = ["read queue[i]", "run 90% 100us, 10% 1ms", "end web"]
      [[task]]
      name = "hog"
      do = ["run forever"])");
  }

  const std::string hunt =
      "plugsched hunt cpusched=round_robin round_robin.slice=100 --cpus 1 -o found.toml --runs 2 ";
};

TEST_CASE_FIXTURE(ResponseHunts, "a hunt scores requests, and its expectation holds on any seed") {
  CHECK(Output(hunt + "server.toml --param gap=20ms --warmup 100ms --goal response_p90") ==
        Has{"round_robin gives web a response time p90 of "});
  const std::string found = Read("found.toml");
  for (const std::string kept : {"response_p90 of web <= ", "warmup = \"100ms\"", "[[arrivals]]"})
    CHECK(found == Has{kept});
  const std::string matrix = "plugsched matrix found.toml cpusched=round_robin --seeds 5 ";
  CHECK(Output(matrix + "--format csv | grep -c ',cell,.*known_weakness'") == "5\n");
  // A short slice cures the weakness.
  CHECK((*this)(matrix + "round_robin.slice=1").out == Has{"XP"});
}

TEST_CASE_FIXTURE(ResponseHunts,
                  "a hunt scores the tasks that it is told to, or has no requests for") {
  CHECK(Output(hunt + "server.toml --param gap=20ms --goal 'response:work*'") ==
        Has{"gives work* a response time p99 of "});
  Write("desk.toml", R"(duration = "1s"
    task = [{ name = "hog", do = ["run forever"] },
            { name = "editor", repeat = "forever", do = ["sleep 30ms", "run 1ms"] }])");
  // The editor wakes 30 ms into the hog's turn, and waits for the other 70 ms. Its own burst is
  // simplified away.
  CHECK(Output(hunt + "desk.toml --goal response_max") ==
        Has{"gives editor a response time max of 70.0ms, against 0 "});
  CHECK(Output("plugsched matrix found.toml cpusched=round_robin --format csv") ==
        Has{"known_weakness"});
  CHECK(Refusal(hunt + "server.toml --goal response:wbe") == Has{"did you mean \"web\""});
  CHECK(Refusal(hunt + "--goal response:web") == Has{"needs a FILE"});
  CHECK(Refusal(hunt + "--goal response_p101") == Has{"unknown goal"});
  CHECK(Refusal(hunt + "--warmup 10s") == Has{"leaves nothing"});
}

TEST_CASE("mutations of a workload with requests, distributions and arrays stay valid") {
  const Workload start = Ok(ParseWorkload(R"(duration = '20ms'
    pipe.queue.count = 2
    arrivals = [{ name = 'web', every = 'exp 5ms', into = 'queue[random]' }]
    task = [
      { name = 'worker', count = 2, repeat = 'forever', do = [
        'read queue[i]', 'run 90% 100us, 10% 1ms', 'end web'] },
      { name = 'game', repeat = 'forever', do = ['begin frame', 'run 1ms', 'fork draw', 'sleep 5ms'] },
      { name = 'draw', count = 0, do = ['run 1ms', 'end frame'] }])",
                                          "test"));
  Mutator mutator(start, true, 1);
  int with_arrivals = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Workload mutant = mutator.Generate();
    INFO(WorkloadToml(mutant));
    const absl::StatusOr<Workload> saved = ReadBack(mutant);
    CHECK_FALSE(std::string(saved.status().message()) == Has{"request"});
    with_arrivals += saved.ok() && !saved->arrivals.empty() ? 1 : 0;
  }
  CHECK(with_arrivals > 75);
}

TEST_CASE("lengths are rounded to significant digits") {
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
  const std::string explanation = Output("plugsched explain found.toml --task victim");
  CHECK(explanation == Has{"Finding: starvation"});
  CHECK(explanation == Has{"It did not run again."});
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

TEST_CASE("mutations of a workload with loops, forks and barriers stay consistent") {
  const Workload start = Ok(ParseWorkload(R"(duration = '1s'
    task = [
      { name = 'a', count = 2, do = ['barrier b', { repeat = 3, do = ['fork c', 'period 2ms'] }] },
      { name = 'c', count = 0, do = ['run 1ms', 'nice 3 for d'] },
      { name = 'd', do = ['barrier b', 'run 1ms', 'kill c'] }])",
                                          "test"));
  Mutator mutator(start, true, 1);
  const Contender ideal{IdealPlugin()};
  int valid = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const Workload donor = mutator.Generate();
    const Workload mutant = mutator.Mutate(mutator.Generate(), donor);
    INFO(WorkloadToml(mutant));
    CHECK(TaskCount(mutant) <= 6);
    CHECK_FALSE(WorkloadToml(mutant) == Has{"parties"});  // the barrier follows its users
    const absl::StatusOr<Workload> saved = ReadBack(mutant);
    valid += saved.ok() && RunJob({&*saved, &ideal}).ok() ? 1 : 0;
  }
  CHECK(valid > 150);
}

TEST_CASE("a task is named by its role, unless that would change its random numbers") {
  const std::string mine = "{ name = 'hog', do = ['run forever'] }";
  const Workload start = Ok(ParseWorkload("task = [" + mine + "]", "test"));
  Workload workload = Ok(ParseWorkload("task = [" + mine + R"(,
      { name = 't0', do = ['run forever'] }, { name = 't1', do = ['run 1ms', 'sleep 1ms'] },
      { name = 't2', do = ['run 1ms..2ms'] }, { name = 't3', do = ['sleep exp 1ms'] },
      { name = 't4', do = ['fork t2'] }, { name = 't5', do = ['net 1ms'] }])",
                                       "test"));
  NameTasksByRole(workload, start, 2);
  std::string names;
  for (const TaskSpec& task : workload.tasks) names += task.name + " ";
  CHECK(names == "hog hog2 victim t2 t3 t4 sleeper ");
}

TEST_CASE_FIXTURE(Shell, "a hunt gives the same result whatever a mutex is called") {
  const auto result_with = [&](const std::string& mutex) {
    Write("mine.toml", absl::StrReplaceAll(R"(duration = "2s"
      [[task]]
      name = "holder"
      nice = 10
      repeat = "forever"
      do = ["lock NAME", "run 30ms", "unlock NAME", "run 1ms"]
      [[task]]
      name = "editor"
      repeat = "forever"
      do = ["sleep 30ms", "lock NAME", "run 1ms", "unlock NAME"]
      [[task]]
      name = "hog"
      do = ["run forever"])",
                                           {{"NAME", mutex}}));
    return absl::StrReplaceAll(
        Output("plugsched hunt mine.toml cpusched=round_robin round_robin.slice=100 --goal latency "
               "--runs 20 --cpus 1"),
        {{"lock " + mutex, "lock NAME"}});
  };
  const std::string plain = result_with("table");
  CHECK(plain == Has{"latency_p99 of "});
  for (const std::string mutex : {"kernel_lock", "kernel", "inherit"})
    CHECK_MESSAGE(result_with(mutex) == plain, mutex);
}

TEST_CASE_FIXTURE(Shell, "a hunt reports a starting workload that is invalid") {
  Write("instant.toml", "[[task]]\nname = 'a'\nrepeat = 'forever'\ndo = ['nice 1']");
  CHECK(Refusal("plugsched hunt instant.toml --runs 2") == Has{"instant.toml:4: "});
  Write("absent.toml", "[[task]]\nname = 'a'\ncpus = [3]\ndo = ['run 1s']");
  CHECK(Refusal("plugsched hunt absent.toml --runs 2") == Has{"absent.toml:3: there is no CPU 3"});
  Write("crowd.toml", "[[task]]\nname = 'a'\ncount = 201\ndo = ['run 1s']");
  CHECK(Refusal("plugsched hunt crowd.toml --runs 2") == Has{"at most 200 tasks"});
}

TEST_CASE_FIXTURE(Shell, "a hunt starts from an rt-app file or a trace") {
  Write("app.json", R"({ "global": { "duration": 2 }, "tasks": {
      "hog": { "run": 1000000 },
      "end of line": { "run": 1000, "timer": { "ref": "tick", "period": 30000 } } } })");
  const std::string options =
      " cpusched=round_robin round_robin.slice=100 --goal latency --runs 2 --cpus 1 ";
  const CommandResult app = (*this)("plugsched hunt app.json" + options + "-o app.toml");
  CHECK(app.out == Has{"gives end of line a wake latency"});
  CHECK(app.err == Has{"rt-app's timers"});
  CHECK(Output("plugsched run app.toml") == Has{"end of line"});
  Output("plugsched hunt " SOURCE_DIR "/tests/stored/v1/recording.trace --runs 2 --duration 100ms");
}

TEST_CASE_FIXTURE(Shell, "a result's path to its plugin is relative to the result's file") {
  Output(
      "mkdir -p so out other/deep; cp build/tests/grudge.so so/old.so; "
      "cp build/plugins/cfs.so so/new.so");
  Output(
      "plugsched hunt cpusched=so/old.so --against so/new.so --runs 700 --duration 3s "
      "-o out/find.toml --second other/deep/second.toml");
  CHECK(Read("out/find.toml") == Has{"cpusched = \"../so/old.so\""});
  CHECK(Read("other/deep/second.toml") == Has{"cpusched = \"../../so/old.so\""});
  for (const std::string command :
       {"plugsched run out/find.toml", "cd out && plugsched run find.toml",
        "cd so && plugsched run ../other/deep/second.toml"}) {
    CHECK(Output(command) == Has{"grudge"});
  }
}

// Runs the hunt, which must fail, and then the command that it prints. Both must give the same
// error, whose first line is returned.
std::string RepeatedFailure(const Shell& shell, const std::string& words,
                            const std::string& command) {
  const CommandResult hunt = shell("plugsched hunt " + words);
  CHECK(hunt.status == 3);
  CHECK(hunt.out.empty());
  const size_t start = hunt.err.find("To repeat it: " + command);
  REQUIRE_MESSAGE(start != std::string::npos, hunt.err);
  const CommandResult repeat = shell(hunt.err.substr(hunt.err.find("plugsched", start)));
  CHECK(repeat.status == 3);
  std::string first_line = hunt.err.substr(0, hunt.err.find('\n'));
  CHECK(repeat.err == Has{first_line});
  return first_line;
}

TEST_CASE_FIXTURE(Shell, "a plugin's failure in a hunt comes with a command that repeats it") {
  for (const auto& [vice, kind] : {std::pair{"names_nobody", "rule"}, std::pair{"crashes", "crash"},
                                   std::pair{"hangs", "hang"}}) {
    const std::string plugin = absl::StrCat("build/tests/unruly.so unruly.vice=", vice);
    const std::string command =
        absl::StrCat("plugsched run unruly-", kind, ".toml cpusched=", plugin);
    INFO(plugin);
    CHECK(RepeatedFailure(*this, "--timeout 500ms cpusched=" + plugin, command) == Has{"pick"});
    CHECK(RepeatedFailure(*this, "--timeout 500ms cpusched=cfs --against '" + plugin + "'",
                          command) == Has{"pick"});
  }
}

TEST_CASE_FIXTURE(Shell, "a crash that only the explanation provokes is reported too") {
  Write("mine.toml", R"(duration = "2s"
    task = [{ name = "hog", count = 8, do = ["run forever"] },
            { name = "editor", repeat = "forever", do = ["sleep 30ms", "run 1ms"] }])");
  CHECK(RepeatedFailure(*this,
                        "mine.toml cpusched=build/tests/buggy.so buggy.bug=crashes_when_explained "
                        "--goal latency --runs 2 --cpus 1",
                        "plugsched explain buggy-crash.toml") == Has{"in its hook pick"});
}

}  // namespace
}  // namespace plugsched
