// Tests a comparison whose columns are what-ifs or variants, and its sections on requests.
#include "framework/input/what_if.h"
#include "framework/input/workload_reader.h"
#include "framework/study/compare/compare.h"
#include "framework/study/compare/comparison_report.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

// The workload as it is, then each of its variants, and then each what-if.
Comparison ColumnsOf(const std::string& text, const std::vector<std::string>& what_ifs,
                     const std::string& goal = "") {
  const Workload base = Ok(ParseWorkload(text, "test"));
  std::vector<Workload> workloads{base};
  workloads.insert(workloads.end(), base.variants.begin(), base.variants.end());
  for (const std::string& what_if : what_ifs)
    REQUIRE(ApplyWhatIfs({what_if}, nullptr, workloads.emplace_back(base)).ok());
  CompareOptions options{.seeds = 6};
  if (!goal.empty()) options.goal = Ok(Goal::Parse(goal));
  return Ok(Compare(workloads, {{Ok(FindPlugin("round_robin"))}}, options, {{.in_process = true}}));
}

// The cells of one row, in milliseconds and with their marks.
std::string CellsOf(const Comparison& comparison, const std::string& group, Metric metric) {
  std::string text;
  for (const ComparedTasks& section : comparison.sections) {
    for (const ComparedMetric& row : section.metrics) {
      if (section.group.value_or("") != group || row.goal.metric() != metric) continue;
      for (const ComparedValue& cell : row.values) {
        text += cell.value ? absl::StrCat(" ", std::lround(cell.value->mean / 1e6)) : " -";
        text += std::array{"", "*", "?", "!", "#"}[static_cast<size_t>(cell.mark)];
      }
    }
  }
  return Trimmed(text);
}

// With the FIFO policy the two tasks run one after the other.
constexpr const char* kXzThenJob = R"(
  task = [{ name = "xz", policy = "fifo 2", do = ["run 300ms"] },
          { name = "job", policy = "fifo 1", do = ["run 100ms"] }]
)";

TEST_CASE("a removal is judged on the tasks that are left, and not on the whole run") {
  const Comparison comparison = ColumnsOf(kXzThenJob, {"xz: policy idle", "xz: remove"});
  CHECK(CellsOf(comparison, "", Metric::kReal) == "400 400 100#");
  CHECK(CellsOf(comparison, "job", Metric::kFinish) == "400! 100* 100*");
  CHECK(CellsOf(comparison, "xz", Metric::kFinish) == "300* 400! -");
  CHECK(ComparisonVerdict(comparison).starts_with("Best for finish of job: "));
  CHECK(ComparisonVerdict(comparison) == Has{"Worst: round_robin [as is], with 400ms"});

  const Comparison whole = ColumnsOf(kXzThenJob, {"xz: remove"}, "finish");
  CHECK(ComparisonVerdict(whole).starts_with("Only round_robin [as is] can be ranked"));
  CHECK(ComparisonVerdict(whole) == Has{"[xz: remove] does different work"});
  CHECK(ComparisonCsv(whole) == Has{"\n2,round_robin,finish,"});
  CHECK(ComparisonCsv(whole).ends_with(",,xz: remove\n"));
  CHECK(ComparisonVerdict(ColumnsOf(kXzThenJob, {"xz: remove"}, "finish:j*"))
            .starts_with("Best for finish of j*: round_robin [xz: remove]"));
}

TEST_CASE("neither a smaller group nor a parent of removed tasks wins") {
  const std::string text = R"(
    task = [{ name = "w", count = 2, policy = "fifo 2", do = ["run 100ms"] },
            { name = "sh", policy = "fifo 1", do = ["fork cc", "join"] },
            { name = "cc", forked = true, do = ["run 50ms"] }])";
  const Comparison comparison = ColumnsOf(text, {"w.0: remove", "cc: remove"});
  CHECK(CellsOf(comparison, "w", Metric::kFinish) == "200 100# 200");
  CHECK(CellsOf(comparison, "sh", Metric::kFinish) == "250! 150* 200#");
  CHECK(ComparisonVerdict(ColumnsOf(text, {"w.0: remove"}, "finish:w.1"))
            .starts_with("Best for finish of w.1: round_robin [w.0: remove]"));
}

TEST_CASE("a task does not win by starting sooner, if its parent waited for a removed task") {
  const Comparison comparison = ColumnsOf(R"(
    task = [{ name = "sh", policy = "fifo 9", do = ["fork xz", "fork cc", "join", "fork ld", "join"] },
            { name = "xz", forked = true, policy = "fifo 2", do = ["run 100ms"] },
            { name = "cc", forked = true, policy = "fifo 1", do = ["run 50ms"] },
            { name = "ld", forked = true, do = ["run 10ms"] }])",
                                          {"xz: remove"}, "finish:ld");
  CHECK(ComparisonVerdict(comparison) == Has{"[xz: remove] does different work"});
  CHECK(comparison.runs[1].front().elapsed == 60ms);
}

TEST_CASE("a request does not win by losing a stage in the middle of its way") {
  const Comparison comparison = ColumnsOf(R"(duration = "100ms"
    arrivals = [{ name = "web", every = "20ms", into = "in" }]
    task = [{ name = "front", repeat = "forever", do = ["read in", "write a"] },
            { name = "middle", repeat = "forever", do = ["read a", "run 5ms", "write b"] },
            { name = "back", repeat = "forever", do = ["read b", "end web"] }]
    variant = [{ name = "light", task = [{ name = "middle", do = ["read a", "run 1ms", "write b"] }] }])",
                                          {}, "response_mean:web");
  CHECK(ComparisonVerdict(comparison) == Has{"[light] does different work"});
}

TEST_CASE("an overloaded server is not ranked on its wake latency") {
  const Comparison comparison = ColumnsOf(R"(
    duration = "2s"
    machine = { cpus = 2 }
    task = [{ name = "nic", repeat = "forever", do = ["sleep 2ms", "post q"] },
            { name = "worker", repeat = "forever", do = ["take q", "run 3ms"] }])",
                                          {"worker: nice -5"}, "latency_p99:worker");
  CHECK(ComparisonVerdict(comparison).starts_with("There is no ranking on wake latency p99"));
  CHECK(ComparisonVerdict(comparison) == Has{"let the backlog of worker keep growing"});
}

TEST_CASE("variants may have other machines and groups, but must have the same work to be judged") {
  const Comparison comparison = ColumnsOf(kXzThenJob + std::string(R"(
    variant = [{ name = "wide", machine = { cpus = 2 } },
               { name = "light", task = [{ name = "job", do = ["run 10ms"] }] },
               { name = "other", without = ["xz"], task = [{ name = "gz", do = ["run 20ms"] }] }])"),
                                          {});
  CHECK(CellsOf(comparison, "", Metric::kReal) == "400! 300* 310# 120#");
  CHECK(CellsOf(comparison, "job", Metric::kFinish) == "400! 100* 310# 100*");
  CHECK(CellsOf(comparison, "gz", Metric::kFinish) == "- - - 120");
  CHECK(ComparisonHeading(comparison).starts_with("test: 1 to 2 CPUs"));
}

// A request comes every 10 ms, and needs 4 ms and then 2 ms of two helpers that run side by side.
constexpr const char* kFanOut = R"(
  duration = "1s"
  machine = { cpus = 2 }
  arrivals = [{ name = "web", every = "10ms", into = "q" }]
  task = [{ name = "server", policy = "fifo 1", repeat = "forever", do = ["read q", "fork a", "fork b", "join", "end web"] },
          { name = "a", count = 0, do = ["run 4ms"] }, { name = "b", count = 0, do = ["run 2ms"] }]
)";

TEST_CASE("requests have a section, and get the verdict") {
  const Comparison comparison = ColumnsOf(kFanOut, {"server: cpus 0", "a: remove"});
  for (const Metric metric :
       {Metric::kResponseMean, Metric::kResponseP50, Metric::kResponseP99, Metric::kResponseMax})
    CHECK(CellsOf(comparison, "web", metric) == "4* 6! 2#");
  CHECK(ComparisonVerdict(comparison).starts_with("Best for response time p99 of web"));
  CHECK(ComparisonVerdict(ColumnsOf(kFanOut, {"server: cpus 0"}, "response_p99.9:w*"))
            .starts_with("Best for response time p99.9 of w*: round_robin [as is]"));
}

TEST_CASE("fewer servers are judged, and a growing backlog is a lower bound") {
  const Comparison comparison = ColumnsOf(R"(
    duration = "2s"
    machine = { cpus = 2 }
    arrivals = [{ name = "web", every = "2ms", into = "q" }]
    task = [{ name = "w", count = 2, repeat = "forever", do = ["read q", "run 3ms", "end web"] }])",
                                          {"w.1: remove"});
  const ComparedValue& overloaded = comparison.sections[1].metrics[2].values[1];
  CHECK(overloaded.at_least);
  CHECK(overloaded.mark == Mark::kWorst);
  // Request n arrives at 2n ms and ends at about 3n ms, so by 2 s the longest has taken 667 ms.
  CHECK(overloaded.value.value_or(Spread()).mean == Near(660e6, 20e6));
  CHECK(ComparisonVerdict(comparison) == Has{"backlog"});
}

TEST_CASE("the program lists variants and what-ifs in the order of the columns") {
  const Shell shell;
  shell.Write("w.toml", kXzThenJob + std::string(R"(
    variant = [{ name = "two, wide", machine = { cpus = 2 } }, { name = "two", hz = 100 }])"));
  const auto jobs = [&](const std::string& options) {
    return shell.Output("plugsched compare w.toml cpusched=cfs --format csv " + options +
                        " | grep ,job, | cut -d, -f4,31-");
  };
  CHECK(jobs("--variant 'two, wide'") == "300000000\n");
  CHECK(jobs("--variant 'two,base,two, wide'") ==
        "400000000,two,\n400000000,,\n300000000,\"two, wide\",\n");
  CHECK(jobs("--what-if 'xz: remove' --what-if 'job: nice 1'") ==
        "400000000,,\n100000000,,xz: remove\n400000000,,job: nice 1\n");
  CHECK(shell.Refusal("plugsched compare w.toml --variant two,two") == Has{"two columns"});
  CHECK(shell.Refusal("plugsched explain w.toml --task xz --what-if 'x*: remove'") ==
        Has{"a what-if removes \"xz\""});
}

TEST_CASE("a what-if on a trace is called a prediction, and leaves the fidelity as it was") {
  const Shell shell;
  const std::string command = "plugsched run configs/traces/build.trace";
  const std::string changed = shell.Output(command + " --what-if 'cc1: remove'");
  CHECK(changed == Has{"a what-if is a prediction"});
  CHECK(changed == Has{shell.Output(command + " | grep Fidelity")});
  CHECK_FALSE(changed == Has{"deadlock"});
}

}  // namespace
}  // namespace plugsched
