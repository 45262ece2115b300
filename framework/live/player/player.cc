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
#include "framework/model/what_if_scope.h"

namespace plugsched {
namespace {

Duration OwnCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// Starts a thread for each task, and executes the task's steps in that thread.
class Player {
 public:
  Player(const Workload& workload, const PlayerState& state)
      : workload_(workload),
        state_(state),
        requests_(NewRequestFlow()),
        objects_(workload, state, requests_.get()),
        forks_(workload.tasks.size()) {
    constexpr size_t kStackBytes = size_t{256} << 10;
    pthread_attr_init(&detached_);
    pthread_attr_setdetachstate(&detached_, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&detached_, kStackBytes);
  }

  // Does what happens outside the tasks, each thing at its time: it starts the tasks that are not
  // forked, ends the warm-up, and delivers the requests that arrive.
  void RunMainThread() {
    const TaskSpec no_program;
    PlayerThread self(no_program, 0, Random(0));
    std::multimap<Time, std::function<void()>> agenda;
    for (int index = 0; index < std::ssize(workload_.tasks); ++index) {
      const TaskSpec& spec = workload_.tasks[index];
      for (int ordinal = 0; ordinal < spec.count; ++ordinal) {
        if (IsRemoved(workload_, spec, ordinal)) continue;
        PlayerThread& thread =
            AddTask(index, ordinal, StreamsOf(spec, workload_.seed).Branch(ordinal), nullptr);
        agenda.emplace(Draw(spec.start, workload_, thread.random), [&] { StartThread(thread); });
      }
    }
    if (workload_.warmup > Time(0))
      agenda.emplace(workload_.warmup, [&] { state_.Send({PlayerMessage::Kind::kWarmedUp}); });
    std::vector<ArrivalStream> streams = ArrivalStream::AllOf(workload_, workload_.seed);
    const std::function<void(ArrivalStream&)> await = [&](ArrivalStream& stream) {
      agenda.emplace(stream.due(), [&] {
        objects_.Deliver(self, stream);
        stream.Advance();
        await(stream);
      });
    };
    std::ranges::for_each(streams, await);
    while (!agenda.empty()) {
      const auto next = agenda.extract(agenda.begin());
      WaitUntil(self, next.key());
      next.mapped()();
    }
  }

 private:
  Time Now() const { return MonotonicNow() - start_; }

  [[noreturn]] void GiveUp(PlayerMessage::Kind reason) const {
    state_.Send({reason});
    while (true) pause();
  }

  std::unique_ptr<RequestFlow> NewRequestFlow() {
    if (workload_.requests.empty()) return nullptr;
    return std::make_unique<RequestFlow>(
        workload_, [this] { return Now(); }, [this](const RequestEvent& event) { Publish(event); });
  }

  // The lock of SyncObjects is held, so the ring has one writer at a time.
  void Publish(const RequestEvent& event) const {
    RequestEventRing& ring = *state_.request_events;
    if (requests_->IsOverLimit() || ring.written - ring.read == RequestEventRing::kSize)
      GiveUp(PlayerMessage::Kind::kTooManyRequests);
    ring.events[ring.written % RequestEventRing::kSize] = event;
    if (++ring.written % RequestEventRing::kBatch == 0)
      state_.Send({PlayerMessage::Kind::kRequestEvents});
  }

  PlayerThread& AddTask(int spec, int ordinal, Random random, PlayerThread* parent) {
    objects_.CountNewTask(workload_.tasks[spec], parent);
    const std::scoped_lock lock(tasks_lock_);
    const int slot = static_cast<int>(tasks_.size());
    if (slot == kMaxTasks) GiveUp(PlayerMessage::Kind::kTooManyThreads);
    state_[slot].spec = spec;
    state_[slot].ordinal = ordinal;
    PlayerThread& thread = tasks_.emplace_back(workload_.tasks[spec], slot, random);
    thread.parent = parent;
    thread.ordinal = ordinal;
    return thread;
  }

  void StartThread(PlayerThread& thread) {
    using Body = std::function<void()>;
    const auto run = [](void* body) -> void* {
      (*std::unique_ptr<Body>(static_cast<Body*>(body)))();
      return nullptr;
    };
    thread.started = Now();
    // The new thread inherits this name, which tells the supervisor its slot.
    prctl(PR_SET_NAME, std::to_string(thread.slot).c_str());
    pthread_t id{};
    if (++living_threads_ > kMaxLiveThreads ||
        pthread_create(&id, &detached_, run, new Body([&] { RunProgram(thread); })) != 0) {
      GiveUp(PlayerMessage::Kind::kTooManyThreads);
    }
  }

  void RunProgram(PlayerThread& self) {
    TaskSlot& slot = state_[self.slot];
    while (!self.killed) {
      self.step = self.cursor.Next();
      slot.loops = self.cursor.passes();
      if (self.step == nullptr) break;
      Execute(self, *self.step);
    }
    --living_threads_;
    slot.exiting = true;
    objects_.Exit(self);
  }

  void Execute(PlayerThread& self, const Step& step) {
    const auto length = [&] { return Draw(step.span, workload_, self.random); };
    switch (step.action) {
      case Action::kRun: UseCpu(self, length()); break;
      case Action::kSpin:
        for (const Time end = Now() + length(); Now() < end && !self.killed;) {
        }
        break;
      case Action::kSleep: SleepUntil(self, Now() + length(), PS_SLEEP_TIMER); break;
      case Action::kDisk:
      case Action::kNet:
        SleepUntil(self, objects_.SubmitRequest(step.object, length(), Now()),
                   step.action == Action::kDisk ? PS_SLEEP_DISK : PS_SLEEP_SOCKET);
        break;
      case Action::kPeriod: EndPeriod(self, step.object, length()); break;
      case Action::kStartTimer: objects_.RestartTimer(self, step.object, Now()); break;
      case Action::kYield:
      case Action::kExec:
      case Action::kChange: state_.Send({PlayerMessage::Kind::kStep, self.slot, &step}); break;
      case Action::kFork:
        if (step.number > 0) objects_.AwaitChildren(self, step.number);
        if (!self.killed) Fork(self, step.object);
        break;
      case Action::kKill: Kill(self, step.object); break;
      case Action::kJoin: objects_.AwaitChildren(self, step.number + 1); break;
      case Action::kTake:
        step.span.high > Duration(0) ? Poll(self, step) : objects_.Execute(self);
        break;
      default: objects_.Execute(self);
    }
  }

  void Fork(PlayerThread& self, int spec) {
    const Random random = self.random.Branch(self.forks++);
    const int ordinal = workload_.tasks[spec].count + forks_[spec]++;
    if (IsRemoved(workload_, workload_.tasks[spec], ordinal)) return;
    PlayerThread& child = AddTask(spec, ordinal, random, &self);
    objects_.NoteFork(self, child);
    StartThread(child);
  }

  void Poll(PlayerThread& self, const Step& step) {
    Random naps = self.random.Branch("poll");
    while (!self.killed && !objects_.TryTake(self)) {
      SleepUntil(self, Now() + Draw(step.span, workload_, naps), PS_SLEEP_TIMER);
    }
  }

  // The thread's CPU clock is slow to read, but never runs faster than the monotonic clock. So the
  // thread spins on the monotonic clock, and then reads its CPU clock to see how much work is left.
  void UseCpu(const PlayerThread& self, Duration work) const {
    const Duration start = OwnCpuTime();
    for (Duration left = std::min(work, kLongestRun); left > Duration(0) && !self.killed;
         left = work - (OwnCpuTime() - start)) {
      for (const Time end = Now() + std::min(left, kLongestRun); Now() < end && !self.killed;) {
      }
    }
  }

  void EndPeriod(PlayerThread& self, int timer, Duration period) {
    const Time due = objects_.AdvanceTimer(self, timer, period, Now());
    state_[self.slot].periods = self.periods;
    state_[self.slot].missed_periods = self.missed_periods;
    SleepUntil(self, due, PS_SLEEP_TIMER);
  }

  void SleepUntil(PlayerThread& self, Time due, ps_sleep_kind kind) const {
    state_[self.slot].sleep_kind = kind;
    WaitUntil(self, due);
  }

  void WaitUntil(PlayerThread& self, Time due) const {
    const int64_t end_ns = (start_ + due).count();
    const timespec end{end_ns / std::nano::den, end_ns % std::nano::den};
    while (Now() < due && !self.killed) sem_clockwait(&self.wakeup, CLOCK_MONOTONIC, &end);
  }

  void Kill(PlayerThread& killer, int spec) {
    std::vector<PlayerThread*> victims;
    {
      const std::scoped_lock lock(tasks_lock_);
      for (PlayerThread& other : tasks_) {
        if (&other != &killer && state_[other.slot].spec == spec && other.started > Time(0))
          victims.push_back(&other);
      }
    }
    for (PlayerThread* victim : victims) objects_.Kill(killer, *victim);
  }

  const Workload& workload_;
  const PlayerState& state_;
  const Time start_ = MonotonicNow();
  std::unique_ptr<RequestFlow> requests_;
  SyncObjects objects_;
  pthread_attr_t detached_{};
  std::atomic<int> living_threads_ = 0;
  std::mutex tasks_lock_;
  std::deque<PlayerThread> tasks_;       // by slot
  std::vector<std::atomic<int>> forks_;  // by spec
};

}  // namespace

void Play(const Workload& workload, const PlayerState& state) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  Player player(workload, state);
  player.RunMainThread();
  while (true) pause();
}

}  // namespace plugsched
