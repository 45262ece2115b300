// Every verdict that rests on a doubtful replay says so in its first sentence.
#include "framework/study/doubts.h"

#include "framework/input/workload_reader.h"
#include "framework/study/compare/compare.h"
#include "framework/study/compare/comparison_report.h"
#include "framework/study/hunt/hunt_report.h"
#include "framework/study/matrix/baseline_text.h"
#include "framework/study/matrix/matrix.h"
#include "framework/study/matrix/matrix_data.h"
#include "framework/study/matrix/matrix_text.h"
#include "framework/study/sweep/sweep.h"
#include "framework/study/sweep/sweep_data.h"
#include "framework/study/sweep/sweep_overview.h"
#include "framework/study/sweep/sweep_report.h"
#include "framework/study/sweep/sweep_target.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

struct DoubtfulTrace {
  DoubtfulTrace() { workload.fidelity = Fidelity{.doubts = doubts}; }

  static void CheckOpensWithDoubt(const std::string& verdict) {
    CHECK(verdict.substr(0, verdict.find(". ")) == Has{"is in doubt, because events were lost"});
  }

  const std::vector<Caveat> doubts{{"lost_events", 1, "events were lost"}};
  Workload workload = Ok(ParseWorkload(
      "task = [{ name = 'a', do = ['run 30ms'] }, { name = 'b', do = ['run 5ms'] }]", "test"));
  const Plugin plugin = Ok(FindPlugin("round_robin"));
  const std::vector<Contender> contenders{{plugin, {{"slice", "1"}}, "short"},
                                          {plugin, {{"slice", "100"}}, "long"}};
  const JobRunner runner{{.in_process = true}};
};

TEST_CASE("the strongest doubt joins the first sentence, and the others are counted") {
  const std::vector<Caveat> doubts{{"a", 1, "it rained"}, {"b", 1, "it snowed"}};
  CHECK(WithDoubts("It takes 1.50s. Next: b.", {}) == "It takes 1.50s. Next: b.");
  CHECK(WithDoubts("It takes 1.50s. Next: b.", doubts) ==
        "It takes 1.50s; this verdict is in doubt, because it rained, and for 1 other reason. "
        "Next: b.");
  CHECK(WithDoubts("2 passed", {doubts.data(), 1}, "that") ==
        "2 passed; that is in doubt, because it rained");
}

TEST_CASE_FIXTURE(DoubtfulTrace, "a winner, a tie, too few runs and a lone column are in doubt") {
  const CompareOptions for_b{Ok(Goal::Parse("finish:b"))};
  const CompareOptions for_all{Ok(Goal::Parse("real"))};
  for (const CompareOptions& options : {for_b, for_all, CompareOptions{.seeds = 1}}) {
    const Comparison comparison = Ok(Compare(workload, contenders, options, runner));
    CheckOpensWithDoubt(ComparisonVerdict(comparison));
    const std::string json = ComparisonJson(comparison);
    CHECK(json.substr(json.find("\"ranking\"")) == Has{"in doubt, because events were lost"});
  }
  CheckOpensWithDoubt(ComparisonVerdict(Ok(Compare(workload, {contenders.front()}, {}, runner))));
}

TEST_CASE_FIXTURE(DoubtfulTrace, "a sweep's conclusion, overview and target are in doubt") {
  const SweepPlan plan{.sweep = {.settings = {{.scheduler = "rr", .plugin = "round_robin"}},
                                 .seeds = {1},
                                 .goal = Ok(Goal::Parse("real")),
                                 .conditions = {{}},
                                 .target = SweepTarget{"<= 1s"}},
                       .workloads = {workload},
                       .plugins = {{"rr", plugin}}};
  ShardRun shard_run{.options = runner.isolation};
  REQUIRE(RunSweep(plan, shard_run).ok());
  const Sweep sweep = Ok(ConcludeSweep(plan, shard_run.shard, runner));
  CheckOpensWithDoubt(SweepConclusion(sweep, sweep.verdicts.front()));
  CheckOpensWithDoubt(OverviewSentences(sweep));
  CheckOpensWithDoubt(TargetSentences(sweep));
  CHECK(SweepJson(sweep) == Has{"lost_events"});
}

TEST_CASE_FIXTURE(DoubtfulTrace, "a matrix's summary and gate name the trace that is in doubt") {
  Matrix matrix = Ok(PlanMatrix({{.name = "xz", .workload = workload}}, contenders, 1));
  CHECK(
      MatrixSummary(matrix, false) ==
      "2 cells: 2 with nothing to check; the result for xz is in doubt, because events were lost");
  for (const std::string& data : {MatrixJson(matrix), MatrixCsv(matrix), MatrixJunit(matrix)})
    CHECK(data == Has{"events were lost"});
  matrix.changes = MatrixChanges{.limit = 0.1};
  CheckOpensWithDoubt(GateSummary(matrix));
}

TEST_CASE_FIXTURE(DoubtfulTrace, "the result of a hunt from a doubtful trace is in doubt") {
  CheckOpensWithDoubt(ResultSentence({.workload = workload, .victim = "a"},
                                     {.tested = contenders.front(), .doubts = doubts}));
}

}  // namespace
}  // namespace plugsched
