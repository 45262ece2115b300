// 4BSD's arithmetic and its rules on one CPU, in the bands of FreeBSD 13.0 unless stated.
#include "schedulers/4bsd/thread.h"
#include "tests/schedulers/freebsd/stories.h"

namespace plugsched::bsd {
namespace {

using freebsd::kBands13;

DriverOptions Release13() { return {.tunables = {"profile=13"}}; }

TEST_CASE("priority is 140, plus nice, plus a step for every eight ticks of usage") {
  const UsageScale scale(1);
  CHECK(scale.UserPriority(kBands13, 0, 0) == 140);
  CHECK(scale.UserPriority(kBands13, 100, 5) == 157);
  CHECK(scale.UserPriority(kBands13, 295, -20) == 156);
  CHECK(scale.UserPriority(kBands13, 295, 0) == 176);
  CHECK(scale.UserPriority(kBands13, 295, 20) == 196);
  CHECK(scale.UserPriority(freebsd::kBands14, 0, 0) == 108);
}

TEST_CASE("usage counts for less with more CPUs") {
  const UsageScale scale(8);
  CHECK(scale.Add(2000, 2000) == 2367);
  CHECK(scale.UserPriority(kBands13, 640, 0) == 150);
}

TEST_CASE("usage decays more slowly under a higher load") {
  CHECK(LoadAverage{0}.Decay(200) == 0);
  CHECK(LoadAverage{2048}.Decay(200) == 133);
  CHECK(LoadAverage{4096}.Decay(295) == 236);
  CHECK(LoadAverage{40960}.Decay(295) == 287);
}

TEST_CASE("a long sleeper makes up the decays that it missed") {
  CHECK(LoadAverage{2048}.CatchUp(200, 2) == 200);
  CHECK(LoadAverage{2048}.CatchUp(200, 3) == 133);
  CHECK(LoadAverage{2048}.CatchUp(200, 6) == 38);
  CHECK(LoadAverage{0}.CatchUp(200, 2) == 0);
}

TEST_CASE("the load average is sampled every five seconds") {
  Driver driver("4bsd");
  driver.Create("a");
  driver.Create("b");
  driver.RunUntil(6s);
  CHECK(driver.core().DumpPlugin() == Has("load average 328/"));
  driver.RunUntil(11s);
  CHECK(driver.core().DumpPlugin() == Has("load average 629/"));
  driver.RunUntil(16s);
  CHECK(driver.core().DumpPlugin() == Has("load average 906/"));
}

TEST_CASE("a hog's %CPU climbs by a twentieth of the gap each second, and stops at 99") {
  Driver driver("4bsd");
  const TaskId hog = driver.Create("hog");
  driver.RunFor(1ms);
  for (const int expected : {100, 195, 285}) {
    driver.RunFor(1s);
    CHECK(driver.StateOf<Thread>(hog).percent_cpu.value == expected);
  }
  driver.RunFor(200s);
  CHECK(driver.core().UsageEstimateOf(hog) == 2028 * 1'000'000 / 2048);
}

TEST_CASE("two hogs change places as their usage grows, until the sweep wipes it") {
  Driver driver("4bsd", Release13());
  driver.Create("A");
  driver.Create("B", {.nice = 4});
  driver.RunUntil(1001ms);
  CHECK(Handovers(driver, 100) == std::vector<std::string>{"0 A 140", "37 B 144", "38 A 144",
                                                           "50 B 144", "62 A 146", "74 B 145",
                                                           "86 A 147", "98 B 147", "110 A 149",
                                                           "122 B 148", "127 A 140"});
  CHECK(driver.Reasons().back() == Has("B: gives way to A at priority 140"));
}

TEST_CASE("a sleeper at nice 20 takes the CPU from any hog, and keeps it for a slice") {
  Driver driver("4bsd", Release13());
  const TaskId sleeper = driver.Create("sleeper", {.nice = 20});
  driver.Sleep(sleeper, 1ms);
  driver.Create("hog", {.nice = -20});
  CHECK(driver.core().PriorityOf(sleeper) == 8);
  driver.RunUntil(AfterTick(11));
  CHECK(driver.Running() == "sleeper");
  CHECK(driver.core().PriorityOf(sleeper) == 61);
  driver.RunUntil(AfterTick(12));
  CHECK(driver.Running() == "hog");
}

TEST_CASE("a disk wait ranks above a timer") {
  Driver driver("4bsd", Release13());
  const TaskId napper = driver.Create("napper");
  const TaskId reader = driver.Create("reader");
  driver.Sleep(napper, 1ms);
  driver.Sleep(reader, 1ms, PS_SLEEP_DISK);
  driver.RunFor(2ms);
  CHECK(driver.Running() == "reader");
}

TEST_CASE("a waiter on a user lock keeps its priority, and displaces only a worse thread") {
  for (const int hog_nice : {9, 11}) {
    Driver driver("4bsd", Release13());
    const TaskId waiter = driver.Create("waiter", {.nice = 10});
    driver.Block(waiter, PS_SLEEP_LOCK);
    CHECK(driver.StateOf<Thread>(waiter).priority == 150);
    const TaskId hog = driver.Create("hog", {.nice = hog_nice});
    driver.RunFor(1ms);
    driver.Wake(waiter, {hog});
    CHECK(driver.Running() == (hog_nice > 10 ? "waiter" : "hog"));
  }
}

TEST_CASE("the sweep refreshes the priority of a waiter on a user lock") {
  Driver driver("4bsd", Release13());
  const TaskId waiter = driver.Create("waiter");
  driver.RunUntil(AfterTick(80));
  driver.Block(waiter, PS_SLEEP_LOCK);
  CHECK(driver.StateOf<Thread>(waiter).priority == 140 + 80 / 8);
  driver.RunUntil(1001ms);
  CHECK(driver.StateOf<Thread>(waiter).priority == 140);
}

TEST_CASE("the sweep visits the newest process first, and its threads oldest first") {
  Driver driver("4bsd", {.tunables = {"profile=13", "slice=1000"}});
  // The sweep wipes the usage that all of these start with, and so moves each to another list.
  const TaskId first = driver.Create("first");
  driver.RunUntil(AfterTick(126));
  driver.Fork(first, "second", {.kind = PS_KIND_THREAD});
  driver.Fork(first, "process");
  driver.Exit(driver.Fork(first, "brief", {.kind = PS_KIND_THREAD}));
  driver.Fork(first, "third", {.kind = PS_KIND_THREAD});
  driver.RunUntil(1001ms);
  CHECK(driver.Running() == "process");
  CHECK(driver.core().DumpPlugin() == Has("first(140) second(140) third(140)"));
}

TEST_CASE("a displaced hog loses its place, unless preemption is full") {
  for (const bool full : {false, true}) {
    Driver driver("4bsd", {.tunables = {sdk::Text("full_preemption=", full)}});
    const TaskId sleeper = driver.Create("sleeper");
    driver.Sleep(sleeper, 1ms);
    driver.Create("first");
    driver.Create("second");
    driver.RunFor(2ms);
    driver.Block(sleeper);
    CHECK(driver.Running() == (full ? "first" : "second"));
  }
}

TEST_CASE("a child inherits usage and one tick of slice, and hands its usage back") {
  Driver driver("4bsd", Release13());
  const TaskId parent = driver.Create("parent");
  driver.RunUntil(AfterTick(100));
  const TaskId child = driver.Fork(parent, "child");
  CHECK(driver.Running() == "parent");
  CHECK(driver.StateOf<Thread>(child).usage == 100);
  CHECK(driver.StateOf<Thread>(child).priority == 152);
  CHECK(driver.StateOf<Thread>(child).slice_left == 1);

  driver.StateOf<Thread>(parent).usage = 200;
  driver.StateOf<Thread>(child).usage = 150;
  driver.Exit(child, parent);
  CHECK(driver.StateOf<Thread>(parent).usage == 295);
  CHECK(driver.StateOf<Thread>(parent).priority == 152);
}

TEST_CASE("a parent makes up its missed decays before it gets its child's usage") {
  Driver driver("4bsd");
  const TaskId parent = driver.Create("parent");
  const TaskId child = driver.Fork(parent, "child");
  driver.Block(parent, PS_SLEEP_CHILD);
  // The load average is still 0, so making up the decays wipes whatever usage the parent has.
  driver.RunUntil(AfterTick(4 * 127 + 100));
  driver.ExitAndWake(child, parent);
  CHECK(driver.StateOf<Thread>(parent).usage == 100);
}

TEST_CASE("a yield gives way to an equal thread but not to a worse one") {
  Driver driver("4bsd");
  const TaskId polite = driver.Create("polite");
  driver.Create("worse", {.nice = 4});
  driver.Settle();
  driver.core().Yield(polite);
  CHECK(driver.Running() == "polite");
  driver.Create("equal", {.nice = 3});
  driver.core().Yield(polite);
  CHECK(driver.Running() == "equal");
}

TEST_CASE("a waiter that is reniced above the running thread takes over") {
  Driver driver("4bsd");
  driver.Create("runner");
  const TaskId waiter = driver.Create("waiter", {.nice = 10});
  driver.Settle();
  driver.core().Renice(waiter, -10);
  CHECK(driver.Running() == "waiter");
}

TEST_CASE("nice -20 starves nice 20") { CHECK(ShareOfFirstHog("4bsd", -20, 20) == 100); }

TEST_CASE("the form of 2003 switches every 100 ms") {
  Driver driver("4bsd", {.tunables = {"form_2003=on"}});
  const TaskId first = driver.Create("first");
  driver.Create("second");
  CHECK(driver.core().PriorityOf(first) == 180 - 84);
  driver.RunUntil(150ms);
  CHECK(driver.Switches().back().time == 100ms);
}

}  // namespace
}  // namespace plugsched::bsd
