// Runs that would otherwise never end.
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

std::string Refusal(const std::string& workload) {
  return ErrorOf(TryRun("round_robin", workload));
}

TEST_CASE("endless work needs a duration") {
  CHECK(Refusal("\ntask = [{ name = 'a', do = ['run forever'] }]") ==
        Has{"test:2: task \"a\" never ends"});
  CHECK(Refusal("task = [{ name = 'a', do = [{ repeat = 'forever', do = ['run 1s'] }] }]") ==
        Has{"never ends"});
  CHECK(Refusal("task = [{ name = 'a', do = ['run 1s', 'fork a'] }]") == Has{"forked without end"});
  CHECK(Refusal("task = [{ name = 'a', repeat = 1000000000000, do = ['run 1s'] }]") == Has{"500h"});
}

TEST_CASE("a loop that takes no time is refused, alone or between tasks") {
  CHECK(Refusal("duration = '1s'\ntask = [{ name = 'a', repeat = 'forever', do = ['run 0'] }]") ==
        Has{"test:2: at 0s task \"a\" is in a loop that takes no time"});
  CHECK(Refusal(R"(
    duration = "1s"
    task = [{ name = "a", repeat = "forever", do = ["post x", "take y"] },
            { name = "b", repeat = "forever", do = ["take x", "post y"] }])") ==
        Has{"takes no time"});
}

TEST_CASE("a loop that takes no time is refused, however dear its steps") {
  const std::string crowd =
      "duration = '1s'\ntask = [{ name = 'b', count = 5000, do = ['sleep 1s'] }, { name = 'c', do "
      "= ['yield'] }, ";
  for (const std::string step : {"nice 1 for b", "kill c"}) {
    CHECK(Refusal(crowd + "{ name = 'a', repeat = 'forever', do = ['" + step + "'] }]") ==
          Has{"takes no time"});
  }
}

TEST_CASE("many steps at one instant are no loop, however large the machine") {
  CHECK(Run("round_robin",
            "machine.cpus = 4096\ntask = [{ name = 'a', do = [{ repeat = 40000, do = ['post s'] }, "
            "'run 1ms'] }]")
            .elapsed == 1ms);
}

TEST_CASE("work that the CPUs together cannot do in 500 hours is refused at once") {
  const std::string tasks = "hz = 1\ntask = [{ name = 'a', count = 2, do = ['run 251h'] }]";
  CHECK(Refusal(tasks) == Has{"takes longer than the limit of 500h"});
  CHECK(Run("round_robin",
            "machine.speed = 100\nhz = 1\ntask = [{ name = 'a', do = ['run 400h', 'run 200h'] }]")
            .elapsed == 6h);
}

TEST_CASE("a fork bomb stops at the limit, but a relay does not") {
  CHECK(Refusal("duration = '1h'\ntask = [{ name = 'a', repeat = 'forever', do = ['fork a'] }]") ==
        Has{"test:2: at 0s this is a fork bomb: it passes the limit of 10000 tasks"});
  CHECK(Refusal(R"(
    duration = "1h"
    task = [{ name = "a", do = ["run 1ms", "fork b"] }, { name = "b", count = 0, do = ["fork a", "fork a"] }])") ==
        Has{"fork bomb"});
  CHECK(Run("round_robin", "duration = '11s'\ntask = [{ name = 'a', do = ['run 1ms', 'fork a'] }]")
            .tasks.size() == 11'000);
  CHECK(Refusal(R"(
    duration = "1h"
    task = [{ name = "a", repeat = "forever", do = ["fork b"] }, { name = "b", count = 0, do = ["run 1s"] }])") ==
        Has{"limit of 250000 tasks"});
}

TEST_CASE("a ring of locks ends the run, even beside a task that goes on") {
  const RunResult result = Run("round_robin", R"(
    duration = "1s"
    machine.cpus = 3
    task = [{ name = "a", do = ["lock x", "run 1ms", "lock y", "unlock y", "unlock x"] },
            { name = "b", do = ["lock y", "run 2ms", "lock x", "unlock x", "unlock y"] },
            { name = "hog", do = ["run forever"] }])");
  CHECK(result.elapsed == 2ms);
  REQUIRE(result.findings.size() == 1);
  CHECK(result.findings[0].kind == "deadlock");
  CHECK(result.findings[0].tasks == std::vector<std::string>{"b", "a"});
  CHECK(result.findings[0].message == Has{"a waits for mutex \"y\", held by b"});
}

TEST_CASE("when every task is blocked the run ends, unless others finished and time is set") {
  const std::string tasks = R"(
    task = [{ name = "client", do = ["run 1ms", "write p"] },
            { name = "server", repeat = 2, do = ["read p"] }])";
  const RunResult open_ended = Run("round_robin", tasks);
  CHECK(open_ended.elapsed == 1ms);
  CHECK(open_ended.findings[0].message == Has{"server waits for data in pipe \"p\""});
  CHECK(Run("round_robin", "duration = '1s'" + tasks).elapsed == 1s);
  CHECK(Run("round_robin", R"(
    duration = "1s"
    task = [{ name = "a", do = ["run 3ms", "take s", "post s"] }])")
            .elapsed == 3ms);
}

TEST_CASE("tasks that wait only for each other are found, however busy the rest are") {
  const auto findings = [](const std::string& tasks) {
    return Run("round_robin",
               "duration = '1s'\ntask = [{ name = 'hog', do = ['run forever'] }, " + tasks + "]")
        .findings;
  };
  CHECK(findings(
            "{ name = 'a', do = ['take s', 'post t'] }, { name = 'b', do = ['take t', 'post s'] }")
            .at(0)
            .tasks == std::vector<std::string>{"a", "b"});
  CHECK(findings("{ name = 'a', do = ['lock m', 'fork b', 'join', 'unlock m'] }, { name = 'b', "
                 "count = 0, do = ['lock m', 'unlock m'] }")
            .at(0)
            .kind == "deadlock");
  CHECK(findings("{ name = 'a', do = ['take s'] }, { name = 'b', do = ['sleep 2s', 'post s'] }")
            .empty());
}

TEST_CASE("a run that waits for a starved task is given up, but a slow one is not") {
  const RunResult starved = Ok(TryRun("round_robin", R"(
    until = "victim"
    hz = 10
    task = [{ name = "victim", do = ["run 1ms"] },
            { name = "tyrant", policy = "fifo 1", do = ["run forever"] }])"));
  CHECK(starved.findings[0].kind == "stalled");
  CHECK(starved.findings[0].message == Has{"victim waits for a CPU"});
  CHECK(
      Run("round_robin", "hz = 1\ntask = [{ name = 'a', do = ['sleep 3h', 'run 3h'] }]").elapsed ==
      6h);
}

}  // namespace
}  // namespace plugsched
