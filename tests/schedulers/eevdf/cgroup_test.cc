// EEVDF's own rules for cgroups. The figures are worked from the rules of Linux 6.12.
#include "schedulers/eevdf/eevdf.h"
#include "tests/support/driver.h"

namespace plugsched {
namespace {

struct Story : Driver {
  explicit Story(const DriverOptions& options = {}) : Driver("eevdf", options) {}

  eevdf::Queue& root() { return Instance<eevdf::Eevdf>().queue(0); }
  eevdf::Entity& CgroupAbove(TaskId task) { return *fair::Above(StateOf<eevdf::Task>(task)); }

  // Who runs, and then the "vruntime/deadline" of a task's cgroup.
  std::string At(Time time, TaskId task) {
    RunUntil(time);
    const std::string running = Running() + ": ";
    const eevdf::Entity& entity = CgroupAbove(task);
    if (!entity.member()) return sdk::Text(running, "left with ", entity.lag);
    return sdk::Text(running, entity.delayed ? "delayed " : "", entity.vruntime.ns(), "/",
                     entity.deadline.ns());
  }
};

TEST_CASE("a new weight rescales a member's lag and its distance to the deadline") {
  Story story;
  eevdf::Entity& cgroup = story.CgroupAbove(story.Create("A", {.cgroup = "/g"}));
  const TaskId hog = story.Create("H");
  // The cgroup rejoins in debt, which puts it 300 000 ns above the mean.
  eevdf::Task& other = story.StateOf<eevdf::Task>(hog);
  story.root().Evict(cgroup);
  cgroup.lag = -300'000;
  story.root().Wake(cgroup, story.root());
  const fair::VirtualTime mean = story.root().mean();
  REQUIRE(cgroup.vruntime - mean == 300'000);
  REQUIRE(cgroup.deadline - mean == 1'000'000);
  REQUIRE(other.vruntime - mean == -300'000);

  story.root().Reweigh(cgroup, fair::Weight::OfCgroup(699'050));
  CHECK(cgroup.vruntime - mean == 450'000);
  CHECK(cgroup.deadline - mean == 1'500'001);
}

TEST_CASE("a hog takes turns with two in a cgroup of twice its weight") {
  Story story({.cgroups = {{.path = "/g", .weight = 200}}});
  story.Create("H");
  story.Create("A", {.cgroup = "/g"});
  story.Create("B", {.cgroup = "/g"});
  std::string turns;
  for (int tick = 0; tick < 9; ++tick) {
    turns += story.Running();
    story.RunFor(1ms);
  }
  CHECK(turns == "AHBAHBAHB");
}

TEST_CASE("a cgroup that empties in debt is delayed, while its task leaves") {
  Story story({.cgroups = {{.path = "/g", .weight = 50}}});
  const TaskId p = story.Create("P", {.cgroup = "/g"});
  story.Create("H");
  CHECK(story.Running() == "H");
  CHECK(story.At(1ms, p) == Has("P: "));
  story.RunUntil(1600us);

  SUBCASE("it leaves when its turn comes") {
    story.Sleep(p, 1700us);
    CHECK(story.At(1600us, p) == "H: delayed 1199999/1399999");
    CHECK_FALSE(story.StateOf<eevdf::Task>(p).member());
    CHECK(story.At(3ms, p) == "H: left with 0");
    CHECK(story.At(3300us, p) == "H: 2700000/4099999");
    CHECK(story.Reasons().back() == Has("P: its cgroup /g waits behind H"));
    CHECK(story.At(4ms, p) == Has("P: "));
  }
  SUBCASE("a wake-up revives it in its place") {
    story.Sleep(p, 100us);
    CHECK(story.At(1700us, p) == "H: 1199999/1399999");
    CHECK(story.Reasons().back() == Has("P: its cgroup /g is not eligible"));
  }
}

TEST_CASE("a cgroup takes the shortest slice of its members") {
  Story story;
  const TaskId slow = story.Create("slow", {.attributes = {"slice=5ms"}, .cgroup = "/g/inner"});
  const eevdf::Entity& outer = *fair::Above(story.CgroupAbove(slow));
  CHECK(outer.slice_ns == 5'000'000);
  const TaskId plain = story.Create("plain", {.cgroup = "/g"});
  CHECK(outer.slice_ns == 700'000);
  const TaskId quick = story.Create("quick", {.attributes = {"slice=200us"}, .cgroup = "/g/inner"});
  CHECK(outer.slice_ns == 200'000);
  story.Exit(quick);
  story.Exit(plain);
  CHECK(outer.slice_ns == 5'000'000);
}

TEST_CASE("with pick_buddy, a cgroup whose task has blocked goes next") {
  for (const bool pick_buddy : {true, false}) {
    Story story({.tunables = {pick_buddy ? "pick_buddy=on" : "pick_buddy=off"}});
    // A new task has half a slice, so both H and I have earlier deadlines than the cgroup.
    story.Create("H");
    story.Create("I");
    story.Create("A", {.cgroup = "/g"});
    story.Block(story.Create("B", {.cgroup = "/g"}));
    CHECK(story.Running() == (pick_buddy ? "A" : "H"));
  }
}

TEST_CASE("the fair server runs a starved task of a cgroup, and leaves a lone hog alone") {
  Story story({.hz = 250, .realtime_limit = Bandwidth{950ms, 1s}});
  const TaskId hog = story.Create("fifo", {.policy = Policy{PS_POLICY_FIFO, 1}});
  const TaskId starved = story.Create("starved", {.cgroup = "/g"});
  story.RunUntil(1500ms);
  CHECK(story.CpuTime(starved) == 50ms);
  story.Exit(starved);
  story.RunUntil(4s);
  CHECK(story.CpuTime(hog) == 3950ms);
}

}  // namespace
}  // namespace plugsched
