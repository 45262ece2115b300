#include "framework/live/player/player.h"

#include <pthread.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <functional>
#include <map>

#include "framework/live/live_driver.h"
#include "framework/live/player/sync_objects.h"
#include "framework/model/draw.h"

namespace plugsched {
namespace {

Duration OwnCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

class Player {
 public:
  Player(const Workload& workload, const PlayerState& state)
      : workload_(workload), state_(state), objects_(workload, state) {
    constexpr size_t kStackBytes = size_t{256} << 10;
    pthread_attr_init(&detached_);
    pthread_attr_setdetachstate(&detached_, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&detached_, kStackBytes);
  }

  void Launch() {
    std::multimap<Time, PlayerThread*> entrances;
    for (int index = 0; index < std::ssize(workload_.tasks); ++index) {
      const TaskSpec& spec = workload_.tasks[index];
      for (int ordinal = 0; ordinal < spec.count; ++ordinal) {
        PlayerThread& thread =
            Engage(index, StreamsOf(spec, workload_.seed).Branch(ordinal), nullptr);
        entrances.emplace(Draw(spec.start, thread.random), &thread);
      }
    }
    for (const auto& [time, thread] : entrances) {
      SleepUntil(*thread, time, PS_SLEEP_TIMER);
      Start(*thread);
    }
  }

 private:
  Time Now() const { return MonotonicNow() - start_; }

  [[noreturn]] void GiveUp() const {
    state_.Send({PlayerMessage::Kind::kTooManyThreads});
    while (true) pause();
  }

  PlayerThread& Engage(int spec, Random random, PlayerThread* parent) {
    objects_.Expect(workload_.tasks[spec], parent);
    const std::scoped_lock lock(roster_lock_);
    const int slot = static_cast<int>(roster_.size());
    if (slot == kMaxTasks) GiveUp();
    state_[slot].spec = spec;
    state_[slot].ordinal = ordinals_[spec]++;
    PlayerThread& thread = roster_.emplace_back(workload_.tasks[spec], slot, random);
    thread.parent = parent;
    return thread;
  }

  void Start(PlayerThread& thread) {
    using Work = std::function<void()>;
    const auto run = [](void* work) -> void* {
      (*std::unique_ptr<Work>(static_cast<Work*>(work)))();
      return nullptr;
    };
    thread.started = Now();
    prctl(PR_SET_NAME, std::to_string(thread.slot).c_str());
    pthread_t id{};
    if (++threads_ > kMaxLiveThreads ||
        pthread_create(&id, &detached_, run, new Work([&] { Perform(thread); })) != 0) {
      GiveUp();
    }
  }

  void Perform(PlayerThread& self) {
    TaskSlot& slot = state_[self.slot];
    while (!self.killed) {
      const Step* step = self.cursor.Next();
      slot.loops = self.cursor.passes();
      if (step == nullptr) break;
      Take(self, *step);
    }
    --threads_;
    slot.leaving = true;
    objects_.Leave(self);
  }

  void Take(PlayerThread& self, const Step& step) {
    const auto length = [&] { return Draw(step.span, self.random); };
    switch (step.action) {
      case Action::kRun: Work(self, length()); break;
      case Action::kSpin:
        for (const Time end = Now() + length(); Now() < end && !self.killed;) {
        }
        break;
      case Action::kSleep: SleepUntil(self, Now() + length(), PS_SLEEP_TIMER); break;
      case Action::kDisk:
      case Action::kNet:
        SleepUntil(self, objects_.Submit(step.object, length(), Now()),
                   step.action == Action::kDisk ? PS_SLEEP_DISK : PS_SLEEP_SOCKET);
        break;
      case Action::kPeriod: EndPeriod(self, step.object, length()); break;
      case Action::kStartTimer: objects_.Restart(self, step.object, Now()); break;
      case Action::kYield:
      case Action::kExec:
      case Action::kChange: state_.Send({PlayerMessage::Kind::kStep, self.slot, &step}); break;
      case Action::kFork:
        if (step.number > 0) objects_.AwaitChildren(self, step.number);
        if (!self.killed) Start(Engage(step.object, self.random.Branch(self.forks++), &self));
        break;
      case Action::kKill: Kill(self, step.object); break;
      case Action::kJoin: objects_.AwaitChildren(self, step.number + 1); break;
      default:
        if (step.action != Action::kTake || step.span.high == Duration(0)) {
          objects_.Meet(self, step);
          break;
        }
        for (Random naps = self.random.Branch("poll");
             !self.killed && !objects_.TryTake(step.object);) {
          SleepUntil(self, Now() + Draw(step.span, naps), PS_SLEEP_TIMER);
        }
    }
  }

  // The thread's own clock is slow to read, and cannot run ahead of the other.
  void Work(const PlayerThread& self, Duration work) const {
    const Duration start = OwnCpuTime();
    for (Duration left = std::min(work, kLongestRun); left > Duration(0) && !self.killed;
         left = work - (OwnCpuTime() - start)) {
      for (const Time end = Now() + std::min(left, kLongestRun); Now() < end && !self.killed;) {
      }
    }
  }

  void EndPeriod(PlayerThread& self, int timer, Duration period) {
    const Time due = objects_.Advance(self, timer, period, Now());
    state_[self.slot].periods = self.periods;
    state_[self.slot].missed_periods = self.missed_periods;
    SleepUntil(self, due, PS_SLEEP_TIMER);
  }

  void SleepUntil(PlayerThread& self, Time due, ps_sleep_kind kind) const {
    const int64_t end_ns = (start_ + due).count();
    const timespec end{end_ns / std::nano::den, end_ns % std::nano::den};
    state_[self.slot].sleep_kind = kind;
    while (Now() < due && !self.killed) sem_clockwait(&self.bell, CLOCK_MONOTONIC, &end);
  }

  void Kill(const PlayerThread& killer, int spec) {
    std::vector<PlayerThread*> victims;
    {
      const std::scoped_lock lock(roster_lock_);
      for (PlayerThread& other : roster_) {
        if (&other != &killer && state_[other.slot].spec == spec && other.started > Time(0))
          victims.push_back(&other);
      }
    }
    for (PlayerThread* victim : victims) objects_.Kill(*victim);
  }

  const Workload& workload_;
  const PlayerState& state_;
  const Time start_ = MonotonicNow();
  SyncObjects objects_;
  pthread_attr_t detached_{};
  std::atomic<int> threads_ = 0;
  std::mutex roster_lock_;
  std::deque<PlayerThread> roster_;  // by part
  std::map<int, int> ordinals_;      // the next, by spec
};

}  // namespace

void Play(const Workload& workload, const PlayerState& state) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  Player player(workload, state);
  player.Launch();
  while (true) pause();
}

}  // namespace plugsched
