// CFS's own rules for cgroups. The figures are worked from the rules of Linux 6.1.
#include "schedulers/cfs/cfs.h"
#include "tests/support/driver.h"

namespace plugsched {
namespace {

// Hog H, and then hogs A and B in the cgroup /g.
struct Trio : Driver {
  explicit Trio(const CgroupSpec& cgroup = {.path = "/g"})
      : Driver("cfs", {.cgroups = {cgroup}}),
        h(Create("H")),
        a(Create("A", {.cgroup = "/g"})),
        b(Create("B", {.cgroup = "/g"})) {}

  cfs::Queue& root() { return Instance<cfs::Cfs>().queue(0); }
  cfs::Queue& inner() { return static_cast<cfs::Queue&>(*State(a).queue); }
  cfs::Task& State(TaskId task) { return StateOf<cfs::Task>(task); }
  cfs::Entity& g() { return *fair::Above(State(a)); }
  void RunUntilTurnOf(const std::string& name) {
    while (Running() != name) RunFor(1ms);
  }

  TaskId h;
  TaskId a;
  TaskId b;
};

TEST_CASE("each level of the tree divides the period by weight") {
  Trio story({.path = "/g", .weight = 200});
  CHECK(story.root().SliceNs(story.State(story.h)) == 1'999'999);
  CHECK(story.root().SliceNs(story.g()) == 3'999'999);
  CHECK(story.inner().SliceNs(story.State(story.a)) == 1'999'998);
  story.RunFor(3s);
  CHECK(story.CpuTime(story.h) == 996ms);
  CHECK(story.CpuTime(story.a) == 1001ms);
  CHECK(story.CpuTime(story.b) == 1003ms);
}

TEST_CASE("the period stretches with the tasks of the whole CPU") {
  Trio story;
  for (int more = 0; more < 13; ++more) story.Create("more", {.cgroup = "/g"});
  // Sixteen tasks have a period of 12 ms, and H has half of the root queue's weight.
  CHECK(story.root().SliceNs(story.State(story.h)) == 5'999'997);
}

TEST_CASE("a task that blocks or exits makes its cgroup the next buddy, unless that is idle") {
  for (const bool idle : {false, true}) {
    for (const bool exits : {false, true}) {
      Trio story({.path = "/g", .idle = idle});
      story.Settle();
      exits ? story.Exit(story.b) : story.Block(story.b);
      CHECK(story.root().buddies().next == (idle ? nullptr : &story.g()));
    }
  }
}

TEST_CASE("a task that moves away sets no mark") {
  Trio story;
  story.core().MoveToCgroup(story.b, "/other");
  CHECK(story.root().buddies().next == nullptr);
}

TEST_CASE("a yield marks the whole path, and the marks go together") {
  Trio story;
  story.RunUntilTurnOf("A");
  story.inner().Yield();
  CHECK(story.inner().buddies().skip == &story.State(story.a));
  CHECK(story.root().buddies().skip == &story.g());
  story.Block(story.a);
  CHECK(story.root().buddies().skip == nullptr);
}

TEST_CASE("a woken task preempts through its cgroup, if the cgroup has slept") {
  Trio story;
  story.Block(story.a);
  story.Block(story.b);
  story.RunFor(50ms);
  story.Wake(story.a);
  CHECK(story.State(story.h).vruntime - story.g().vruntime == 3'000'000);
  CHECK(story.root().buddies().next == &story.g());
  CHECK(story.Running() == "A");
}

TEST_CASE("a sleeper's credit does not help it while its cgroup is busy") {
  Trio story;
  story.Block(story.a);
  story.RunFor(50ms);
  story.RunUntilTurnOf("B");
  story.RunUntilTurnOf("H");
  story.Wake(story.a);
  CHECK(story.Running() == "H");
  CHECK(story.Reasons().back() == Has("A: its cgroup /g waits behind H"));
}

TEST_CASE("the dump shows a cgroup's tasks beneath it") {
  Trio story;
  story.RunUntilTurnOf("A");
  const std::string dump = story.core().DumpPlugin();
  CHECK(dump == Has("\n  cgroup /g (running): weight 1024, "));
  CHECK(dump == Has("\n    A (running): weight 1024, "));
  CHECK(dump == Has("\n    B: weight 1024, "));
  CHECK(dump == Has("\n  H: weight 1024, "));
}

}  // namespace
}  // namespace plugsched
