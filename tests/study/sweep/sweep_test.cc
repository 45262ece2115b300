#include "framework/input/value_list.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Sweeps : Shell {
  Sweeps() {
    Write("two.toml",
          "duration = '120ms'\ntask = [{ name = 'hog', count = 2, do = ['run forever'] }]");
  }

  const std::string sweep =
      "XDG_CACHE_HOME=$PWD/cache plugsched sweep two.toml round_robin.slice=5..20:5 --seeds 2 "
      "--goal switches ";
};

TEST_CASE("lists and ranges") {
  using Values = std::vector<int64_t>;
  const Tunable number{.min = -5, .max = INT64_MAX};
  CHECK(Ok(ParseValueList("4, 12,4,-1..1", number)) == Values{4, 12, -1, 0, 1});
  CHECK(Ok(ParseValueList("10..35:10,1..9:X3", number)) == Values{10, 20, 30, 1, 3, 9});
  CHECK(Ok(ParseValueList("1..9223372036854775807:x2", number)).size() == 63);
  CHECK(Ok(ParseValueList("1ms..2ms:500us", {.unit = "us", .max = 9999})) ==
        Values{1000, 1500, 2000});
  for (const std::string bad :
       {"", "1,", "3..1", "1..4:0", "0..4:x2", "1..4:x1", "-6", "1..", "1..999999999"}) {
    CHECK_FALSE_MESSAGE(ParseValueList(bad, number).ok(), bad);
  }
}

// Two hogs that take turns for 120 ms switch 120 / slice times.
TEST_CASE_FIXTURE(Sweeps, "a sweep has a row for each run, and names its winner") {
  CHECK(Output(sweep + "--seed 7 --format csv | cut -d, -f1-4,6") ==
        "scheduler,round_robin.slice,cpus,seed,goal\n"
        "round_robin,5,1,7,24\nround_robin,5,1,8,24\nround_robin,10,1,7,12\nround_robin,10,1,8,12\n"
        "round_robin,15,1,7,8\nround_robin,15,1,8,8\nround_robin,20,1,7,6\nround_robin,20,1,8,6\n");
  CHECK(Output(sweep) == Has{"is round_robin.slice=20, confirmed on fresh seeds"});
  CHECK(Output(sweep + "--cpus 1,2") == Has{"On 2 CPUs no one setting is best"});
  CHECK(Output(sweep + "-j 1") == Output(sweep + "-j 2"));
  CHECK(Output("plugsched sweep two.toml ule.slice=2,12 --goal switches") ==
        Has{"In the original: kern.sched.slice="});
  CHECK(Output("ls cache/plugsched").empty());
}

TEST_CASE_FIXTURE(Sweeps, "the row of the defaults is called so only if it has the defaults") {
  CHECK(Output(sweep) == Has{"round_robin (defaults)"});
  Output("printf '\\ntunables.round_robin.slice = 3' >>two.toml");
  CHECK(Output(sweep) == Has{"round_robin (the workload's tunables)"});
}

TEST_CASE_FIXTURE(Sweeps, "a second goal gets a warning") {
  CHECK((*this)(sweep + "--goal longest_wait").err ==
        Has{"only the last --goal, \"longest_wait\", is used"});
}

TEST_CASE_FIXTURE(Sweeps, "a sweep is refused before it starts") {
  CHECK(Refusal(sweep + "round_robin.slise=1") == Has{"did you mean"});
  CHECK(Refusal(sweep + "cpusched=cfs") == Has{"does not name"});
  CHECK(Refusal(sweep + "--cpus 1..4096 --seeds 100") == Has{"limit"});
  CHECK(Refusal(sweep + "--shard 0/2") == Has{"--shard"});
  CHECK(Refusal(sweep + "--slurm") == Has{"--output"});
  CHECK(
      (*this)(
          "plugsched sweep two.toml cpusched=build/tests/unruly.so unruly.vice=none,crashes -o out")
          .status == 3);
}

TEST_CASE_FIXTURE(Sweeps, "merged shards give exactly the whole") {
  for (const std::string& study :
       {sweep,
        std::string("plugsched matrix two.toml nice-ladder cpusched=ule,ingosched --seeds 2 ")}) {
    Output("for i in 1 2 3; do " + study + "--shard $i/3 -o $i.jsonl; done");
    for (const std::string format : {"table", "json", "csv"}) {
      CHECK(Output("plugsched merge 3.jsonl 1.jsonl 2.jsonl --format " + format) ==
            Output(study + "--format " + format));
    }
    Output("mkdir -p away && cd away && plugsched merge ../?.jsonl --html page && cd .. && " +
           study + "--html page && cmp page away/page");
  }
}

TEST_CASE_FIXTURE(Sweeps, "merge names what is missing, repeated, damaged or foreign") {
  Output("for i in 1 2 3; do " + sweep + "--shard $i/3 -o $i; done; " + sweep +
         "--hz 100 --shard 2/3 -o foreign");
  Output("cp 1 again; head -n 2 2 >short; head -c -9 2 >torn");
  const std::string faults = Refusal("plugsched merge foreign 1 again 3 short torn two.toml");
  for (const std::string fault : {"shard 2/3 is missing", "shard 1/3 is repeated, in 1 and again",
                                  "foreign is from another study than 1: its command is",
                                  "short: it is cut short", "torn:4: ", "two.toml:1: "}) {
    CHECK(faults == Has{fault});
  }
  CHECK(Refusal("sed '1s/pieces/peaces/;q' 1 >bare; plugsched merge bare") ==
        Has{"bare:1: this is not a shard"});
  CHECK(Refusal("sed s/done/Done/ 2 >odd; plugsched merge 1 odd 3") == Has{"damaged"});
  CHECK(Refusal("plugsched merge 1 2 3 -o 2") == Has{"input"});
  CHECK(Refusal("echo 'seed = 5' >>two.toml; plugsched merge 1 2 3") == Has{"two.toml"});
}

// A full device fails the sweep after its runs. A run that is then forged shows that none is
// repeated.
TEST_CASE_FIXTURE(Sweeps, "a sweep resumes from its finished runs") {
  CHECK((*this)(sweep + "-j 1 >/dev/full").status == 2);
  Output(
      R"(log=$(echo cache/plugsched/*); head -n 4 $log | sed 's/"24"/"777"/' >kept; printf '{"form' >>kept; mv kept $log)");
  const CommandResult resumed = (*this)(sweep + "--format csv | cut -d, -f6 | xargs");
  CHECK(resumed.err == Has{"with 3 runs done"});
  CHECK(resumed.out == "goal 777 777 12 12 8 8 6 6\n");
}

TEST_CASE_FIXTURE(Sweeps, "a sweep says when its ranking cannot be trusted") {
  CHECK(Output("plugsched sweep two.toml ule.slice=2,12 --goal 'switches of hog'") ==
        Has{"One run each"});
  CHECK((*this)("plugsched sweep two.toml ule.slice=4,8 ule.quantum=50ms").err ==
        Has{"puts the same values in force"});
  const CommandResult void_goal = (*this)("plugsched sweep two.toml --goal finish");
  CHECK(void_goal.status == 2);
  CHECK(void_goal.err == Refusal("plugsched compare two.toml --goal finish"));
}

}  // namespace
}  // namespace plugsched
