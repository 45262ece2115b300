// Real rt-app files, from rt-app itself, LISA and other projects.
#include <filesystem>

#include "framework/input/workload_reader.h"
#include "framework/sim/simulator.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

std::string CauseOfRefusal(const std::string& name) {
  if (name.starts_with("rtapp-merge-")) return "fragment";
  const bool unfilled = name == "lisa-mp3-short.json" || name == "myci-transient-busy-task.json";
  return unfilled ? "template" : "";
}

TEST_CASE("every real rt-app file runs, but for fragments and unfilled templates") {
  if (!std::filesystem::is_directory(CORPUS_DIR "/rt-app")) {
    MESSAGE("SKIPPED: there is no corpus");
    return;
  }
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(CORPUS_DIR "/rt-app")) {
    if (entry.path().extension() != ".json") continue;
    ++files;
    const std::string name = entry.path().filename();
    INFO(name);
    absl::StatusOr<Workload> workload = ReadWorkloadFile(entry.path());
    if (!CauseOfRefusal(name).empty()) {
      CHECK(ErrorOf(workload) == Has{CauseOfRefusal(name)});
      continue;
    }
    Workload shortened = Ok(std::move(workload));
    shortened.duration = 3s;
    for (const Plugin& plugin : BuiltInPlugins()) {
      const RunResult result = Ok(Simulate(shortened, plugin));
      CheckIdentities(result);
      CHECK(result.idle < result.cpus * result.elapsed);
    }
  }
  CHECK(files > 0);
}

}  // namespace
}  // namespace plugsched
