// Results that small changes flip.
#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Flips : Shell {
  Flips() {
    // With a slice of 100 ms, a job that needs a little less ends within its first slice, and a job
    // that needs a little more waits for the slices of three hogs.
    Write("edge.toml", R"(until = "job"
      params = { work = "99ms" }
      tunables = { round_robin.slice = 100 }
      task = [{ name = "job", do = ["run ${work}"] },
              { name = "hog", count = 3, start = "1ms", do = ["run forever"] }])");
    // Under ULE a new task that never sleeps is not interactive, so the pair always goes first, and
    // needs about 130 ms. If the pair inherits a history of running, it queues with the hogs
    // instead.
    Write("pair.toml", R"(until = "client"
      task = [{ name = "client", repeat = 100, do = ["sleep 1ms", "run 100us", "write a", "read b"] },
              { name = "server", repeat = "forever", do = ["read a", "run 200us", "write b"] },
              { name = "hog", count = 3, start = "30ms", do = ["run forever"] }])");
  }

  std::string Words(const std::string& command) const {
    return Output(command + " | tr -s ' \\n' ' '");
  }
};

TEST_CASE_FIXTURE(Flips, "a result at the edge of a slice is fragile, and keeps its figures") {
  const std::string run = "plugsched run edge.toml cpusched=round_robin --format json ";
  const std::string json = Words(run);
  CHECK(json == Has{R"("kind": "fragile")"});
  CHECK(json == Has{R"("elapsed_ns": 99000000)"});
  CHECK(json == Has{"the finish of job ranges from 9"});
  CHECK(json == Has{"ms to 40"});
  CHECK(Words(run + "--shake 0%") == Has{R"("findings": [])"});
  CHECK(Words(run + "--param work=80ms") == Has{R"("findings": [])"});
  CHECK(Words(run + "--param work=90ms --shake 20%") == Has{R"("kind": "fragile")"});
  CHECK(Refusal(run + "--shake lots") == Has{"--shake takes a percentage"});
}

TEST_CASE_FIXTURE(Flips, "the starting history alone can make a result fragile") {
  CHECK(Words("plugsched run pair.toml cpusched=ule --shake 0.01%") ==
        Has{"changed most when the tasks were started by a busy parent"});
}

TEST_CASE_FIXTURE(Flips, "the second sentence of a verdict gives the range of the fragile column") {
  const std::string compare =
      "plugsched compare edge.toml cpusched=edge:round_robin,fine:round_robin fine.slice=1 "
      "--param work=98ms --goal finish:job --seeds 3 ";
  const std::string text = Words(compare + "--html page.html");
  CHECK(text ==
        Has{"ms. This verdict is fragile: with bursts changed by up to 5% or another starting "
            "history, edge gives 9"});
  CHECK(text.find("fine gives") == std::string::npos);
  CHECK(Read("page.html") == Has{"This verdict is fragile"});
  CHECK(Words(compare + "--format json") ==
        Has{R"("name": "edge", "runs": 8, "shake": 0.05, "fragile": true)"});
  const CommandResult csv = (*this)(compare + "--format csv");
  CHECK(csv.err == Has{"finding: edge: fragile"});
  CHECK(csv.out == Output(compare + "--format csv --shake 0%"));
}

}  // namespace
}  // namespace plugsched
