// Expectations and published figures, from a file's text to their verdicts.
#include "framework/input/workload_reader.h"
#include "framework/model/status.h"
#include "framework/study/compare/published_case.h"
#include "framework/study/compare/published_case_report.h"
#include "framework/study/matrix/matrix.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

// Under round_robin, the three share the CPU equally for 3 s, and "job" then ends.
constexpr const char* kWorkload = R"(
  duration = "4s"
  [[task]]
  name = "hog"
  count = 2
  do = ["run forever"]
  [[task]]
  name = "job"
  do = ["run 1s"]
  [[variant]]
  name = "roomy"
  machine.cpus = 3
  [[variant]]
  name = "roomy and long"
  from = "roomy"
  without = "hog"
  task = [{ name = "job", repeat = 2 }]
)";

absl::StatusOr<Matrix> MatrixOf(const std::string& text, int seeds = 1) {
  const absl::StatusOr<Workload> workload = ParseWorkload(text, "test");
  if (!workload.ok()) return workload.status();
  const std::vector<MatrixRow> rows{{"test", "", *workload}};
  const std::vector<Contender> contenders{{Ok(FindPlugin("round_robin"))}};
  PS_ASSIGN_OR_RETURN(Matrix matrix, PlanMatrix(rows, contenders, seeds));
  ShardRun shard_run;
  PS_RETURN_IF_ERROR(RunMatrix(rows, contenders, shard_run, matrix));
  return matrix;
}

absl::StatusOr<Matrix> Expect(const std::string& check, const std::string& more = "") {
  return MatrixOf(kWorkload + ("[[expect]]\ncheck = '" + check + "'\n" + more));
}

std::string OutcomeOf(const std::string& check, const std::string& more = "") {
  return NameOf(Ok(Expect(check, more)).cells.at(0).outcome);
}

TEST_CASE("a bound holds or fails, for a task, a group or the run") {
  CHECK(OutcomeOf("finish of job = 3s") == "passed");
  CHECK(OutcomeOf("finish of job < 3s") == "failed");
  CHECK(OutcomeOf("finish of job<=3s") == "passed");
  CHECK(OutcomeOf("share of hog = 75% +- 1%") == "passed");
  CHECK(OutcomeOf("share of hog.1 = 37%..38%") == "passed");
  CHECK(OutcomeOf("cpu_time of hog.0 + job = 2.4s +- 5%") == "passed");
  CHECK(OutcomeOf("cpu_time of hog + hog.0 = 3s") == "passed");
  CHECK(OutcomeOf("utilisation > 100%") == "failed");
}

TEST_CASE("what never finished is late, and what has no value fails") {
  CHECK(OutcomeOf("finish of hog > 1h") == "passed");
  CHECK(OutcomeOf("latency_p99 < 1h") == "failed");
}

TEST_CASE("a run that a deadlock cuts short fails, however quick it was") {
  const Matrix matrix = Ok(MatrixOf(R"(
    task = [{ name = "t", do = ["run 1ms", "lock m", "lock m"] }]
    expect = [{ check = "real < 1s" }])"));
  CHECK(matrix.cells.at(0).outcome == Outcome::kFailed);
}

TEST_CASE("a ratio may span tunables, variants and schedulers") {
  CHECK(OutcomeOf("switches under slice=5 / switches = 2") == "passed");
  CHECK(OutcomeOf("finish of job / finish of job with roomy = 3") == "passed");
  CHECK(OutcomeOf("finish with roomy and long = 2s") == "passed");
  CHECK(OutcomeOf("switches under round_robin / switches under 4bsd > 5") == "passed");
  CHECK(OutcomeOf("switches under 4bsd > 0") == "unchecked");
  CHECK(OutcomeOf("switches < 0", "schedulers = ['4bsd', 'ule']") == "unchecked");
}

TEST_CASE("a known weakness is no failure, but it complains when it has gone") {
  CHECK(OutcomeOf("share of job > 50%", "known.'ule, round_robin' = 'why'") == "known_weakness");
  CHECK(OutcomeOf("share of job < 50%", "known.round_robin = 'why'") == "unexpected_pass");
}

TEST_CASE("a weakness that shows on some seeds has not gone") {
  const Matrix matrix = Ok(MatrixOf(R"(
    task = [{ name = "t", do = ["run 1ms..3ms"] }]
    expect = [{ check = "finish < 2ms", known.round_robin = "half the time" }])",
                                    16));
  int weak = 0;
  for (const Cell& cell : matrix.cells) {
    CHECK_FALSE(IsUnexpected(cell.outcome));
    weak += cell.outcome == Outcome::kKnownWeakness ? 1 : 0;
  }
  CHECK(weak == Near(8, 7));
}

TEST_CASE("a check that could never be applied is refused, with its line") {
  CHECK(ErrorOf(Expect("shar of hog > 1%")) == Has{"test:19: check: unknown metric \"shar\""});
  CHECK(ErrorOf(Expect("share of hgo > 1%")) == Has{"test:19: unknown task \"hgo\"; did you mean"});
  CHECK(ErrorOf(Expect("share of hog.2 > 1%")) == Has{"unknown task"});
  CHECK(ErrorOf(Expect("share with romy > 1%")) == Has{"did you mean \"roomy\"?"});
  CHECK(ErrorOf(Expect("share under uel > 1%")) == Has{"did you mean \"ule\"?"});
  CHECK(ErrorOf(Expect("share under slise=1 > 1%")) == Has{"test:19: unknown round_robin tunable"});
  CHECK(ErrorOf(Expect("share > 1%", "known.uel = 'why'")) == Has{"did you mean \"ule\"?"});
  CHECK(ErrorOf(Expect("share > 1%", "known.ule = ''")) == Has{"the reason why it fails"});
  CHECK(ErrorOf(Expect("share > 0.5")) == Has{"needs a % sign"});
  CHECK(ErrorOf(Expect("finish > 5")) == Has{"no unit"});
  CHECK(ErrorOf(Expect("finish under ule slice=5")) == Has{"has no bound"});
  CHECK(ErrorOf(Expect("finish / share > 1")) == Has{"the same unit"});
}

TEST_CASE("a published figure is reproduced, right in direction only, or missed") {
  const Workload workload = Ok(ParseWorkload(kWorkload + std::string(R"(
    [[figure]]
    measure = "finish of job"
    scale = 10
    rows = [{ under = "round_robin", published = "34s" },
            { under = "round_robin", with = "roomy", published = "5s" },
            { under = "round_robin slice=1" },
            { under = "ule" }]
    [[figure]]
    measure = "finish of job"
    rows = [{ under = "round_robin", published = "3s", sized = true },
            { under = "round_robin", with = "roomy", published = "> 5s", said = "slower" }])"),
                                             "test"));
  const PublishedCase published =
      Ok(SimulatePublishedCase(workload, {{Ok(FindPlugin("round_robin"))}}, 1, {}));
  std::vector<Verdict> verdicts;
  for (const CaseFigure& figure : published.figures) {
    for (const CaseRow& row : figure.rows) verdicts.push_back(row.verdict);
  }
  CHECK(published.figures[0].rows[0].simulated == 30e9);
  CHECK(verdicts == std::vector{Verdict::kReproduced, Verdict::kDirectionOnly, Verdict::kPrediction,
                                Verdict::kSized, Verdict::kNotReproduced});
}

// The rows start on line 21. The job ends at 3 s, or at 1 s with the variant "roomy".
absl::StatusOr<PublishedCase> CaseOf(const std::string& rows) {
  const std::string figure = "[[figure]]\nmeasure = 'finish of job'\nrows = [\n" + rows + "]";
  PS_ASSIGN_OR_RETURN(const Workload workload, ParseWorkload(kWorkload + figure, "test"));
  return SimulatePublishedCase(workload, {{Ok(FindPlugin("round_robin"))}}, 1, {});
}

TEST_CASE("a fitted row is never called reproduced, and every format says what was fitted") {
  const PublishedCase published =
      Ok(CaseOf("{ under = 'round_robin', published = '3s', fitted = 'The burst was.' }"));
  const std::string text = PublishedCaseText(published, 100);
  CHECK(text == Has{"3.00s  fitted (1)\n\n(1) The burst was."});
  CHECK_FALSE(text == Has{"reproduced"});
  CHECK(PublishedCaseMarkdown(published) == Has{"| fitted (1) |\n\n1. The burst was."});
  CHECK(PublishedCaseCsv(published) == Has{",verdict,why,fitted\n"});
  CHECK(PublishedCaseCsv(published) == Has{",fitted,,The burst was.\n"});
  const std::string json =
      JsonWriter::Document([&](JsonWriter& writer) { WritePublishedCase(writer, published); });
  CHECK(json == Has{R"("verdict": "fitted")"});
  CHECK(json == Has{R"("fitted": "The burst was.")"});
}

TEST_CASE("a fitted row that misses is not reproduced, even in the published order") {
  const PublishedCase published = Ok(CaseOf(R"(
    { under = "round_robin", published = "9s", fitted = "The burst was.", why = "Unknown." },
    { under = "round_robin", with = "roomy", published = "2s", why = "Unknown." })"));
  const std::string text = PublishedCaseText(published, 100);
  CHECK(text == Has{"3.00s  not reproduced (1, 2)\n"});
  CHECK(text == Has{"1.00s  direction only (2)\n\n(1) The burst was.\n(2) Unknown.\n"});
}

TEST_CASE("a fitted row needs a reason and a published value") {
  const auto error = [](const std::string& keys) {
    return ErrorOf(CaseOf("{ under = 'round_robin', " + keys + " }"));
  };
  CHECK(error("published = '3s', fitted = true") == Has{"test:21: fitted"});
  CHECK(error("published = '3s', fitted = ' '") == Has{"says what was fitted"});
  CHECK(error("fitted = 'The burst was.'") == Has{"test:21: this row has no published value"});
  CHECK(error("published = '3s', fitted = 'It was.', sized = true") == Has{"not both"});
}

}  // namespace
}  // namespace plugsched
