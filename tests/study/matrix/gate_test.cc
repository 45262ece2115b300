// The matrix against a baseline. Under round_robin, a task that competes with one other waits for
// one slice at a time, and the default slice is 10 ms.
#include <functional>

#include "absl/strings/str_replace.h"
#include "framework/model/random.h"
#include "framework/study/matrix/figure_change.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

struct Gate : Shell {
  Gate() {
    Write("turns.toml", R"(
      duration = "999ms"
      headline = "longest_wait"
      task = [{ name = "hog", count = 2, do = ["run forever"] }])");
    Write("typing.toml", R"(
      duration = "1s"
      headline = "latency_mean of editor"
      task = [{ name = "hog", do = ["run forever"] },
              { name = "editor", repeat = "forever", do = ["sleep exp 30ms", "run 1ms"] }])");
  }

  void Save(const std::string& words) const {
    (*this)("plugsched matrix -j 1 cpusched=round_robin -o before.json " + words);
  }
  CommandResult Compare(const std::string& words) const {
    return (*this)("plugsched matrix -j 1 cpusched=round_robin --baseline before.json " + words);
  }
  CommandResult Judge(const std::string& words) const {
    return Compare("--fail-on-regression 10% " + words);
  }

  // Hides the keys of the baseline that release 1 did not write.
  void MakeBaselineOld() const {
    Output(R"sh(sed -i -E 's/"(conditions|label|flaw|at_least)":/"no_\1":/' before.json)sh");
  }
};

TEST_CASE_FIXTURE(Gate, "without randomness, the gate fails just beyond its limit") {
  Save("turns.toml");
  CHECK(Judge("turns.toml round_robin.slice=11").status == 0);
  const CommandResult better = Judge("turns.toml round_robin.slice=5");
  CHECK(better.status == 0);
  CHECK(better.out == Has{"longest_wait: 10.0ms -> 5.00ms (-50%), better"});
  const CommandResult worse = Judge("turns.toml round_robin.slice=12");
  CHECK(worse.status == 1);
  CHECK(worse.out == Has{"turns  R"});
  CHECK(worse.out == Has{"longest_wait: 10.0ms -> 12.0ms (+20%), worse by more than 10%"});
  const std::string command =
      "plugsched matrix turns.toml cpusched=round_robin round_robin.slice=12 --seed 1 --baseline "
      "before.json --fail-on-regression 10%";
  CHECK(worse.out == Has{command});
  CHECK((*this)(command).status == 1);
  CHECK(Compare("turns.toml round_robin.slice=12").status == 0);
}

TEST_CASE_FIXTURE(Gate, "the gate cannot tell about a task that finishes in neither matrix") {
  Write("long.toml", R"(
    duration = "1s"
    headline = "finish of job"
    task = [{ name = "job", count = 2, do = ["run 5s"] }])");
  Save("long.toml");
  CHECK_FALSE(Judge("long.toml").out == Has{"cannot tell"});
  const CommandResult changed = Judge("long.toml round_robin.slice=50");
  CHECK(changed.status == 0);
  CHECK(changed.out == Has{"?  long under round_robin"});
}

TEST_CASE_FIXTURE(Gate, "a baseline in which the plugin failed cannot pass the gate") {
  Save("turns.toml");
  Output(R"(sed -i 's/"outcome": "unchecked"/"outcome": "broken"/' before.json)");
  const CommandResult judged = Judge("turns.toml");
  CHECK(judged.status == 2);
  CHECK(judged.err == Has{"the plugin failed in the baseline"});
}

TEST_CASE("a seed that looks better leaves a doubt if the further seeds are worse") {
  FigureHistory history{"longest_wait", Unit::kTime, Bound{.high = 0}, true, {{30e6}}, {{0.0}}};
  for (int seed = 0; seed < 24; ++seed) history.further.push_back({seed % 4 == 0 ? 900e6 : 0});
  const FigureChange change = JudgeChange(history, {.limit = 0.1});
  CHECK(change.over_limit);
  CHECK(change.verdict == FigureChange::Verdict::kUndecided);
}

TEST_CASE_FIXTURE(Gate, "every format shows a regression, and shards give the same") {
  Save("turns.toml typing.toml");
  const std::string slower = "turns.toml typing.toml round_robin.slice=100 ";
  const std::string junit = Judge(slower + "--format junit").out;
  CHECK(junit == Has{R"(<testsuites name="plugsched" tests="2" failures="2")"});
  CHECK(junit == Has{R"(">regression: longest_wait: 10.0ms -&gt; 100ms (+900%), worse)"});
  CHECK(Judge(slower + "--format csv").out == Has{"turns,,round_robin,1,regression,"});
  CHECK(Judge(slower + "--format markdown").out == Has{"100ms (R)"});
  const std::string json = Judge(slower + "--format json").out;
  CHECK(json == Has{R"("verdict": "worse")"});
  CHECK(json == Has{R"("regressions": 2)"});

  CHECK(Judge(slower + "--shard 1/2 -o 1.jsonl").status == 0);
  CHECK(Judge(slower + "--shard 2/2 -o 2.jsonl").status == 0);
  const CommandResult merged = (*this)("plugsched merge 1.jsonl 2.jsonl --format json");
  CHECK(merged.status == 1);
  CHECK(merged.out == json);
  Output("plugsched matrix cpusched=round_robin --shard 1/1 -o all.jsonl " + slower);
  CHECK((*this)("plugsched merge all.jsonl --baseline before.json --fail-on-regression 10% "
                "--format json")
            .out == json);
}

TEST_CASE_FIXTURE(Gate, "one seed of release 1 finds a large regression, and chance passes") {
  Save("typing.toml");
  MakeBaselineOld();
  CHECK(Judge("typing.toml round_robin.slice=100").status == 1);
  // The baseline now holds another draw of the same scheduler's luck.
  int doubts = 0;
  for (const char* seed : {"2", "3", "4", "5", "6", "7"}) {
    Save(std::string("typing.toml --seed ") + seed);
    Output(R"(sed -i -E 's/"seed": [0-9]/"seed": 1/' before.json)");
    const CommandResult result = Compare("typing.toml --fail-on-regression 0%");
    CHECK(result.status == 0);
    CHECK_FALSE(result.out == Has{", worse"});
    CHECK_FALSE(result.out == Has{", better"});
    doubts += result.out == Has{"--seeds"} ? 1 : 0;
  }
  CHECK(doubts > 0);
}

TEST_CASE_FIXTURE(Gate, "a share takes its direction from a check") {
  // With slices of 400 ms the second hog runs for 400 ms of the second, and not for 500 ms.
  const std::string workload = R"(
      duration = "1s"
      headline = "share of second"
      task = [{ name = "first", do = ["run forever"] }, { name = "second", do = ["run forever"] }])";
  const auto judge = [&](const std::string& bound) {
    Write("w.toml",
          workload +
              (bound.empty() ? "" : "\nexpect = [{ check = 'share of second " + bound + "' }]"));
    Save("w.toml");
    return Judge("w.toml round_robin.slice=400");
  };
  CHECK(judge(">= 5%").out == Has{"regression: share of second: 50.0% -> 40.0% (-20%)"});
  CHECK(judge("<= 95%").out == Has{"share of second: 50.0% -> 40.0% (-20%), better"});
  CHECK(judge("= 30%..70%").status == 0);
  const CommandResult neutral = judge("");
  CHECK(neutral.status == 0);
  CHECK(neutral.out == Has{"it has no better direction"});
}

TEST_CASE_FIXTURE(Gate,
                  "a task that no longer finishes is a regression, however small the change") {
  // The job starts second, and so ends at 20 ms, or not at all if the hog's slice is 21 ms.
  Write("job.toml", R"(
      duration = "21ms"
      headline = "finish of job"
      task = [{ name = "hog", do = ["run forever"] }, { name = "job", do = ["run 9.9ms"] }])");
  Save("job.toml");
  const CommandResult result = Judge("job.toml round_robin.slice=21");
  CHECK(result.status == 1);
  CHECK(result.out == Has{"19.9ms -> ≥21.0ms (round_robin did not finish in 21.0ms), worse"});
  Save("job.toml round_robin.slice=21");
  CHECK(Judge("job.toml round_robin.slice=21").status == 0);
  MakeBaselineOld();
  CHECK(Judge("job.toml round_robin.slice=21").status == 0);
}

TEST_CASE_FIXTURE(Gate, "runs under other conditions are not compared") {
  Write("slow.toml", "switch_cost = '5us'");
  for (const bool old : {false, true}) {
    Save("turns.toml --hz 250");
    if (old) MakeBaselineOld();
    for (const auto& [options, phrase] :
         {std::pair{"--hz 250 --duration 4s",
                    "the durations differ (999ms in the baseline, 4s now)"},
          std::pair{"", "--hz differ (250 in the baseline,"},
          std::pair{"--hz 250 --cpus 2", "CPUs differ (1 in the baseline, 2 now)"},
          std::pair{"--hz 250 --machine slow.toml", "the machines differ"}}) {
      const std::string text = Compare(std::string("turns.toml ") + options).out;
      CHECK(text == Has{phrase});
      CHECK_FALSE(text == Has{"switches"});
      const CommandResult gated = Judge(std::string("turns.toml ") + options);
      CHECK(gated.status == 2);
      CHECK(gated.err == Has{phrase});
    }
    CHECK(Judge("turns.toml --hz 250 --duration 999ms --cpus 1").status == 0);
  }
}

TEST_CASE_FIXTURE(Gate, "a gate that could compare nothing is refused") {
  Save("turns.toml");
  CHECK(Judge("typing.toml").err == Has{"nothing to compare: no cell is in both"});
  CHECK(Judge("turns.toml --seed 2").status == 2);
  CHECK(Judge("turns.toml typing.toml").out == Has{"could not be compared"});
  CHECK(Refusal("plugsched matrix turns.toml --fail-on-regression 10%") == Has{"needs --baseline"});
  for (const char* limit : {"10", "-1%", "nan%", "''"})
    CHECK(Compare(std::string("turns.toml --fail-on-regression=") + limit).status == 2);
}

TEST_CASE_FIXTURE(Gate, "a hunted workload has its folder's name, and matches its old name") {
  Output("mkdir hunted && cp turns.toml hunted/cfs.toml");
  Save("hunted");
  Write("before.json",
        absl::StrReplaceAll(Read("before.json"),
                            {{"\"hunted/cfs\"", "\"cfs\""},
                             {"\"hunted/cfs.toml", "\"/elsewhere/hunted/cfs.toml"}}));
  CHECK(Judge("hunted round_robin.slice=20").out == Has{"R  hunted/cfs under round_robin"});
}

// Counts the regressions in 400 trials, when the new values are `factor` times the old ones.
int RegressionsAmong(const std::function<double(Random&)>& draw, size_t seeds, double factor) {
  Random random(seeds);
  int regressions = 0;
  for (int trial = 0; trial < 400; ++trial) {
    FigureHistory history{"latency", Unit::kTime, Bound{.high = 0}, true};
    for (size_t seed = 0; seed < seeds; ++seed) {
      history.before.push_back({draw(random)});
      history.after.push_back({factor * draw(random)});
    }
    for (int seed = 0; seed < 24; ++seed) history.further.push_back({factor * draw(random)});
    regressions += JudgeChange(history, {.limit = 0.1}).IsRegression() ? 1 : 0;
  }
  return regressions;
}

TEST_CASE(
    "equal schedulers fail the gate at most 5% of the time, and a large regression fails it") {
  const auto even = [](Random& random) {
    return static_cast<double>(random.Between(5'000'000, 15'000'000));
  };
  const auto skewed = [](Random& random) {
    return 1e6 + static_cast<double>(random.Exponential(5'000'000));
  };
  const auto spiky = [&](Random& random) {
    return even(random) * (random.Between(1, 15) == 1 ? 50 : 1);
  };
  for (const size_t seeds : {1, 3, 10}) {
    CHECK(RegressionsAmong(even, seeds, 1) <= 20);
    CHECK(RegressionsAmong(skewed, seeds, 1) <= 20);
    CHECK(RegressionsAmong(spiky, seeds, 1) <= 20);
    CHECK(RegressionsAmong(even, seeds, 8) >= 380);
    CHECK(RegressionsAmong(skewed, seeds, 200) >= 380);
  }
}

}  // namespace
}  // namespace plugsched
