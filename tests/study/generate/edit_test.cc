// The edits of a workload, the random generator and the shrinker.
#include "framework/study/generate/edit.h"

#include <map>
#include <set>

#include "framework/input/workload_reader.h"
#include "framework/report/workload_toml.h"
#include "framework/study/generate/random_workload.h"
#include "framework/study/generate/shrink.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

Workload WithTasks(const std::string& tasks, const std::string& settings = "") {
  return Ok(ParseWorkload(settings + "\ntask = [" + tasks + "]", "test"));
}

std::string TomlOf(const std::string& tasks, const std::string& settings = "") {
  return WorkloadToml(WithTasks(tasks, settings));
}

bool HasStep(const Workload& workload, Action action) {
  return std::ranges::any_of(workload.tasks, [&](const TaskSpec& task) {
    return std::ranges::count(task.steps, action, &Step::action) > 0;
  });
}

TEST_CASE("lengths are changed wherever they stand, and nothing else is") {
  Workload workload = WithTasks(R"({ name = 't', start = '0..2s', do = [
      'run 1.5 ms..3ms', 'lock m5s', { repeat = 2, do = ['sleep exp 700us'] }, 'run forever'] })");
  ChangeLengths(workload, [](Duration length) { return 2 * length; });
  CHECK(WorkloadToml(workload) == TomlOf(R"({ name = 't', start = '0..4s', do = [
      'run 3ms..6ms', 'lock m5s', { repeat = 2, do = ['sleep exp 1.4ms'] }, 'run forever'] })"));
}

TEST_CASE("the gap between arrivals is a length, but a distribution stays as it is") {
  const std::string tasks = "{ name = 't', do = ['read q', 'run 90% 1ms, 10% 5ms', 'end web'] }";
  Workload workload = WithTasks(tasks, "arrivals = [{ name = 'web', every = '3ms', into = 'q' }]");
  const Span drawn = workload.tasks[0].steps[1].span;
  ChangeLengths(workload, [](Duration length) { return 2 * length; });
  CHECK(workload.arrivals[0].every == Span::Exactly(6ms));
  CHECK(workload.tasks[0].steps[1].span == drawn);
}

TEST_CASE("shrinking removes a kind of request together with its beginnings and its ends") {
  const Workload workload = WithTasks(
      R"({ name = 'worker', do = ['read q', 'run 1ms', 'end web'] },
         { name = 'game', do = ['begin frame', 'sleep 1ms', 'fork draw'] },
         { name = 'draw', count = 0, do = ['run 1ms', 'end frame'] })",
      "duration = '1s'\narrivals = [{ name = 'web', every = '3ms', into = 'q' }]");
  const auto sleeps = [](const Workload& smaller) { return HasStep(smaller, Action::kSleep); };
  CHECK(WorkloadToml(Shrink(workload, sleeps, 100)) ==
        TomlOf("{ name = 'game', do = ['sleep 1ms'] }", "duration = '1s'"));
}

TEST_CASE("a changed range is never backwards") {
  Workload workload = WithTasks("{ name = 't', do = ['run 1ms..2ms'] }");
  ChangeLengths(workload, [](Duration length) { return length == 1ms ? Duration(5ms) : length; });
  CHECK(WorkloadToml(workload) == Has{"run 2ms..5ms"});
}

TEST_CASE("a loop is one top-level step, and survives an insertion before it") {
  Workload workload = WithTasks(
      "{ name = 't', do = ['run 1ms', { repeat = 3, do = ['run 2ms', 'period 5ms'] }, 'exec'] }");
  TaskSpec& task = workload.tasks.front();
  const std::vector<StepRange> ranges = TopLevelSteps(task);
  REQUIRE(ranges.size() == 3);
  ReplaceSteps(task, {ranges[1].begin, ranges[1].begin}, {{Action::kYield}});
  CHECK(WorkloadToml(workload) == TomlOf(R"({ name = 't', do = [
      'run 1ms', 'yield', { repeat = 3, do = ['run 2ms', 'period 5ms'] }, 'exec'] })"));
}

TEST_CASE("a removed task takes with it the steps that name it, and the tasks that only it forks") {
  Workload workload = WithTasks(R"(
      { name = 'gone', do = ['fork orphan'] },
      { name = 'orphan', count = 0, do = ['run 1ms'] },
      { name = 'boss', do = [{ repeat = 2, do = ['kill gone'] }, 'nice 1 for gone', 'kill last'] },
      { name = 'last', do = ['nice 2 for boss'] })");
  RemoveTask(workload, 0);
  RemoveUnforkedTasks(workload);
  CHECK(
      WorkloadToml(workload) ==
      TomlOf("{ name = 'boss', do = ['kill last'] }, { name = 'last', do = ['nice 2 for boss'] }"));
}

TEST_CASE("a barrier for all of its users follows their number, and any other keeps its size") {
  const Workload original = WithTasks(
      "{ name = 't', count = 4, do = ['barrier all', 'barrier two'] }", "barrier.two.parties = 2");
  Workload edited = original;
  SetCount(edited.tasks.front(), 3);
  ResizeBarriers(original, edited);
  CHECK(edited.barriers[0].parties == 3);
  CHECK(edited.barriers[1].parties == 2);
}

TEST_CASE("an edit that leaves a pipe with one end is refused as a file would be") {
  Workload workload =
      WithTasks("{ name = 'a', do = ['write p'] }, { name = 'b', do = ['read p'] }");
  RemoveTask(workload, 0);
  CHECK(ErrorOf(ReadBack(workload)) == "no step writes to pipe \"p\"");
}

TEST_CASE("random workloads differ, repeat by seed, and declare each kind of mutex") {
  std::set<std::string> texts;
  std::string all;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const std::string text = WorkloadToml(RandomWorkload(seed));
    CHECK(WorkloadToml(RandomWorkload(seed)) == text);
    texts.insert(text);
    all += text;
  }
  CHECK(texts.size() == 60);
  CHECK(all == Has{"[mutex.inherit]\ninherit = true\n"});
  CHECK(all == Has{"[mutex.kernel]\nkernel = true\n"});
}

TEST_CASE("shrinking leaves only what the effect needs") {
  const Workload large = WithTasks(R"(
      { name = 'writer', count = 3, do = ['run 1ms', 'write p', 'fork child'] },
      { name = 'child', count = 0, do = ['run 1ms'] },
      { name = 'culprit', count = 4, nice = 5, cpus = '2-3', repeat = 9, do = [
          'read p', 'lock m', 'run 1ms', 'unlock m', 'yield', { repeat = 2, do = ['sleep 1ms'] }] })",
                                   "hz = 100\nmachine = { cpus = 4, switch_cost = '1us' }");
  const auto yields = [](const Workload& workload) { return HasStep(workload, Action::kYield); };
  CHECK(WorkloadToml(Shrink(large, yields, 600)) == TomlOf("{ name = 'culprit', do = ['yield'] }"));
  CHECK(WorkloadToml(Shrink(large, yields, 0)) == WorkloadToml(large));
}

TEST_CASE("a removed cgroup leaves its tasks and its children to its parent") {
  const auto with = [](const std::string& own, const std::string& child, const std::string& keys) {
    return WithTasks("{ name = 't', cgroup = '" + own + "', do = ['cgroup " + child +
                         "', 'cgroup /a/bc', 'run 1ms'] }",
                     keys + "cgroup.'" + child + "'.weight = 5");
  };
  Workload workload = with("/a/b", "/a/b/c", "cgroup.'/a/b'.idle = true\n");
  RemoveCgroup(workload, "/a/b");
  CHECK(WorkloadToml(workload) == WorkloadToml(with("/a", "/a/c", "")));
}

TEST_CASE("many random workloads have each kind of limit, and many have none") {
  std::map<std::string, int> workloads_with;
  int plain = 0;
  for (uint64_t seed = 0; seed < 120; ++seed) {
    const Workload workload = RandomWorkload(seed);
    const std::string text = WorkloadToml(workload);
    for (const char* words :
         {"\nweight = ", "\nidle = ", "\nmax = ", "\nburst = ", "/g0/g", "\"cgroup /",
          "policy = \"deadline ", "\"policy deadline ", "realtime_limit", "deadline_hrtick"})
      workloads_with[words] += text.find(words) != std::string::npos ? 1 : 0;
    plain += workload.cgroups.empty() && text.find("deadline") == std::string::npos ? 1 : 0;
  }
  for (const auto& entry : workloads_with) CHECK_MESSAGE(entry.second >= 6, entry.first);
  CHECK(plain >= 24);
}

TEST_CASE("shrinking leaves only the cgroups, settings and reservations that the effect needs") {
  const Workload large = WithTasks(R"(
      { name = 'other', cgroup = '/x', do = ['run 1ms', 'cgroup /a for culprit'] },
      { name = 'culprit', cgroup = '/a/b/c', policy = 'deadline 1ms 5ms 10ms', do = ['run 1ms'] })",
                                   R"(realtime_limit = '9ms / 10ms'
      deadline_hrtick = true
      machine.cpus = 2
      cgroup.'/x'.idle = true
      cgroup.'/a'.weight = 7
      cgroup.'/a/b' = { weight = 9, max = '5ms / 10ms', burst = '1ms', cpus = '1' })");
  const auto shows = [](const Workload& workload) {
    const std::string text = WorkloadToml(workload);
    return text == Has{"max = "} && text == Has{"policy = \"deadline"};
  };
  CHECK(WorkloadToml(Shrink(large, shows, 600)) ==
        TomlOf("{ name = 'culprit', cgroup = '/b', policy = 'deadline 1ms 10ms 10ms', do = ['run "
               "1ms'] }",
               "cgroup.'/b'.max = '5ms / 10ms'"));
}

}  // namespace
}  // namespace plugsched
