// Runs the daemon's loop against a fake system, with its socket in a scratch folder.
// daemon_test.sh tests the real driver, in a guest.
#include "framework/live/daemon/daemon.h"

#include <filesystem>
#include <future>
#include <mutex>
#include <semaphore>

#include "absl/strings/str_cat.h"
#include "framework/model/text.h"
#include "tests/live/daemon/fake_system.h"
#include "tests/support/shell.h"

namespace plugsched {
namespace {

// Stops the daemon when the test asks, as SIGTERM would.
class ManualWatchdog final : public Watchdog {
 public:
  Tid command() const override { return kUnknownTid; }
  void StartCommand() override {}
  int descriptor() const override { return *stop_.reader; }
  void Heartbeat() override {}
  void Release() override {}

  void StopDaemon() const { WriteAll(*stop_.writer, "!"); }

 private:
  Channel stop_ = Channel::Open();
};

// In these tests, a request's word is either a scheduler's name or SCHEDULER.TUNABLE=VALUE.
absl::StatusOr<SchedulerChange> ParseWords(const std::vector<std::string>& words) {
  if (words.empty()) return absl::InvalidArgumentError("nothing to set");
  SchedulerChange change;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) {
      change.selector = word;
    } else {
      change.tunables.push_back({word.substr(0, equals), word.substr(equals + 1)});
    }
  }
  return change;
}

// Gives the scheduler, followed by those of its tunables that have been set.
std::string Summary(const DaemonStatus& status) {
  std::string text = status.scheduler;
  for (const Tunable& tunable : status.tunables) {
    if (tunable.given) absl::StrAppend(&text, " ", tunable.name, "=", tunable.value);
  }
  return text;
}

// A daemon that runs ule with slice=7, in a thread of the test.
struct RunningDaemon : Shell {
  explicit RunningDaemon(uid_t privileged_user = geteuid()) {
    options.socket_path = Trimmed(Output("pwd")) + "/socket";
    options.privileged_user = privileged_user;
    options.parse_set = ParseWords;
    options.format_status = [this](const DaemonStatus& status, bool as_json) {
      const std::scoped_lock lock(mutex);
      last_status = status;
      return Summary(status) + (as_json ? " as JSON" : "");
    };
    options.on_start = [this](const Plugin& /*plugin*/) { started.release(); };
    const SchedulerChoice first{Ok(FindPlugin("ule")), {{"slice", "7"}}};
    outcome = std::async(std::launch::async,
                         [this, first] { return Serve(first, system, watchdog, options); });
    CHECK(started.try_acquire_for(30s));
  }
  ~RunningDaemon() { watchdog.StopDaemon(); }

  absl::StatusOr<std::string> Ask(const std::vector<std::string>& words) const {
    return AskDaemon(words, options.socket_path);
  }
  DaemonStatus Status() {
    Ok(Ask({"status"}));
    const std::scoped_lock lock(mutex);
    return last_status;
  }

  FakeSystem system;
  ManualWatchdog watchdog;
  DaemonOptions options;
  std::counting_semaphore<> started{0};
  std::mutex mutex;
  DaemonStatus last_status;
  std::future<absl::Status> outcome;  // last, because its destructor waits for the daemon
};

TEST_CASE_FIXTURE(RunningDaemon, "status gives the scheduler and each thread, busiest first") {
  CHECK(Ok(Ask({"status", "table"})) == "ule slice=7");
  CHECK(Ok(Ask({"status", "json"})) == "ule slice=7 as JSON");
  CHECK(system.running == FakeSystem::kHog);

  const DaemonStatus status = Status();
  CHECK(status.cpus == 1);
  CHECK(status.rescues == 7);
  REQUIRE(status.threads.size() == 2);
  const ThreadStatistics& hog = status.threads[0];
  CHECK(hog.thread == FakeSystem::kHog);
  CHECK(hog.name == "hog");
  CHECK(hog.run == status.elapsed);
  CHECK(hog.dispatches == 1);
  const ThreadStatistics& sleeper = status.threads[1];
  CHECK(sleeper.thread == FakeSystem::kSleeper);
  CHECK(sleeper.nice == 5);
  CHECK(sleeper.run == 0ms);
  CHECK(sleeper.sleep == status.elapsed);
}

TEST_CASE_FIXTURE(RunningDaemon, "set hands every thread over to a new instance") {
  Ok(Ask({"set", "ule.balance_interval=16"}));
  CHECK(Summary(Status()) == Has{" slice=7"});
  CHECK(Summary(Status()) == Has{" balance_interval=16"});
  Ok(Ask({"set", "ule.slice=9"}));
  CHECK(Summary(Status()) == Has{" slice=9"});

  Ok(Ask({"set", "cfs"}));
  const DaemonStatus status = Status();
  CHECK(Summary(status) == "cfs");
  CHECK(status.threads.size() == 2);
  CHECK(system.running == FakeSystem::kHog);
  CHECK(system.starts == 4);
}

TEST_CASE_FIXTURE(RunningDaemon, "a set that is refused changes nothing") {
  CHECK(ErrorOf(Ask({"set"})) == "nothing to set");
  CHECK(ErrorOf(Ask({"set", "nonesuch"})) == Has{"unknown scheduler"});
  CHECK(ErrorOf(Ask({"set", "ule.slice=-1"})) == Has{"slice"});
  CHECK(ErrorOf(Ask({"set", "cfs", "ule.slice=9"})) == Has{"only the tunables of cfs"});
  CHECK(ErrorOf(Ask({"set", std::string(5000, 'x')})) == "the request is too long");
  CHECK(Summary(Status()) == "ule slice=7");
  CHECK(system.starts == 1);
}

TEST_CASE("an unprivileged user may ask for the status, but may not set anything") {
  RunningDaemon daemon(geteuid() + 1);
  CHECK(ErrorOf(daemon.Ask({"set", "cfs"})) == "only root can change the scheduler");
  CHECK(Summary(daemon.Status()) == "ule slice=7");
}

TEST_CASE_FIXTURE(RunningDaemon, "the daemon removes its socket when it is told to stop") {
  watchdog.StopDaemon();
  CHECK(outcome.get().ToString() == "OK");
  CHECK_FALSE(std::filesystem::exists(options.socket_path));
  CHECK(ErrorOf(Ask({"status"})) == Has{"no plugsched daemon is running"});
}

TEST_CASE_FIXTURE(RunningDaemon, "the daemon ends with the driver's error once it is ejected") {
  system.ejected = true;
  CHECK(outcome.get().ToString() == "UNAVAILABLE: ejected");
}

}  // namespace
}  // namespace plugsched
