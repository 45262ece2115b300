#include "framework/study/job_runner.h"

#include "framework/input/workload_reader.h"
#include "framework/report/run_data.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

TEST_CASE("a result is the same from a child process, from a thread and from this thread") {
  const Workload workload = Ok(ReadWorkloadFile(SOURCE_DIR "/tests/stored/v1/workload.toml"));
  const Contender contender{Ok(FindPlugin("ule"))};
  const std::vector<Job> jobs{
      {&workload, &contender, 1}, {&workload, &contender, 2}, {&workload, &contender, 3}};
  const std::vector<RunResult> from_children = Ok(JobRunner{{.processes = 2}}.RunAll(jobs));
  const std::vector<RunResult> from_threads = Ok(RunJobs(jobs, {.threads = 2}));
  for (size_t i = 0; i < jobs.size(); ++i) {
    const std::string expected = RunJson(Ok(RunJob(jobs[i])));
    CHECK(RunJson(from_children[i]) == expected);
    CHECK(RunJson(from_threads[i]) == expected);
  }
}

TEST_CASE("a codec packs each field behind its length, and notices damage") {
  using Pair = std::pair<std::vector<std::string>, std::optional<double>>;
  const Pair pair{{"a:b", ""}, 0.1};
  const std::string packed = "1:23:a:b0:1:13:0.1";
  CHECK(Encode(pair) == packed);
  Pair decoded;
  CHECK(Decode(packed, decoded));
  CHECK(decoded == pair);
  for (size_t length = 0; length < packed.size(); ++length)
    CHECK_FALSE(Decode(packed.substr(0, length), decoded));
  CHECK_FALSE(Decode("18:999999999999999999", decoded));
}

}  // namespace
}  // namespace plugsched
