// The matrix as a regression suite in a user's CI.
#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Suite : Shell {
  Suite() {
    Write("suite/turns.toml", R"(
      duration = "1s"
      task = [{ name = "<&>", count = 2, do = ["run forever"] }]
      expect = [{ check = "longest_wait <= 20ms" }])");
    Write("suite/pinned.toml", R"(
      machine.cpus = 2
      task = [{ name = "t", cpus = [1], do = ["run 1ms"] }]
      expect = [{ check = "utilisation = 50%" }])");
    Write("suite/machine.toml", "cpus = 4");
  }

  CommandResult Matrix(const std::string& words) const {
    return (*this)("plugsched matrix " + words);
  }
};

TEST_CASE_FIXTURE(Suite, "an unexpected result exits 1, and its command repeats it") {
  CHECK(Matrix("suite cpusched=round_robin").status == 0);
  const CommandResult failed = Matrix("suite cpusched=round_robin round_robin.slice=50");
  CHECK(failed.status == 1);
  CHECK(failed.out == Has{"suite/turns.toml:4: expected longest_wait <= 20ms, but found 50.0ms"});
  const std::string command =
      "plugsched matrix suite/turns.toml cpusched=round_robin round_robin.slice=50 --seed 1";
  CHECK(failed.out == Has{command});
  CHECK((*this)(command).status == 1);
}

TEST_CASE_FIXTURE(Suite, "the shipped suite fails a plugin that ignores nice") {
  // The same policy passes under its own name, where that is a known weakness.
  CHECK(Matrix("configs/workloads/nice-ladder.toml cpusched=round_robin").status == 0);
  Output("sed 's/known.round_robin/known.cfs/' configs/workloads/nice-ladder.toml >ladder.toml");
  const CommandResult result = Matrix("ladder.toml cpusched=round_robin");
  CHECK(result.status == 1);
  CHECK(result.out == Has{"expected share of n0 / share of n19 >= 1.2, but found 1.000"});
}

TEST_CASE_FIXTURE(Suite, "a plugin that breaks a rule, crashes or hangs fails its own cells only") {
  for (const auto& [vice, note] :
       {std::pair{"names_nobody", "broke a rule"}, std::pair{"crashes", "crashed"},
        std::pair{"hangs", "hung: no progress for 1s"}}) {
    const CommandResult result =
        Matrix("suite cpusched=build/tests/unruly.so,round_robin --timeout 1s -j 4 unruly.vice=" +
               std::string(vice));
    CHECK(result.status == 1);
    CHECK(result.out == Has{note});
    CHECK(result.out == Has{"4 cells: 2 passed (ok), 2 broken"});
  }
}

TEST_CASE_FIXTURE(Suite,
                  "machines and seeds multiply the cells, and checks keep to their machine") {
  const std::string csv =
      Output("plugsched matrix suite cpusched=round_robin --cpus 1,2,3 --seeds 2 --format csv");
  CHECK(csv == Has{"pinned,1 CPU,round_robin,2,cell,,,,skipped,"});
  CHECK(csv == Has{"pinned,2 CPUs,round_robin,1,check,utilisation = 50%,percent,50,passed,"});
  CHECK(csv == Has{"pinned,3 CPUs,round_robin,1,cell,,,,unchecked,"});
  CHECK(csv == Has{"turns,3 CPUs,round_robin,2,cell,,,,passed,"});
}

TEST_CASE_FIXTURE(Suite, "JUnit and Markdown carry a failure, with text kept as text") {
  CHECK(Matrix("suite cpusched=4bsd -o out.xml").status == 1);
  CHECK(Read("out.xml") ==
        Has{R"(<testsuites name="plugsched" tests="2" failures="1" errors="0")"});
  CHECK(Read("out.xml") == Has{"expected longest_wait &lt;= 20ms"});
  CHECK(Matrix("suite cpusched=4bsd --format markdown").out ==
        Has{"expected longest_wait \\<= 20ms"});
}

TEST_CASE_FIXTURE(Suite, "a baseline shows what changed, and only that") {
  Output("plugsched matrix suite cpusched=round_robin -j 1 -o suite/saved.json");
  CHECK(Output("plugsched matrix suite cpusched=round_robin -j 3 --format json") ==
        Read("suite/saved.json"));
  CHECK(Matrix("suite cpusched=round_robin --baseline suite/saved.json").out ==
        Has{"No cell that is in both has changed."});
  const std::string changed =
      Matrix("suite cpusched=round_robin,cfs round_robin.slice=25 --baseline suite/saved.json").out;
  CHECK(changed ==
        Has{"turns under round_robin, seed 1\n    passed -> failed\n    longest_wait: 10.0ms -> "
            "25.0ms (+150%)"});
  CHECK(changed == Has{"Not in the baseline: pinned under cfs, seed 1, and 1 other cell"});
  CHECK_FALSE(changed == Has{"pinned under round_robin"});
  CHECK(Refusal("plugsched matrix suite --baseline suite/turns.toml") == Has{"this is not"});
  CHECK(Refusal("plugsched matrix suite --baseline suite/saved.json -o suite/saved.json") ==
        Has{"overwrite"});
}

TEST_CASE_FIXTURE(Suite, "a broken workload is bad input, not a failed cell") {
  Write("suite/endless.toml", "task = [{ name = 't', do = ['run forever'] }]");
  CHECK(Refusal("plugsched matrix suite") == Has{"endless.toml:1: task \"t\" never ends"});
}

TEST_CASE_FIXTURE(Suite, "compare puts a case's published figures beside the simulated ones") {
  const std::string text =
      Output("plugsched compare configs/cases/nine-on-eight.toml cpusched=4bsd,ule");
  CHECK(text == Has{"4bsd finishes first"});
  CHECK(text == Has{"24.46s"});
  CHECK_FALSE(text == Has{"not reproduced"});
}

}  // namespace
}  // namespace plugsched
