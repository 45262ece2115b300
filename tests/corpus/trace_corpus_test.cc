// Real traces, with the kernel's own counters beside them.
#include <filesystem>

#include "absl/strings/str_split.h"
#include "framework/os/text_file.h"
#include "framework/study/recorded_run.h"
#include "tests/trace/story.h"

namespace plugsched {
namespace {

namespace fs = std::filesystem;

const TaskResult& TaskOfRow(const RunResult& result, const std::vector<std::string>& cells) {
  const bool unique = std::ranges::count(result.tasks, cells[2], &TaskResult::name) > 0;
  return TaskNamed(result, unique ? cells[2] : cells[2] + "-" + cells[0]);
}

void CheckAgainstTruth(const RunResult& result, const fs::path& trace) {
  // The worst error of one task when its intervals are simply summed, as the corpus states it.
  const std::map<std::string, double> attainable_ms{
      {"make-j4", 8.5}, {"pipeline", 2.0}, {"sleeper-hogs", 2.5}, {"sleeper-hogs-crowded", 0.2}};
  constexpr double kRoundingMs = 0.1;
  const std::string run = trace.stem().stem();
  if (!attainable_ms.contains(run)) return;
  const std::vector<std::string> rows = absl::StrSplit(
      Ok(ReadTextFile(trace.parent_path() / (run + ".truth.tsv"))), '\n', absl::SkipEmpty());
  CHECK(result.tasks.size() == rows.size() - 1);
  for (size_t i = 1; i < rows.size(); ++i) {
    const std::vector<std::string> cells = absl::StrSplit(rows[i], '\t');
    CHECK(1e3 * Seconds(TaskOfRow(result, cells).run) ==
          Near(std::stod(cells[3]) / 1e6, attainable_ms.at(run) + kRoundingMs));
  }
}

TEST_CASE("every real trace replays under every scheduler, with the true CPU times") {
  if (!fs::is_directory(CORPUS_DIR "/traces")) {
    MESSAGE("SKIPPED: there is no corpus");
    return;
  }
  int files = 0;
  for (const fs::path& path : fs::recursive_directory_iterator(CORPUS_DIR "/traces")) {
    if (path.extension() != ".txt" && path.extension() != ".html") continue;
    ++files;
    INFO(path.string());
    const Workload workload = Ok(ReadWorkloadFile(path));
    for (const Plugin& plugin : BuiltInPlugins())
      CheckAgainstTruth(Replayed(workload, plugin.name()), path);
    if (path.stem().stem() != "sleeper-hogs") continue;
    CHECK(std::ranges::count(workload.tasks.back().steps, Action::kTake, &Step::action) == 0);
    // It slept 295 times, and the first sleep sets the grid.
    CHECK(TaskNamed(Replayed(workload), "sleeper").periods == Near(294, 2));
  }
  CHECK(files > 0);
}

TEST_CASE("a recording has the kernel's own counts of CPU time, waiting and dispatches") {
  if (!fs::is_directory(CORPUS_DIR "/traces")) {
    MESSAGE("SKIPPED: there is no corpus");
    return;
  }
  for (const std::string run : {"pipeline", "sleeper-hogs", "sleeper-hogs-crowded"}) {
    INFO(run);
    const std::string stem = CORPUS_DIR "/traces/" + run;
    const std::vector<std::string> rows =
        absl::StrSplit(Ok(ReadTextFile(stem + ".truth.tsv")), '\n', absl::SkipEmpty());
    const std::string root = rows[1].substr(0, rows[1].find('\t'));
    const RunResult result = Ok(RecordedResult(
        Ok(ReadWorkloadFile(stem + ".ftrace.txt", {.tree = root, .with_dropped_threads = true}))));
    CheckIdentities(result);
    CheckAgainstTruth(result, stem + ".ftrace.txt");
    for (size_t i = 1; i < rows.size(); ++i) {
      const std::vector<std::string> cells = absl::StrSplit(rows[i], '\t');
      const TaskResult& task = TaskOfRow(result, cells);
      // The kernel starts its clock a little later, when the woken task reaches a run queue.
      const double wait_ms = std::stod(cells[4]) / 1e6;
      CHECK(1e3 * Seconds(task.wait) == Near(wait_ms, 5 + wait_ms / 20));
      CHECK(task.dispatches == std::stoll(cells[5]));
    }
  }
}

}  // namespace
}  // namespace plugsched
