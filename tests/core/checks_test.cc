// Deliberately broken plugins, one for each of the core's checks.
#include <cstddef>
#include <stdexcept>

#include "framework/sim/simulator.h"
#include "tests/core/probe.h"

namespace plugsched {
namespace {

// Hog "a" runs on CPU 0 and hog "b" on CPU 1.
struct Broken : Probed {
  Broken() : Probed({.cpus = 2}), a(Create("a")), b(Create("b")) { RunFor(2500us); }

  std::string FaultAtNextTick() {
    core().Settle();
    core().AdvanceTo(3ms);
    core().Settle();
    CHECK(absl::IsAborted(core().status()));
    return std::string(core().status().message());
  }

  std::string FaultOnPicking(sdk::Task& task) {
    probe().on_pick = [&](Cpu /*cpu*/) { return &task; };
    core().Yield(a);
    return FaultAtNextTick();
  }

  TaskId a;
  TaskId b;
};

TEST_CASE_FIXTURE(Broken,
                  "naming a blocked task stops the run, with who, when, what and the lead-up") {
  const TaskId sleeper = Create("sleeper");
  Block(sleeper);
  const std::string fault = FaultOnPicking(StateOf<sdk::Task>(sleeper));
  CHECK(fault == Has{"the plugin probe broke a rule at 2.5ms"});
  CHECK(fault == Has{"pick for CPU 0 named task \"sleeper\", which is blocked"});
  CHECK(fault == Has{"sleeper blocks"});
  CHECK_FALSE(core().Finish().ok());
}

TEST_CASE_FIXTURE(Broken, "naming a task that runs elsewhere") {
  CHECK(FaultOnPicking(StateOf<sdk::Task>(b)) == Has{"is running on CPU 1"});
}

TEST_CASE_FIXTURE(Broken, "naming a task that has exited") {
  core().Exit(b);
  CHECK(FaultOnPicking(StateOf<sdk::Task>(b)) == Has{"\"b\", which is gone"});
}

TEST_CASE_FIXTURE(Broken, "naming a task that has been released") {
  auto& stale = StateOf<sdk::Task>(b);
  Exit(b);
  Create("successor");
  CHECK(FaultOnPicking(stale) == Has{"\"b\", which is gone"});
}

TEST_CASE_FIXTURE(Broken, "naming a task that is barred") {
  CHECK(FaultOnPicking(StateOf<sdk::Task>(Create("pinned", {.cpus = {1}}))) == Has{"is barred"});
}

TEST_CASE_FIXTURE(Broken, "keeping a task that has just been barred") {
  Pin(a, {1});
  CHECK(FaultOnPicking(StateOf<sdk::Task>(a)) == Has{"is barred"});
}

TEST_CASE_FIXTURE(Broken, "naming a task of the core's own classes") {
  const TaskId idle = Create("idle", {.policy = Policy{PS_POLICY_IDLE}});
  CHECK(FaultOnPicking(StateOf<sdk::Task>(idle)) == Has{"is in a class that the core runs"});
}

TEST_CASE_FIXTURE(Broken, "rescheduling without end") {
  probe().on_pick = [&](Cpu cpu) {
    probe().Reschedule(1 - cpu);
    return probe().CurrentOn(cpu);
  };
  core().Yield(a);
  CHECK(FaultAtNextTick() == Has{"reschedules without end"});
}

TEST_CASE_FIXTURE(Broken, "setting timers for the present without end") {
  probe().on_tick = probe().on_timer = [&] { probe().SetTimer(0, 0); };
  CHECK(FaultAtNextTick() == Has{"timers without end"});
}

TEST_CASE_FIXTURE(Broken, "rescheduling a CPU that does not exist") {
  probe().on_tick = [&] { probe().Reschedule(2); };
  CHECK(FaultAtNextTick() == Has{"tick called reschedule for CPU 2, which does not exist"});
}

TEST_CASE_FIXTURE(Broken, "throwing") {
  probe().on_tick = [] { throw std::runtime_error("lost count"); };
  CHECK(FaultAtNextTick() == Has{"tick failed: lost count"});
}

TEST_CASE_FIXTURE(Broken, "calling a service from a query") {
  probe().meddles = true;
  core().PriorityOf(a);
  CHECK(FaultAtNextTick() == Has{"the query priority called reschedule"});
}

TEST_CASE_FIXTURE(Broken, "calling a service outside a hook") {
  probe().Reschedule(0);
  CHECK(FaultAtNextTick() == Has{"reschedule was called outside a hook"});
}

TEST_CASE_FIXTURE(Broken, "changing the tick rate in mid-run") {
  probe().on_tick = [&] { probe().SetTickRate(100); };
  CHECK(FaultAtNextTick() == Has{"set_tick_rate after the start"});
}

TEST_CASE_FIXTURE(Broken, "declaring a tunable in mid-run") {
  probe().on_tick = [&] { const sdk::Tunable late(probe(), {.name = "late"}); };
  CHECK(FaultAtNextTick() == Has{"which only create may"});
}

std::string FaultOnStarting(void* (*create)(const ps_services*)) {
  ps_plugin table = *sdk::TableOf<Probe>();
  table.create = create;
  table.timer = nullptr;
  return ErrorOf(SettingsOf(Ok(Plugin::FromTable(&table)), {}, {}, 1000));
}

template <auto kMisdeed>
void* CreateAfter(const ps_services* services) {
  kMisdeed(sdk::Services(*services));
  return nullptr;
}

TEST_CASE("faults while an instance is created") {
  using Services = const sdk::Services&;
  CHECK(FaultOnStarting(CreateAfter<[](Services) {}>) == Has{"create returned no instance"});
  CHECK(FaultOnStarting(CreateAfter<[](Services core) { core.SetTimer(0, 1); }>) ==
        Has{"no timer hook"});
  CHECK(FaultOnStarting(CreateAfter<[](Services core) { core.SetTickRate(0); }>) ==
        Has{"tick rate 0"});
  CHECK(FaultOnStarting(CreateAfter<[](Services core) { sdk::Attribute(core, {}); }>) ==
        Has{"unusable name"});
  CHECK(FaultOnStarting(
            CreateAfter<[](Services core) { sdk::Attribute(core, {.name = "x", .min = 1}); }>) ==
        Has{"outside its own range"});
  CHECK(FaultOnStarting(CreateAfter<[](Services core) {
          const sdk::Tunable first(core, {.name = "x"});
          const sdk::Tunable second(core, {.name = "x"});
        }>) == Has{"declared twice"});
}

TEST_CASE("a table is checked before use, and an older, shorter one still loads") {
  ps_plugin table = *sdk::TableOf<Probe>();
  table.size = offsetof(ps_plugin, tick);
  CHECK((Ok(Plugin::FromTable(&table)).table().tick == nullptr));
  table.pick = nullptr;
  CHECK(ErrorOf(Plugin::FromTable(&table)) == Has{"lacks the required hook \"pick\""});
  table.name = "a.b";
  CHECK(ErrorOf(Plugin::FromTable(&table)) == Has{"name made of letters"});
}

TEST_CASE("a file that is no usable plugin is refused with the cause") {
  CHECK(ErrorOf(FindPlugin(BINARY_DIR "/tests/future.so")) ==
        Has{"version 99, but this program has version 1"});
  CHECK(ErrorOf(FindPlugin(BINARY_DIR "/tests/stranger.so")) == Has{"lacks plugsched_entry"});
  CHECK(ErrorOf(FindPlugin(SOURCE_DIR "/LICENSE")) == Has{"not a plugin"});
  CHECK(ErrorOf(FindPlugin("./absent.so")) == Has{"no such plugin file"});
  CHECK(ErrorOf(FindPlugin("mine.so")) == Has{"\"./mine.so\""});
}

}  // namespace
}  // namespace plugsched
