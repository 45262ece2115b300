#include "framework/input/document.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"
#include "framework/report/table.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

TEST_CASE("columns line up by what a terminal shows, and split to fit it") {
  CHECK(Columns({{"\u65e5\u672c", "1"}, {"e\u0301", "22"}}, "<>") ==
        "\u65e5\u672c   1\ne\u0301     22\n");
  // A check mark takes two columns. A Thai consonant takes one, and the marks above it none.
  CHECK(Columns({{"\u2705", "1"}, {"\u0e17\u0e35\u0e48", "2"}, {"abc", "3"}}, "<>") ==
        "\u2705   1\n\u0e17\u0e35\u0e48    2\nabc  3\n");
  CHECK(ColumnsWithin(8, {{"k", "aaa", "bbb"}}, "<") == "k  aaa\n\nk  bbb\n");
  CHECK(Wrapped("- ", "one two three", 10) == "- one two\n  three\n");
}

TEST_CASE("text stays text in CSV and Markdown") {
  CHECK(Csv({{"=SUM(A1)", "-20", "-x", "a,\"b\"", "@me"}}) ==
        "'=SUM(A1),-20,'-x,\"a,\"\"b\"\"\",'@me\n");
  CHECK(MarkdownText("<b>|spa_ws _x_") == "\\<b\\>\\|spa_ws \\_x\\_");
}

TEST_CASE("a run's JSON has the promised keys, with null for what does not exist") {
  const Node json = Ok(ParseLooseJson(RunJson(Run("round_robin", R"(
    duration = "1s"
    task = [{ name = "\"</script>\n", do = ["run forever"] }])",
                                                  {"slice=25"})),
                                      "json"));
  for (const char* key :
       {"format_version", "host", "scheduler", "tunables", "seed", "hz", "cpus", "elapsed_ns",
        "idle_ns", "overhead_ns", "switches", "migrations", "tasks", "findings", "warnings"}) {
    REQUIRE_MESSAGE(json.Find(key) != nullptr, key);
  }
  CHECK(json.Find("tunables")->Find("slice")->text == "25");
  const Node& task = json.Find("tasks")->children.at(0);
  for (const char* key : {"name", "nice", "priority", "start_ns", "end_ns", "run_ns", "wait_ns",
                          "sleep_ns", "dispatches", "migrations", "loops", "wake_latency_ns"}) {
    REQUIRE_MESSAGE(task.Find(key) != nullptr, key);
  }
  CHECK(task.Find("name")->text == "\"</script>\n");
  CHECK(task.Find("run_ns")->text == "1000000000");
  CHECK(task.Find("end_ns")->Is(Node::Type::kNothing));
  CHECK(task.Find("wake_latency_ns")->Find("p99")->Is(Node::Type::kNothing));
}

TEST_CASE("the table folds a large group, unless told not to") {
  const RunResult result = Run("round_robin", R"(
    task = [{ name = "many", count = 20, do = ["run 10ms"] }, { name = "\u001b[2J", do = ["run 50ms"] }])");
  const std::string text = RunText(result);
  CHECK(text == Has{"elapsed 250ms   utilisation 100.0%"});
  CHECK(text == Has{"many x20"});
  CHECK(text == Has{"\\x1b[2J"});
  CHECK_FALSE(text == Has{"many.7"});
  CHECK(RunText(result, true) == Has{"many.7"});
  CHECK(RunsCsv({&result, 1}) ==
        Has{"\nround_robin,1,1,250000000,many.1,many,normal,0,20,0,20000000,10000000,"});
}

}  // namespace
}  // namespace plugsched
