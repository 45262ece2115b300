// Runs the supervisor on a script of events, with no real thread.
#include "framework/live/supervisor.h"

#include "framework/live/command_target.h"
#include "tests/core/probe.h"

namespace plugsched {
namespace {

using Kind = ThreadEvent::Kind;

constexpr Tid kParent = 101;
constexpr Tid kChild = 102;

// Reports all of its events at once.
class Script final : public LiveDriver {
 public:
  explicit Script(std::vector<ThreadEvent> events) : events_(std::move(events)) {}

  Time Await(Time /*until*/, std::span<pollfd> /*others*/,
             std::vector<ThreadEvent>& events) override {
    events = std::exchange(events_, {});
    return MonotonicNow();
  }
  void Assign(Cpu /*cpu*/, Tid /*thread*/, Time /*cause*/) override {}
  void Commit() override {}
  Duration CpuTimeOf(Tid /*thread*/) const override { return kNever; }
  Control Measures() const override { return {}; }

 private:
  std::vector<ThreadEvent> events_;
};

// Copies the plugin's log, and ends the run, once the script has been played.
class Witness final : public CommandTarget {
 public:
  Witness() : CommandTarget({}) {}

  absl::Status Prepare(const Core& core) override {
    probe_ = static_cast<const Probe*>(core.plugin().self());
    return absl::OkStatus();
  }
  bool ShouldStop() const override {
    log = probe_->log;
    waker_next = probe_->waker_next;
    return !log.empty();
  }

  mutable std::string log;
  mutable uint32_t waker_next = 0;

 private:
  const Probe* probe_ = nullptr;
};

class NoWatchdog final : public Watchdog {
 public:
  Tid command() const override { return kUnknownTid; }
  void StartCommand() override {}
  int descriptor() const override { return -1; }
  void Heartbeat() override {}
  void Release() override {}
};

// Returns what the plugin is told after a parent has begun to wait for its running child.
std::string LogOf(uint32_t flags, const std::vector<ThreadEvent>& exit, Witness& target) {
  std::vector<ThreadEvent> events{
      {.kind = Kind::kCreated, .thread = kParent, .is_process = true, .properties = {"parent"}},
      {.kind = Kind::kCreated,
       .thread = kChild,
       .other = kParent,
       .is_process = true,
       .properties = {"child"}},
      {.kind = Kind::kBlocked, .thread = kParent}};
  events.insert(events.end(), exit.begin(), exit.end());
  Script script(events);
  NoWatchdog watchdog;
  Supervisor supervisor(target);
  REQUIRE(supervisor.Load(Probed::ProbeWith(flags), {}).ok());
  Ok(supervisor.Run(script, watchdog));
  const std::string before = "parent blocked, pick 0 blocked, ";
  return target.log.substr(target.log.find(before) + before.size());
}

TEST_CASE("an exit that is reported first still wakes the parent first, if the plugin asks") {
  const std::vector<ThreadEvent> exit{{.kind = Kind::kExited, .thread = kChild, .other = kParent},
                                      {.kind = Kind::kWoken, .thread = kParent, .other = kChild}};
  Witness asking;
  CHECK(LogOf(PS_PLUGIN_WAKES_BEFORE_EXIT, exit, asking) ==
        "parent woken, child exited, child leaves to parent, pick 0 exited");
  CHECK(asking.waker_next == PS_WAKER_EXITS);

  Witness plain;
  CHECK(LogOf(0, exit, plain) ==
        "child exited, child leaves to parent, pick 0 exited, parent woken, pick 0 soft");
}

TEST_CASE("a wake-up that is reported before its waker's exit says so") {
  Witness target;
  CHECK(LogOf(PS_PLUGIN_WAKES_BEFORE_EXIT,
              {{.kind = Kind::kWoken, .thread = kParent, .other = kChild, .waker_exits = true},
               {.kind = Kind::kExited, .thread = kChild}},
              target) == "parent woken, child exited, child leaves to parent, pick 0 exited");
  CHECK(target.waker_next == PS_WAKER_EXITS);
}

}  // namespace
}  // namespace plugsched
