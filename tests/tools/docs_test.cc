// The manual's own examples.
#include <filesystem>

#include "absl/strings/str_split.h"
#include "framework/input/workload_reader.h"
#include "framework/model/metric.h"
#include "framework/os/text_file.h"
#include "framework/study/runs.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

TEST_CASE("every TOML example in the manual that has a task runs") {
  int examples = 0;
  for (const auto& page : std::filesystem::directory_iterator(SOURCE_DIR "/docs")) {
    if (page.path().extension() != ".md") continue;
    const std::vector<std::string> parts = absl::StrSplit(Ok(ReadTextFile(page.path())), "```");
    for (const std::string& part : parts) {
      if (!part.starts_with("toml\n") || part.find("[[task]]") == std::string::npos) continue;
      INFO(part);
      const Workload workload = Ok(ParseWorkload(part.substr(4), page.path()));
      const Contender contender{Ok(FindPlugin("ule"))};
      CHECK(Ok(RunJob({&workload, &contender})).switches > 0);
      ++examples;
    }
  }
  CHECK(examples > 0);
}

TEST_CASE("the manual defines every metric") {
  const std::string page = Ok(ReadTextFile(SOURCE_DIR "/docs/results.md"));
  for (const MetricInfo& info : AllMetrics())
    CHECK(page == Has{"`" + std::string(info.name) + "`"});
}

}  // namespace
}  // namespace plugsched
