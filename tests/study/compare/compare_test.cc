#include "framework/study/compare/compare.h"

#include "framework/input/workload_reader.h"
#include "framework/study/compare/comparison_report.h"
#include "tests/support/driver.h"

namespace plugsched {
namespace {

Comparison CompareSlices(const std::string& text, const std::string& one, const std::string& other,
                         int processes = 2) {
  const Plugin plugin = Ok(FindPlugin("round_robin"));
  return Ok(Compare(Ok(ParseWorkload(text, "test")),
                    {{plugin, SettingsOf({one})}, {plugin, SettingsOf({other})}}, 12,
                    {{processes}}));
}

constexpr const char* kRace = R"(
  until = "late"
  task = [{ name = "hog", do = ["run forever"] }, { name = "late", do = ["run 200ms..400ms"] }])";

TEST_CASE("a difference beyond the spread over seeds has a winner") {
  // Behind a slice of 10 s, the other task waits that long.
  const Comparison comparison = CompareSlices(kRace, "slice=10", "slice=10000");
  const ComparedMetric& real = comparison.sections[0].metrics[0];
  CHECK(real.values[1].value_or(Spread()).mean == Near(10.3e9, 0.06e9));
  CHECK(real.values[1].value_or(Spread()).deviation == Near(58e6, 30e6));  // 200 ms / sqrt(12)
  CHECK(real.best == std::vector{true, false});
  CHECK(ComparisonText(comparison) == Has{"finishes first"});
}

TEST_CASE("a difference within the spread is called so") {
  const Comparison comparison = CompareSlices(kRace, "slice=10", "slice=11");
  CHECK(comparison.sections[0].metrics[0].within_spread);
  CHECK(ComparisonText(comparison) == Has{"finishing time are within the spread"});
}

TEST_CASE("the number of processes changes no byte") {
  CHECK(ComparisonJson(CompareSlices(kRace, "slice=3", "slice=7", 1)) ==
        ComparisonJson(CompareSlices(kRace, "slice=3", "slice=7", 5)));
}

}  // namespace
}  // namespace plugsched
