#include "framework/live/player.h"

#include <pthread.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <functional>
#include <map>

#include "framework/live/live_driver.h"
#include "framework/live/stage.h"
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
  Player(const Workload& workload, const Cast& cast)
      : workload_(workload), cast_(cast), stage_(workload, cast) {
    constexpr size_t kStackBytes = size_t{256} << 10;
    pthread_attr_init(&detached_);
    pthread_attr_setdetachstate(&detached_, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&detached_, kStackBytes);
  }

  void Launch() {
    std::multimap<Time, Performer*> entrances;
    for (int index = 0; index < std::ssize(workload_.tasks); ++index) {
      const TaskSpec& spec = workload_.tasks[index];
      for (int ordinal = 0; ordinal < spec.count; ++ordinal) {
        Performer& performer =
            Engage(index, StreamsOf(spec, workload_.seed).Branch(ordinal), nullptr);
        entrances.emplace(Draw(spec.start, performer.random), &performer);
      }
    }
    for (const auto& [time, performer] : entrances) {
      SleepUntil(*performer, time, PS_SLEEP_TIMER);
      Start(*performer);
    }
  }

 private:
  Time Now() const { return MonotonicNow() - start_; }

  [[noreturn]] void GiveUp() const {
    cast_.Send({Cue::Kind::kTooManyThreads});
    while (true) pause();
  }

  Performer& Engage(int spec, Random random, Performer* parent) {
    stage_.Expect(workload_.tasks[spec], parent);
    const std::scoped_lock lock(roster_lock_);
    const int part = static_cast<int>(roster_.size());
    if (part == kMostTasks) GiveUp();
    cast_[part].spec = spec;
    cast_[part].ordinal = ordinals_[spec]++;
    Performer& performer = roster_.emplace_back(workload_.tasks[spec], part, random);
    performer.parent = parent;
    return performer;
  }

  void Start(Performer& performer) {
    using Work = std::function<void()>;
    const auto run = [](void* work) -> void* {
      (*std::unique_ptr<Work>(static_cast<Work*>(work)))();
      return nullptr;
    };
    performer.started = Now();
    prctl(PR_SET_NAME, std::to_string(performer.part).c_str());
    pthread_t thread{};
    if (++threads_ > kMostLiveThreads ||
        pthread_create(&thread, &detached_, run, new Work([&] { Perform(performer); })) != 0) {
      GiveUp();
    }
  }

  void Perform(Performer& self) {
    Part& part = cast_[self.part];
    while (!self.killed) {
      const Step* step = self.cursor.Next();
      part.loops = self.cursor.passes();
      if (step == nullptr) break;
      Take(self, *step);
    }
    --threads_;
    part.leaving = true;
    stage_.Leave(self);
  }

  void Take(Performer& self, const Step& step) {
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
        SleepUntil(self, stage_.Submit(step.object, length(), Now()),
                   step.action == Action::kDisk ? PS_SLEEP_DISK : PS_SLEEP_SOCKET);
        break;
      case Action::kPeriod: EndPeriod(self, step.object, length()); break;
      case Action::kStartTimer: stage_.Restart(self, step.object, Now()); break;
      case Action::kYield:
      case Action::kExec:
      case Action::kChange: cast_.Send({Cue::Kind::kStep, self.part, &step}); break;
      case Action::kFork:
        if (step.number > 0) stage_.AwaitChildren(self, step.number);
        if (!self.killed) Start(Engage(step.object, self.random.Branch(self.forks++), &self));
        break;
      case Action::kKill: Kill(self, step.object); break;
      case Action::kJoin: stage_.AwaitChildren(self, step.number + 1); break;
      default:
        if (step.action != Action::kTake || step.span.high == Duration(0)) {
          stage_.Meet(self, step);
          break;
        }
        for (Random naps = self.random.Branch("poll");
             !self.killed && !stage_.TryTake(step.object);) {
          SleepUntil(self, Now() + Draw(step.span, naps), PS_SLEEP_TIMER);
        }
    }
  }

  // The thread's own clock is slow to read, and cannot run ahead of the other.
  void Work(const Performer& self, Duration work) const {
    const Duration start = OwnCpuTime();
    for (Duration left = std::min(work, kLongestRun); left > Duration(0) && !self.killed;
         left = work - (OwnCpuTime() - start)) {
      for (const Time end = Now() + std::min(left, kLongestRun); Now() < end && !self.killed;) {
      }
    }
  }

  void EndPeriod(Performer& self, int timer, Duration period) {
    const Time due = stage_.Advance(self, timer, period, Now());
    cast_[self.part].periods = self.periods;
    cast_[self.part].missed_periods = self.missed_periods;
    SleepUntil(self, due, PS_SLEEP_TIMER);
  }

  void SleepUntil(Performer& self, Time due, ps_sleep_kind kind) const {
    const int64_t end_ns = (start_ + due).count();
    const timespec end{end_ns / std::nano::den, end_ns % std::nano::den};
    cast_[self.part].sleep_kind = kind;
    while (Now() < due && !self.killed) sem_clockwait(&self.bell, CLOCK_MONOTONIC, &end);
  }

  void Kill(const Performer& killer, int spec) {
    std::vector<Performer*> victims;
    {
      const std::scoped_lock lock(roster_lock_);
      for (Performer& other : roster_) {
        if (&other != &killer && cast_[other.part].spec == spec && other.started > Time(0))
          victims.push_back(&other);
      }
    }
    for (Performer* victim : victims) stage_.Kill(*victim);
  }

  const Workload& workload_;
  const Cast& cast_;
  const Time start_ = MonotonicNow();
  Stage stage_;
  pthread_attr_t detached_{};
  std::atomic<int> threads_ = 0;
  std::mutex roster_lock_;
  std::deque<Performer> roster_;  // by part
  std::map<int, int> ordinals_;   // the next, by spec
};

}  // namespace

void Play(const Workload& workload, const Cast& cast) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  Player player(workload, cast);
  player.Launch();
  while (true) pause();
}

}  // namespace plugsched
