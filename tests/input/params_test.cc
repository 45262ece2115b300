// Parameters, and the errors in requests, distributions and indexes.
#include <array>

#include "framework/input/workload_reader.h"
#include "tests/support/scratch_file.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

constexpr const char* kWithParams = R"(params = { n = 2, burst = "3ms" }
  machine.cpus = "${n}"
  task = [{ name = "t$${n}", count = "${ n }", do = ["run ${burst}"] }]
  variant = [{ name = "long", params.burst = "9ms" }]
  expect = [{ check = "finish <= ${burst}" }])";

TEST_CASE("a parameter fills in strings and numbers, and can be overridden") {
  const Workload plain = Ok(ParseWorkload(kWithParams, "test"));
  CHECK(plain.machine.cpus == 2);
  CHECK(plain.tasks[0].name == "t${n}");
  CHECK(plain.tasks[0].steps[0].span.low == 3ms);
  CHECK(plain.variants[0].tasks[0].steps[0].span.low == 9ms);
  CHECK(plain.claims.expectations[0].bound.high == 3e6);

  const Workload changed =
      Ok(ParseWorkloadWith({{"n", "5"}, {"burst", "1ms"}}, kWithParams, "test"));
  CHECK(changed.tasks[0].count == 5);
  CHECK(changed.variants[0].tasks[0].steps[0].span.low == 1ms);
  CHECK(ErrorOf(ParseWorkloadWith({{"brust", "1ms"}}, kWithParams, "test")) ==
        R"(test: unknown parameter "brust"; did you mean "burst"?)");
  CHECK(ErrorOf(ParseWorkloadWith({{"n", "many"}}, kWithParams, "test")) ==
        Has{"test:2: cpus must be"});
}

TEST_CASE("a file without [params], or without a count for its pipe, is read as it is written") {
  const Workload workload = Ok(ParseWorkload(
      "task = [{ name = '${n}', do = ['write p[i]', 'read p[i]', 'disk samples 1ms'] }]", "test"));
  CHECK(workload.tasks[0].name == "${n}");
  CHECK(workload.pipes.at(0).name == "p[i]");
  CHECK(workload.devices.at(0).name == "samples");
  CHECK(workload.warnings.at(0) == Has{"to make it an array, give [pipe.p] a count"});
}

std::string RefusalOf(const std::string& steps, const std::string& more = "") {
  return ErrorOf(ParseWorkload("task = [{ name = 't', do = [" + steps + "] }]\n" + more, "test"));
}

TEST_CASE("a mistake in a parameter, a length or an index is refused at its line") {
  const std::vector<std::array<std::string, 3>> cases{
      {"'run ${gpa}'", "params.gap = 1", R"(test:1: unknown parameter "gpa")"},
      {"'run ${gap'", "params.gap = 1", "test:1: ${ has no }"},
      {"'yield'", "params.gap = [1, 2]", "test:2: gap must be a single value"},
      {"'run 90% 1ms, 9% 2ms'", "", "add up to 99%, not 100%"},
      {"'run 90% 1ms, 2ms'", "", R"(cannot read the option "2ms")"},
      {"'run lognormal 1ms 0.5'", "", R"(write "lognormal median 1ms sigma 0.8")"},
      {"'run lognormal median 2ms p99 1ms'", "", "p99 must be from 1"},
      {"'run pareto mean 1ms shape 1'", "", "has a mean only if its shape is above 1"},
      {"'run paretto min 1ms shape 2'", "", R"(did you mean "pareto"?)"},
      {"'run samples /dev/zero'", "", "samples must be in an ordinary file"},
      {"'write p', 'read p[0]'", "pipe.p.count = 2", R"(test:1: "p" is an array)"},
      {"'write p[2]', 'read p[0]'", "pipe.p.count = 2", "is past the end"},
      {"'write p[i/0]', 'read p[0]'", "pipe.p.count = 2", R"(cannot read the index "i/0")"},
      {"'lock m[random]'", "mutex.m.count = 2", "cannot be chosen at random"},
      {"'barrier b[i]'", "barrier.b.count = 2", "test:2: an array of barriers needs the size"},
      {"'begin web', 'end wbe'", "", R"(begins request "wbe"; did you mean "web"?)"},
      {"'begin web'", "", R"(no step ends request "web")"},
      {"'read q', 'end web'", "arrivals = [{ name = 'web', into = 'q' }]",
       "test:2: arrivals need three keys"},
      {"'read q', 'end web'", "arrivals = [{ name = 'web', into = 'q', every = '0s' }]",
       "must be above 0"},
      {"'read q', 'end web'",
       "arrivals = [{ name = 'web', into = 'q', every = '1s' }]\npipe.q.capacity = 5",
       "test:3: requests arrive in this pipe, so it has no limit"},
      {"'begin web', 'signal c'] }, { name = 'u', do = ['wait c', 'end web'", "",
       "cannot get from here to a task that ends it"},
      {"'begin web', 'end web'", "headline = 'latency_p99 of web'", "is a kind of request"},
      {"'yield'", "headline = 'response_p101'", R"(unknown metric "response_p101")"}};
  for (const auto& [steps, more, error] : cases) CHECK(RefusalOf(steps, more) == Has{error});
}

TEST_CASE("an error in a file of samples gives the line, but not the text") {
  const ScratchFile file("1ms\n2\n#secret");
  const std::string step = "'run samples " + file.path();
  CHECK(RefusalOf(step + "'") == Has{file.path() + ":2: each line must hold one length"});
  const std::string error = RefusalOf(step + " in ms'");
  CHECK(error == Has{file.path() + ":3: "});
  CHECK_FALSE(error == Has{"secret"});
}

}  // namespace
}  // namespace plugsched
