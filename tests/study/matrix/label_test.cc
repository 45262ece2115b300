// Two settings of one scheduler in a matrix. Each of two hogs waits for one slice at a time.
#include "framework/input/workload_reader.h"
#include "framework/study/matrix/baseline_text.h"
#include "framework/study/matrix/matrix.h"
#include "framework/study/matrix/matrix_data.h"
#include "framework/study/matrix/standing.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

Contender Sliced(const std::string& label, const std::string& slice) {
  return {Ok(FindPlugin("round_robin")), {{"slice", slice}}, label};
}

Matrix HogsUnder(const std::vector<Contender>& contenders, const std::string& checks = "") {
  const std::string text = R"(
      duration = "999ms"
      headline = "longest_wait"
      task = [{ name = "hog", count = 2, do = ["run forever"] }]
      expect = [)" + checks +
                           "]";
  const std::vector<MatrixRow> rows{{"hogs", "", Ok(ParseWorkload(text, "hogs.toml"))}};
  Matrix matrix = Ok(PlanMatrix(rows, contenders, 1));
  ShardRun shard_run{.options = {.in_process = true}};
  REQUIRE(RunMatrix(rows, contenders, shard_run, matrix).ok());
  return matrix;
}

TEST_CASE("a label names its column, and the scheduler is kept") {
  const Matrix matrix = HogsUnder({Sliced("short", "2"), Sliced("long", "50")});
  CHECK(matrix.schedulers == std::vector<std::string>{"short", "long"});
  CHECK(MatrixJson(matrix) == Has{"\"scheduler\": \"round_robin\",\n      \"label\": \"long\""});
  CHECK(MatrixCsv(matrix) == Has{"hogs,,round_robin,1,reading,longest_wait,ns,50000000,,,long,"});
  CHECK(MatrixJunit(matrix) == Has{"name=\"short, seed 1\""});
}

TEST_CASE("a check may name a label or its plugin") {
  const auto outcomes = [](const std::string& check) {
    const Matrix matrix =
        HogsUnder({Sliced("short", "2"), Sliced("long", "50")}, "{" + check + "}");
    return NameOf(matrix.cells[0].outcome) + " " + NameOf(matrix.cells[1].outcome);
  };
  const std::string tight = "check = 'longest_wait <= 5ms', ";
  CHECK(outcomes(tight + "schedulers = ['round_robin']") == "passed failed");
  CHECK(outcomes(tight + "schedulers = ['short']") == "passed unchecked");
  CHECK(outcomes(tight + "known.long = 'why'") == "passed known_weakness");
  CHECK(outcomes(tight + "known.round_robin = 'why'") == "unexpected_pass known_weakness");
  CHECK(outcomes("check = 'longest_wait under long / longest_wait under short = 25'") ==
        "unchecked passed");
  CHECK(outcomes("check = 'longest_wait under round_robin <= 5ms'") == "passed failed");
  CHECK(outcomes("check = 'longest_wait under long / longest_wait under round_robin = 5'") ==
        "unchecked passed");
  CHECK(outcomes("check = 'longest_wait under long long.slice=4 = 4ms'") == "unchecked passed");
}

TEST_CASE("a baseline is matched by label, or else by the plugin") {
  const auto regressions = [](const std::vector<Contender>& before,
                              const std::vector<Contender>& after) {
    Matrix matrix = HogsUnder(after);
    const auto no_runs = [](const std::vector<FurtherRun>& runs) {
      return std::vector<Cell>(runs.size());
    };
    matrix.changes = Ok(ChangesSince(HogsUnder(before).cells, matrix, 0.1, no_runs));
    return CountRegressions(matrix);
  };
  CHECK(regressions({Sliced("old", "2")}, {Sliced("new", "50")}) == 1);
  CHECK(regressions({Sliced("", "2")}, {Sliced("a", "50"), Sliced("b", "20")}) == 2);
  CHECK(regressions({Sliced("a", "2"), Sliced("b", "50")}, {Sliced("b", "50"), Sliced("a", "2")}) ==
        0);
  CHECK(regressions({Sliced("a", "2")}, {Sliced("a", "2"), Sliced("added", "50")}) == 0);
  CHECK_FALSE(CheckComparable(HogsUnder({Sliced("a", "2"), Sliced("b", "50")}).cells,
                              HogsUnder({Sliced("c", "9")}))
                  .ok());
}

TEST_CASE("the best and the worst of a row are marked only beyond the margin") {
  const auto marks = [](const std::vector<std::string>& slices) {
    std::vector<Contender> contenders;
    contenders.reserve(slices.size());
    for (const std::string& slice : slices) contenders.push_back(Sliced("s" + slice, slice));
    const Matrix matrix = HogsUnder(contenders);
    std::vector<Square> row;
    row.reserve(slices.size());
    for (size_t cell = 0; cell < slices.size(); ++cell) row.push_back(matrix.SquareAt(cell));
    std::string text;
    for (const SquareStanding& standing : StandingsInRow(row))
      text += "-bw"[static_cast<size_t>(standing.mark)];
    return text;
  };
  CHECK(marks({"100", "101", "150", "200"}) == "bb-w");
  CHECK(marks({"100", "101"}) == "--");
}

}  // namespace
}  // namespace plugsched
