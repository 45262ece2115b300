// Each finding, provoked by hand: the test plays a scheduler that is wrong in just that way.
#include "framework/observe/findings.h"

#include <deque>

#include "framework/input/workload_reader.h"
#include "framework/study/runs.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

class Story {
 public:
  explicit Story(const Machine& machine = {}) : findings_(machine.Layout()) {}

  TaskId Create(const char* name, int nice = 0, ps_policy policy = PS_POLICY_NORMAL,
                uint64_t cpus = 0) {
    const auto id = static_cast<TaskId>(views_.size());
    views_.push_back({.name = name,
                      .policy = policy,
                      .nice = nice,
                      .allowed = {64, &masks_.emplace_back(cpus)},
                      .restricted = cpus != 0 ? 1U : 0U});
    Tell(EventKind::kCreated, id);
    Tell(EventKind::kRunnable, id);
    return id;
  }

  void Tell(EventKind kind, TaskId task, Cpu cpu = 0) {
    findings_.OnEvent({now_, kind, task, TaskId::kNone, cpu, 0, &views_[IndexOf(task)]}, "");
  }

  void Run(TaskId task, Duration length, Cpu cpu = 0) {
    Tell(EventKind::kDispatched, task, cpu);
    now_ += length;
    Tell(EventKind::kPreempted, task, cpu);
  }

  // "kind: message" for each.
  std::string Found() {
    RunResult result{.elapsed = now_};
    findings_.Finish(result);
    std::string text;
    for (const Finding& finding : result.findings) {
      text += finding.kind + " at " + FormatDuration(finding.time) + ": " + finding.message + "\n";
    }
    return text;
  }

 private:
  Findings findings_;
  std::deque<uint64_t> masks_;
  std::deque<ps_task> views_;
  Time now_{};
};

TEST_CASE("starvation names the victim, the wait, and who ran instead") {
  Story story;
  const TaskId victim = story.Create("victim");
  const TaskId bully = story.Create("bully");
  story.Run(victim, 500ms);
  story.Run(bully, 3s);
  story.Run(victim, 500ms);
  CHECK(story.Found() ==
        "starvation at 500ms: victim waited 3.00s for a CPU while CPU 0 ran bully\n");
}

TEST_CASE("a trickle of CPU time is starvation too") {
  Story story;
  const TaskId victim = story.Create("victim");
  const TaskId bully = story.Create("bully");
  for (int turn = 0; turn < 20; ++turn) {
    story.Run(bully, 495ms);
    story.Run(victim, 5ms);
  }
  CHECK(story.Found() == Has{"victim got 100ms of CPU time where an equal share was 5.00s"});
}

TEST_CASE("a long wait in a fair crowd is no starvation, and nor is that of an idle task") {
  Story story;
  story.Create("patient", 0, PS_POLICY_IDLE);
  std::vector<TaskId> crowd(50);
  for (TaskId& task : crowd) task = story.Create("hog");
  for (int turn = 0; turn < 300; ++turn) story.Run(crowd[turn % 50], 100ms);
  CHECK(story.Found().empty());
}

TEST_CASE("starvation does not hide in a crowd, nor come of sharing one CPU fairly") {
  Story crowd;
  const TaskId tyrant = crowd.Create("tyrant");
  for (int count = 0; count < 200; ++count) crowd.Create("hog");
  crowd.Run(tyrant, 4s);
  CHECK(crowd.Found() == Has{"hog waited 4.00s for a CPU while CPU 0 ran tyrant"});

  Story pinned({.cpus = 8});
  std::vector<TaskId> hogs(8);
  for (TaskId& task : hogs) task = pinned.Create("hog", 0, PS_POLICY_NORMAL, 1);
  for (int turn = 0; turn < 80; ++turn) pinned.Run(hogs[turn % 8], 150ms);
  CHECK(pinned.Found().empty());
}

TEST_CASE("a weaker nice that gets more is a finding, but one that gets the same is not") {
  const auto found = [](Duration weak_slice) {
    Story story;
    const TaskId strong = story.Create("strong", -5);
    const TaskId weak = story.Create("weak", 5);
    for (int turn = 0; turn < 50; ++turn) {
      story.Run(strong, 100ms);
      story.Run(weak, weak_slice);
    }
    return story.Found();
  };
  CHECK(found(100ms).empty());
  CHECK(found(200ms) ==
        Has{"weak at nice 5 got 10.00s of CPU time, but strong at the stronger nice -5 got 5.00s"});
}

TEST_CASE("an idle CPU is a finding only beside a task that may use it") {
  const auto found = [](uint64_t waiter_cpus) {
    Story story({.cpus = 3});
    const TaskId hog = story.Create("hog");
    story.Create("waiter", 0, PS_POLICY_NORMAL, waiter_cpus);
    story.Run(hog, 300ms);
    return story.Found();
  };
  CHECK(found(0b001).empty());
  CHECK(found(0b101) ==
        Has{"CPU 2 was idle while waiter waited; in all, 300ms of CPU time (33.3%"});
  CHECK(found(0) == Has{"CPU 1 was idle while waiter waited"});
}

TEST_CASE("leaving an idle CPU is needless, unless for a faster one") {
  const auto found = [](const Machine& machine) {
    Story story(machine);
    const TaskId rover = story.Create("rover");
    for (int turn = 0; turn < 41; ++turn) story.Run(rover, 1ms, turn % 2);
    return story.Found();
  };
  CHECK(found({.cpus = 2}) ==
        Has{"at 1ms: rover moved to CPU 1 although its own CPU 0 was idle; so did 40"});
  CHECK(found({.cpus = 2, .speeds = {1, 2}}) ==
        Has{"to CPU 0 although its own CPU 1 was idle; so did 20"});
}

TEST_CASE("priority inversion names all three tasks, and inheritance removes it") {
  const auto findings = [](const std::string& mutex) {
    const Workload workload = Ok(ParseWorkload(R"(
      task = [{ name = "low", do = ["lock m", "run 10ms", "unlock m"] },
              { name = "middle", start = "2ms", policy = "fifo 1", do = ["run 100ms"] },
              { name = "high", start = "3ms", policy = "fifo 2", do = ["lock m", "unlock m"] }]
    )" + mutex,
                                               "test"));
    const Contender contender{Ok(FindPlugin("round_robin"))};
    return Ok(RunJob({&workload, &contender})).findings;
  };
  CHECK(findings("mutex.m.inherit = true").empty());
  CHECK(findings("").at(0).message ==
        "high waited 107ms for mutex \"m\", whose holder low was kept off the CPU for 99.0ms by "
        "middle");
}

}  // namespace
}  // namespace plugsched
