#include "framework/live/daemon/sched_ext/ext_driver.h"

#include <sched.h>

#include <algorithm>
#include <cstring>
#include <list>

#include "absl/container/flat_hash_map.h"
#include "framework/live/daemon/sched_ext/loaded_relay.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/os/affinity.h"

namespace plugsched {
namespace {

// The kernel ejects a scheduler that leaves any thread waiting for kRelayWatchdogMs.
constexpr Duration kLongestWait = std::chrono::milliseconds(kRelayWatchdogMs / 2);
constexpr Duration kRescueStep = std::chrono::microseconds(200);
constexpr Duration kLongestRescue = std::chrono::milliseconds(20);

class ExtDriver final : public SystemDriver {
 public:
  explicit ExtDriver(const std::vector<Cpu>& kernel_cpus)
      : kernel_cpus_(kernel_cpus), posts_(kernel_cpus.size()) {}

  absl::Status Attach() {
    return relay_.Attach(std::ranges::max(kernel_cpus_) + 1,
                         [this](const RelayEvent& event) { Hear(event); });
  }

  Time Await(Time until, std::span<pollfd> others, std::vector<ThreadEvent>& events) override {
    const Time before = MonotonicNow();
    if (!waiting_.empty())
      until =
          std::min(until, std::max(waiting_.front().since + kLongestWait, before + kRescueStep));
    if (std::ranges::any_of(posts_, [](const Post& post) { return post.rescued != kUnknownTid; }))
      until = std::min(until, before + kRescueStep);
    const pollfd ring{relay_.descriptor(), POLLIN};
    PollUntil(events_.empty() ? until : before, others, {&ring, 1});
    relay_.Drain();
    events.clear();
    events.swap(events_);
    return MonotonicNow();
  }

  void Assign(Cpu cpu, Tid thread, Time /*cause*/) override { posts_[cpu].wanted = thread; }

  void Commit() override {
    const Time now = MonotonicNow();
    bool changed = false;
    for (Cpu cpu = 0; cpu < std::ssize(posts_); ++cpu) {
      Post& post = posts_[cpu];
      Rescue(cpu, now);
      const Tid thread = post.rescued != kUnknownTid ? post.rescued : post.wanted;
      if (thread == post.shown) continue;
      Show(std::exchange(post.shown, thread), -1, now);
      Show(thread, +1, now);
      relay_.board().started[kernel_cpus_[cpu]] = 0;
      relay_.board().chosen[kernel_cpus_[cpu]] = std::max(thread, 0);
      relay_.board().to_kick[kernel_cpus_[cpu]] = 1;
      changed = true;
    }
    if (changed) relay_.Kick();
  }

  void StartOver() override {
    events_.clear();
    for (Post& post : posts_) post.wanted = kUnknownTid;
    for (const auto& [id, thread] : threads_) {
      events_.push_back(
          {Kind::kCreated, {}, id, kUnknownTid, thread.is_process, false, thread.properties});
      if (!thread.runnable) events_.push_back({Kind::kBlocked, {}, id});
    }
  }

  absl::Status Health() const override {
    const volatile RelayBoard& board = relay_.board();
    if (board.lost_events != 0)
      return absl::UnavailableError("events came too fast, and some were lost");
    if (board.ejected == 0) return absl::OkStatus();
    return absl::UnavailableError("the kernel ejected the scheduler: " +
                                  Printable(const_cast<const char*>(board.reason)));
  }

  int64_t rescues() const override { return rescues_; }

  // It keeps no books of its own.
  Duration CpuTimeOf(Tid /*thread*/) const override { return kNever; }
  Control Measures() const override { return {kernel_cpus_}; }

 private:
  using Kind = ThreadEvent::Kind;

  struct Waiter {
    Tid id;
    Time since;
  };
  struct Thread {
    ThreadProperties properties;
    bool is_process = false;
    bool runnable = false;
    int shown = 0;  // on how many CPUs it is the chosen one
    std::optional<std::list<Waiter>::iterator> place;
  };
  struct Post {
    Tid wanted = kUnknownTid;
    Tid rescued = kUnknownTid;
    Tid shown = kUnknownTid;
    Time rescued_at{};
  };

  void Hear(const RelayEvent& heard) {
    const Time time(heard.time_ns);
    const Tid id = heard.thread;
    const bool known = threads_.contains(id);
    const bool runnable = heard.kind == kRelayRunnable;
    if (!known && !runnable) return;
    Thread& thread = threads_[id];
    const ThreadProperties properties = PropertiesOf(heard, thread.properties);
    if (!known) {
      thread.is_process = heard.process == id;
      thread.shown = static_cast<int>(std::ranges::count(posts_, id, &Post::shown));
      events_.push_back({Kind::kCreated, time, id, heard.is_new != 0 ? heard.other : kUnknownTid,
                         thread.is_process, false, properties});
    } else if (properties != thread.properties) {
      events_.push_back(
          {.kind = Kind::kChanged, .time = time, .thread = id, .properties = properties});
    }
    if (heard.kind == kRelayGone) {
      events_.push_back({.kind = Kind::kExited, .time = time, .thread = id, .cpu_time = kNever});
    } else if (known && runnable != thread.runnable) {
      events_.push_back({runnable ? Kind::kWoken : Kind::kBlocked, time, id, heard.other, false,
                         heard.kind == kRelayUninterruptible});
    }
    thread.properties = properties;
    thread.runnable = runnable;
    File(id, thread, time);
    if (heard.kind == kRelayGone) threads_.erase(id);
  }

  ThreadProperties PropertiesOf(const RelayEvent& heard, const ThreadProperties& before) const {
    ThreadProperties properties{std::string(heard.name, strnlen(heard.name, sizeof(heard.name))),
                                heard.nice,
                                {},
                                before.allowed};
    if (heard.policy == SCHED_BATCH) properties.policy.kind = PS_POLICY_BATCH;
    if (heard.policy == SCHED_IDLE) properties.policy.kind = PS_POLICY_IDLE;
    const int count = static_cast<int>(kernel_cpus_.size());
    if (heard.kind != kRelayRunnable || (heard.allowed_cpus >= count && !before.allowed))
      return properties;
    const std::vector<Cpu> wished = AllowedCpus(heard.thread);
    CpuSet allowed(count);
    for (Cpu cpu = 0; cpu < count; ++cpu)
      allowed.Assign(cpu, std::ranges::binary_search(wished, kernel_cpus_[cpu]));
    if (!allowed.empty()) properties.allowed = allowed;
    return properties;
  }

  // Those that wait are kept in order of how long.
  void File(Tid id, Thread& thread, Time now) {
    const bool waits = thread.runnable && thread.shown == 0;
    if (waits && !thread.place) thread.place = waiting_.insert(waiting_.end(), {id, now});
    if (!waits && thread.place) {
      waiting_.erase(*thread.place);
      thread.place.reset();
    }
  }

  void Show(Tid id, int change, Time now) {
    const auto found = threads_.find(id);
    if (found == threads_.end()) return;
    found->second.shown += change;
    File(id, found->second, now);
  }

  // A rescue lasts until the thread has been seen to run.
  void Rescue(Cpu cpu, Time now) {
    Post& post = posts_[cpu];
    if (post.rescued != kUnknownTid) {
      const bool ran = relay_.board().started[kernel_cpus_[cpu]] == post.rescued;
      if (now - post.rescued_at < (ran ? kRescueStep : kLongestRescue)) return;
      post.rescued = kUnknownTid;
    }
    for (const Waiter& waiter : waiting_) {
      if (now - waiter.since < kLongestWait) return;
      const std::optional<CpuSet>& allowed = threads_[waiter.id].properties.allowed;
      if (allowed && !allowed->Contains(cpu)) continue;
      post.rescued = waiter.id;
      post.rescued_at = now;
      ++rescues_;
      return;
    }
  }

  std::vector<Cpu> kernel_cpus_;
  std::vector<Post> posts_;
  absl::flat_hash_map<Tid, Thread> threads_;
  std::list<Waiter> waiting_;
  std::vector<ThreadEvent> events_;
  int64_t rescues_ = 0;
  LoadedRelay relay_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<SystemDriver>> AttachSchedExt(const std::vector<Cpu>& kernel_cpus) {
  if (std::ranges::max(kernel_cpus) >= kRelayMostCpus)
    return BadInput("the daemon's limit is ", kRelayMostCpus, " CPUs");
  auto driver = std::make_unique<ExtDriver>(kernel_cpus);
  PS_RETURN_IF_ERROR(driver->Attach());
  return driver;
}

}  // namespace plugsched
