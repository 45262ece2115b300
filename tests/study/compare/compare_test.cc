#include "framework/study/compare/compare.h"

#include "framework/input/workload_reader.h"
#include "framework/study/compare/comparison_report.h"
#include "tests/support/driver.h"

namespace plugsched {
namespace {

Contender Named(const std::string& plugin) { return {Ok(FindPlugin(plugin))}; }

Contender Slice(const std::string& label, const std::string& milliseconds) {
  return {Ok(FindPlugin("round_robin")), SettingsOf({"slice=" + milliseconds}), label};
}

Comparison Compared(const std::string& text, const std::vector<Contender>& contenders,
                    const CompareOptions& options = {},
                    const JobRunner& runner = {{.in_process = true}}) {
  return Ok(Compare(Ok(ParseWorkload(text, "test")), contenders, options, runner));
}

CompareOptions For(const std::string& goal) { return {Ok(Goal::Parse(goal))}; }

Ranking RankingOf(const Comparison& comparison) { return comparison.ranking.value_or(Ranking()); }

std::vector<Mark> MarksOf(const ComparedMetric& row) {
  std::vector<Mark> marks(row.values.size());
  std::ranges::transform(row.values, marks.begin(), &ComparedValue::mark);
  return marks;
}

constexpr const char* kRace = R"(
  until = "late"
  task = [{ name = "hog", do = ["run forever"] }, { name = "late", do = ["run 200ms..400ms"] }])";

TEST_CASE("a real difference has a winner, and gets a star") {
  // Behind a slice of 10 s, the other task waits that long.
  const Comparison comparison = Compared(kRace, {Slice("short", "10"), Slice("long", "10000")});
  const ComparedMetric& real = comparison.sections[0].metrics[0];
  CHECK(real.values[1].value.value_or(Spread()).mean == Near(10.3e9, 0.06e9));
  CHECK(real.values[1].value.value_or(Spread()).deviation ==
        Near(58e6, 30e6));  // 200 ms / sqrt(12)
  CHECK(MarksOf(real) == std::vector{Mark::kBest, Mark::kWorst});
  CHECK(ComparisonVerdict(comparison).starts_with("Best for real time of all tasks: short, with"));
  CHECK(comparison.seeds() == 20);
}

TEST_CASE("a difference within the margin gets no star") {
  const Comparison comparison = Compared(kRace, {Slice("a", "10"), Slice("b", "11")}, For("real"));
  CHECK(comparison.sections[0].metrics[0].could_be_chance);
  CHECK(MarksOf(comparison.sections[0].metrics[0]) == std::vector{Mark::kNone, Mark::kNone});
  CHECK(ComparisonVerdict(comparison) == Has{"no real difference in real time"});
}

TEST_CASE("one run each gives no verdict and no star") {
  const Comparison comparison =
      Compared(kRace, {Slice("a", "10"), Slice("b", "10000")}, {.seeds = 1});
  CHECK(ComparisonVerdict(comparison) == Has{"1 run each is not enough to tell"});
  CHECK(ComparisonText(comparison).find('*') == std::string::npos);
}

TEST_CASE("the number of processes changes no byte") {
  const auto json = [](int processes) {
    return ComparisonJson(
        Compared(kRace, {Slice("a", "3"), Slice("b", "7")}, {.seeds = 6}, {{processes}}));
  };
  CHECK(json(1) == json(5));
}

// The editor wakes about 230 times before the hogs start, so one endless wait is beyond its p99.
TEST_CASE("a scheduler does not win by starving a task") {
  const std::string starved = R"(
    duration = "8s"
    task = [{ name = "editor", repeat = "forever", do = ["sleep 20.3ms", "run 1ms"] },
            { name = "hog", start = "5s", nice = -20, count = 2, do = ["run forever"] }])";
  for (const char* goal : {"latency_max:editor", "latency_p99:editor", "latency_p50"}) {
    const Comparison comparison =
        Compared(starved, {Named("spa_no_frills"), Named("round_robin")}, For(goal));
    CHECK(RankingOf(comparison).placings.front().name == "round_robin");
    CHECK(ComparisonVerdict(comparison) == Has{"spa_no_frills starved editor"});
  }
}

// With equal turns the job needs 2.4 s. Under cfs it gets 1024 / (1024 + 335) of the CPU.
TEST_CASE("an unfinished run gives a lower bound, and wins nothing by doing less") {
  const std::string unfinished = R"(
    duration = "2s"
    until = "job"
    task = [{ name = "job", do = ["run 1.2s"] }, { name = "hog", nice = 5, do = ["run forever"] }])";
  const std::vector contenders{Named("round_robin"), Named("cfs")};
  for (const CompareOptions& options : {For("real"), For("finish:job"), CompareOptions()}) {
    const std::string verdict = ComparisonVerdict(Compared(unfinished, contenders, options));
    CHECK(
        verdict ==
        Has{": cfs, with 1.59s. Worst: round_robin, with \u22652.00s, which is worse by at least"});
    CHECK(verdict == Has{"round_robin did not finish in 2.00s, on every seed"});
  }
  CHECK(RankingOf(Compared(unfinished, contenders, For("switches"))).placings.front().name ==
        "cfs");
  CHECK(ComparisonVerdict(
            Compared(unfinished, {Slice("a", "5"), Slice("b", "10")}, For("switches"))) ==
        Has{"Best for switches of all tasks: b, with 200"});
}

TEST_CASE("the verdict says which runs were cut short") {
  const Comparison comparison =
      Compared(R"(
    task = [{ name = "a", do = ["lock x", "run 1ms..20ms", "lock y", "unlock y", "unlock x"] },
            { name = "b", do = ["lock y", "run 1ms", "lock x", "unlock x", "unlock y"] }])",
               {Slice("short", "10"), Slice("long", "100")}, {For("real").goal, 8});
  std::vector<uint64_t> cut_short;
  for (const RunResult& run : comparison.runs.front()) {
    if (run.cut_short) cut_short.push_back(run.seed);
  }
  REQUIRE(cut_short.size() > 2);
  REQUIRE(cut_short.size() < 8);
  CHECK_FALSE(RankingOf(comparison).PlacingOf("short").value.has_value());
  CHECK(ComparisonVerdict(comparison) ==
        Has{absl::StrCat("short was cut short by a deadlock, on seeds ", cut_short[0], ", ",
                         cut_short[1])});
}

TEST_CASE("a large gap is found although it shows on only some seeds") {
  const Comparison comparison =
      Compared(R"(
    duration = "2s"
    task = [{ name = "hog", count = 3, do = ["run forever"] },
            { name = "ed", start = "10ms", repeat = "forever", do = ["sleep exp 20ms", "run exp 2ms"] }])",
               {Named("nicksched"), Named("round_robin")}, For("latency_max:ed"));
  CHECK(ComparisonVerdict(comparison) == Has{"Best for wake latency max of ed: round_robin"});
  CHECK(ReportedRuns(comparison).size() == 2 * RankingOf(comparison).seeds.size());
}

// A child waits for the rest of the hog's turn. The parent is real-time, so it never waits.
constexpr const char* kForks = R"(
  duration = "2s"
  task = [{ name = "hog", do = ["run forever"] },
          { name = "nic", policy = "fifo 50", repeat = "forever", do = ["net exp 50ms", "fork request"] },
          { name = "request", count = 0, policy = "normal", do = ["run 100us"] }])";

TEST_CASE("without a goal, the verdict is about the headline, or else what differs most") {
  const std::vector contenders{Slice("short", "2"), Slice("long", "100")};
  const auto verdict = [&](const std::string& more) {
    return ComparisonVerdict(Compared(kForks + more, contenders));
  };
  CHECK(verdict("").starts_with("Best for start latency p99 of request: short"));
  CHECK(verdict("\nheadline = 'latency_max of nic'")
            .starts_with("There is no real difference in wake latency max of nic"));
  CHECK(verdict("\nheadline = 'wait of request'").starts_with("Highest wait of request: long"));
  CHECK(verdict("\nheadline = 'wait of request'\nexpect = [{ check = 'wait of request < 1s' }]")
            .starts_with("Best for wait of request: short"));
  CHECK(
      verdict(
          "\nheadline = 'longest_wait with two'\nvariant = [{ name = 'two', machine.cpus = 2 }]") ==
      Has{"longest wait of all tasks with two"});
}

TEST_CASE("the scheduler that gives one task the most CPU time is not called best") {
  // The sleeper waits for a whole slice after each burst, so the hog gets 100 ms of every 101.
  const Comparison comparison = Compared(R"(
    duration = "2s"
    headline = "share of hog"
    expect = [{ check = "share of hog >= 25%" }]
    task = [{ name = "hog", do = ["run forever"] },
            { name = "sleeper", repeat = "forever", do = ["run 1ms", "sleep 1ms"] }])",
                                         {Slice("short", "2"), Slice("long", "100")});
  CHECK(ComparisonVerdict(comparison) == Has{"Highest %CPU of hog: long, with 99."});
}

TEST_CASE("without a goal, the added seeds are not among the reported runs") {
  const std::vector<RunResult> runs =
      ReportedRuns(Compared(kRace, {Slice("a", "10"), Slice("b", "500")}));
  REQUIRE(runs.size() == 2);
  CHECK(runs[1].label == "b");
  CHECK(runs[1].scheduler == "round_robin");
  CHECK(runs[1].seed == 1);
}

}  // namespace
}  // namespace plugsched
