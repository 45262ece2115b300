#include "framework/input/value_list.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Sweeps : Shell {
  Sweeps() {
    Write("two.toml",
          "duration = '120ms'\ntask = [{ name = 'hog', count = 2, do = ['run forever'] }]");
    // Unless the work outlasts the gap, no request queues, and its response time is its work.
    Write("server.toml", R"(duration = "2s"
      params = { work = "1ms", gap = "10ms" }
      arrivals = [{ name = "web", every = "${gap}", into = "queue" }]
      task = [{ name = "worker", repeat = "forever", do = ["read queue", "run ${work}", "end web"] }]
      variant = [{ name = "slow", machine.speed = 0.5 }, { name = "a,b", machine.speed = 0.25 }])");
    Write("fast.toml", "cpus = 2\nspeed = 2");
    Write("plain.toml", "cpus = 1");
  }

  // Gives the named columns of a command's CSV, with a blank in place of each line end.
  std::string CsvColumns(const std::string& command, const std::string& names) const {
    return Output(command + " --format csv | awk -F, -v names='" + names + "' " + R"('
      NR == 1 { count = split(names, wanted, " "); for (i = 1; i <= NF; ++i) column[$i] = i; next }
      { for (i = 1; i <= count; ++i) printf "%s%s", $column[wanted[i]], i < count ? "," : " " }')");
  }

  const std::string server =
      "XDG_CACHE_HOME=$PWD/cache plugsched sweep server.toml cpusched=round_robin "
      "--goal response_max:web ";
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

TEST_CASE("a parameter's list has times, numbers, fractions or words") {
  using Texts = std::vector<std::string>;
  CHECK(Ok(ParseTextList("900us..1.2ms:100us,1000us")) == Texts{"900us", "1ms", "1.1ms", "1.2ms"});
  CHECK(Ok(ParseTextList("0..1ms:500us")) == Texts{"0s", "500us", "1ms"});
  CHECK(Ok(ParseTextList("-1..1, 4..16:x2")) == Texts{"-1", "0", "1", "4", "8", "16"});
  CHECK(Ok(ParseTextList("-0.1..0.3:0.1")) == Texts{"-0.1", "0", "0.1", "0.2", "0.3"});
  CHECK(Ok(ParseTextList("0.25..1:x2,1..2:0.5")) == Texts{"0.25", "0.5", "1", "1.5", "2"});
  CHECK(Ok(ParseTextList(R"(idle, fifo 1,0-3,../a.txt,"1ms..2ms","0,2")")) ==
        Texts{"idle", "fifo 1", "0-3", "../a.txt", "1ms..2ms", "0,2"});
  for (const std::string bad : {"", "a,", "1ms..2ms", "0.5..2", "2.5..1:1", "1..2:0.0", "1..5ms:1",
                                "1,5ms", "1,024", "\"a", "1...5", "0..1:0.000001", "1%..5%"}) {
    CHECK_FALSE_MESSAGE(ParseTextList(bad).ok(), bad);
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

TEST_CASE_FIXTURE(Sweeps, "parameters, variants, machines and tick rates are swept") {
  const std::string once = server + "--max-seeds 1 ";
  CHECK(CsvColumns(once + "--param work=1ms..2ms:1ms --param gap=20ms --variant base,slow",
                   "param.work param.gap variant goal goal_name") ==
        "1ms,20ms,,1000000,response_max:web 1ms,20ms,slow,2000000,response_max:web "
        "2ms,20ms,,2000000,response_max:web 2ms,20ms,slow,4000000,response_max:web ");
  CHECK(CsvColumns(once + "--machine plain.toml,fast.toml --hz 100,250", "machine cpus hz goal") ==
        "plain.toml,1,100,1000000 plain.toml,1,250,1000000 fast.toml,2,100,500000 "
        "fast.toml,2,250,500000 ");
  CHECK(Output(once + "--variant a,b") == Has{"4.00ms"});
  const std::string json = Output(once + "--param work=3ms,4ms --format json | tr -d ' \\n'");
  CHECK(json == Has{R"("params":{"work":"3ms"},"variant":"","machine":"","hz":1000,"seed":1)"});
  CHECK(json == Has{R"("params":{"work":"4ms"},"variant":"","machine":"","hz":1000,"verdict":)"});
}

TEST_CASE_FIXTURE(Sweeps, "settings are ranked within each condition, and never across them") {
  Write("hogs.toml", R"(duration = "${length}"
    params.length = "1s"
    task = [{ name = "hog", count = 2, do = ["run forever"] }])");
  // The longer slice switches 6 and 60 times, and the shorter slice 12 and 120 times.
  const std::string text = Output(
      "plugsched sweep hogs.toml round_robin.slice=10,20 --param length=120ms,1200ms "
      "--goal switches --max-seeds 5 | tr -s ' \\n' ' '");
  CHECK(text == Has{"In each of the 2 conditions, round_robin.slice=20 is best."});
  CHECK(text == Has{"length=120ms 12 6* length=1200ms 120 60*"});
  CHECK(text == Has{"With length=1200ms on 1 CPU the best for switches"});
}

TEST_CASE_FIXTURE(Sweeps, "an overloaded run is marked, and wins nothing") {
  const std::string loads = server + "--param work=5ms,20ms --max-seeds 3";
  CHECK(CsvColumns(loads, "goal_flaw") == "none backlog ");
  const std::string text = Output(loads + " | tr -s ' \\n' ' '");
  CHECK(text == Has{"With work=20ms, no setting can be ranked."});
  CHECK(text == Has{"work=5ms 5.00ms work=20ms \u2265"});
  CHECK(text == Has{"(overloaded)"});
}

// The two labels are one scheduler. A backlog is forged into one of the runs of `b`.
TEST_CASE_FIXTURE(Sweeps, "a setting does not win because its rival was overloaded by chance") {
  Output(
      "plugsched sweep server.toml cpusched=a:cfs,b:cfs --goal response_max --seeds 3 "
      "--max-seeds 3 --shard 1/1 -o whole");
  Output(R"(sed '$s/"0","0","0","0",""/"1","backlog","0","1","1","fell behind"/' whole >forged)");
  const std::string text = Output("plugsched merge forged");
  CHECK(text == Has{"overloaded"});
  CHECK(text == Has{"no one setting is best"});
}

// The requests come at 10 ms, 20 ms and so on, which makes 10 in 105 ms.
TEST_CASE_FIXTURE(Sweeps, "a CSV can have a row for each group and each kind of request") {
  CHECK(CsvColumns(server + "--per-group --max-seeds 1 --duration 105ms --param work=2ms",
                   "kind name count goal_name goal response_mean_ns") ==
        "group,worker,1,response_max:worker,2000000,2000000 "
        "request,web,10,response_max:web,2000000,2000000 ");
}

TEST_CASE_FIXTURE(Sweeps, "a failed run's command has that run's own condition") {
  const CommandResult failed = (*this)(
      "plugsched sweep server.toml cpusched=build/tests/unruly.so unruly.vice=crashes -o out "
      "--param work=3ms,4ms --param 'gap=exp 9ms' --variant slow,base --hz 250,100 "
      "--machine fast.toml,plain.toml --what-if 'worker: nice 1' --what-if 'worker: cpus 0'");
  const std::string command =
      "plugsched run server.toml cpusched=build/tests/unruly.so unruly.vice=crashes --machine "
      "fast.toml --hz 250 --variant slow --seed 1 --param work=3ms --param 'gap=exp 9ms' "
      "--what-if 'worker: nice 1' --what-if 'worker: cpus 0'";
  CHECK(failed.err == Has{command + "\n"});
  CHECK((*this)(command).status == 3);
}

TEST_CASE_FIXTURE(Sweeps, "a bad list of conditions is refused") {
  CHECK(Refusal(server + "--param work") == Has{"NAME=VALUES"});
  CHECK(Refusal(server + "--param wrok=1ms,2ms") == Has{"did you mean \"work\""});
  CHECK(Refusal(server + "--param work=1ms --param work=2ms") == Has{"given twice"});
  CHECK(Refusal(server + "--param work=1ms,soon") == Has{"server.toml:4: "});
  CHECK(Refusal(server + "--param work=1us..1ms:1us --param gap=1us..1ms:1us") == Has{"limit"});
  CHECK(Refusal(server + "--variant slow,slew") == Has{"did you mean \"slow\""});
  CHECK(Refusal(server + "--hz 100,0") == Has{"--hz"});
  CHECK(Refusal("cat server.toml | plugsched sweep - --hz 100,250") == Has{"not in a pipe"});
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
        server + "--param work=1ms,20ms --hz 100,250 --per-group --max-seeds 1 --duration 50ms ",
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

// The job needs 100 ms of CPU time. With 25 ms in each 100 ms it ends at 325 ms, and with 50 ms at
// 150 ms.
struct LimitSweeps : Sweeps {
  LimitSweeps() {
    Write("job.toml", "task = [{ name = 'job', cgroup = '/a.slice', do = ['run 100ms'] }]");
  }

  const std::string job =
      "XDG_CACHE_HOME=$PWD/cache plugsched sweep job.toml cpusched=round_robin --goal finish "
      "--max-seeds 1 ";
  const std::string limits = job + "/a.slice.max=25ms..50ms:25ms,none --target 200ms ";
};

TEST_CASE_FIXTURE(LimitSweeps, "a sweep of a cgroup's limit says which limits meet a target") {
  CHECK(CsvColumns(limits, "param./a.slice.max finish_ns target") ==
        "25ms,325000000,missed 50ms,150000000,met none,100000000,met ");
  const std::string json = Output(limits + "--format json");
  CHECK(json ==
        Has{"it is met with /a.slice.max=50ms or none. It is missed with /a.slice.max=25ms."});
  Output(limits + "--shard 1/2 -o 1.jsonl && " + limits + "--shard 2/2 -o 2.jsonl");
  CHECK(Output("plugsched merge 1.jsonl 2.jsonl --format json") == json);
  Output(job + "/a.slice.max=25ms,60ms,none --target 200ms --shard 2/2 -o 2.jsonl");
  CHECK(Refusal("plugsched merge 1.jsonl 2.jsonl") == Has{"another study"});
}

TEST_CASE_FIXTURE(LimitSweeps, "a swept cgroup must get tasks, from the file or from a what-if") {
  CHECK(CsvColumns(job + "--what-if 'job: cgroup /new' /new.max=25ms/50ms,none", "finish_ns") ==
        "175000000 100000000 ");
  CHECK(Refusal(job + "/a.slise.weight=1,2") == Has{"did you mean \"/a.slice\"?"});
  CHECK(Refusal(job + "/a.slice.max=9ms /a.slice.burst=5ms,10ms") ==
        Has{"(with /a.slice.burst=10ms)"});
}

TEST_CASE_FIXTURE(Sweeps, "an overloaded run does not meet a target") {
  CHECK(CsvColumns(server + "--param work=1ms,20ms --target '< 1h' --max-seeds 1", "target") ==
        "met unknown ");
}

}  // namespace
}  // namespace plugsched
