#include "framework/live/player/player.h"

#include <pthread.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <functional>
#include <latch>
#include <map>

#include "framework/live/live_driver.h"
#include "framework/live/player/sync_objects.h"
#include "framework/model/draw.h"
#include "framework/model/what_if_scope.h"

namespace plugsched {
namespace {

// Starts a thread for each task, and executes the task's steps in that thread.
class Player {
 public:
  Player(const Workload& workload, const PlayerState& state, const NativeThreads* native)
      : workload_(workload),
        state_(state),
        native_(native),
        requests_(NewRequestFlow()),
        objects_(workload, state, requests_.get()),
        forks_(workload.tasks.size()) {
    constexpr size_t kStackBytes = size_t{256} << 10;
    pthread_attr_init(&small_stack_);
    pthread_attr_setstacksize(&small_stack_, kStackBytes);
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
        thread.started = Draw(spec.start, workload_, thread.random);
        if (native_ == nullptr) agenda.emplace(thread.started, [&] { StartNow(thread); });
      }
    }
    if (native_ != nullptr) {
      StartInAdvance();
      agenda.emplace(workload_.duration.value_or(kLongestRun),
                     [&] { GiveUp(PlayerMessage::Kind::kEnd); });
    }
    if (workload_.warmup > Time(0) && native_ == nullptr)
      agenda.emplace(workload_.warmup, [&] { state_.Send({PlayerMessage::Kind::kWarmedUp}); });
    std::vector<ArrivalStream> streams = ArrivalStream::AllOf(workload_, workload_.seed);
    const std::function<void(ArrivalStream&)> await = [&](ArrivalStream& stream) {
      agenda.emplace(stream.due(), [&] {
        if (native_ != nullptr) native_->NoteArrival(Now() - stream.due());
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
    state_.End(reason);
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
    PlayerThread& thread = tasks_.emplace_back(workload_.tasks[spec], slot, random,
                                               native_ != nullptr ? &native_->log() : nullptr);
    thread.parent = parent;
    thread.ordinal = ordinal;
    if (native_ != nullptr) native_->Inherit(thread);
    return thread;
  }

  void StartNow(PlayerThread& thread) {
    thread.exists_from = thread.started = Now();
    if (native_ != nullptr) native_->NoteCreation(thread, start_ + thread.started);
    StartThread(thread, [] {});
  }

  // In a native run the main thread would have to compete with the tasks in order to start one. So
  // it makes their threads beforehand, and each thread sleeps until its task starts.
  void StartInAdvance() {
    std::latch& ready = ready_.emplace(std::ssize(tasks_));
    for (PlayerThread& thread : tasks_) {
      StartThread(thread, [&] {
        ready.count_down();
        has_start_.wait();
        WaitUntil(thread, thread.started);
      });
    }
    ready.wait();
    start_ = native_->Start(std::ssize(tasks_));
    for (PlayerThread& thread : tasks_) {
      thread.exists_from = thread.started;
      native_->NoteCreation(thread, start_ + thread.started);
    }
    has_start_.count_down();
  }

  void StartThread(PlayerThread& thread, const std::function<void()>& await_start) {
    using Body = std::function<void()>;
    const auto run = [](void* body) -> void* {
      (*std::unique_ptr<Body>(static_cast<Body*>(body)))();
      return nullptr;
    };
    const auto body = [this, &thread, await_start] {
      if (native_ != nullptr) native_->SetUp(thread, pthread_self());
      await_start();
      RunProgram(thread);
    };
    // The new thread inherits this name, which tells the supervisor its slot.
    prctl(PR_SET_NAME, std::to_string(thread.slot).c_str());
    pthread_t id{};
    if (++living_threads_ > kMaxLiveThreads ||
        pthread_create(&id, &small_stack_, run, new Body(body)) != 0) {
      GiveUp(PlayerMessage::Kind::kTooManyThreads);
    }
    if (native_ != nullptr) native_->SetUp(thread, id);
    pthread_detach(id);
  }

  void RunProgram(PlayerThread& self) {
    TaskSlot& slot = state_[self.slot];
    self.watch.Begin();
    while (!self.killed) {
      self.watch.Look();
      self.step = self.cursor.Next();
      slot.loops = self.cursor.passes();
      if (self.step == nullptr) break;
      Execute(self, *self.step);
    }
    self.watch.Exit();
    --living_threads_;
    slot.exiting = true;
    objects_.Exit(self);
  }

  void Execute(PlayerThread& self, const Step& step) {
    const auto length = [&] {
      return std::min(Draw(step.span, workload_, self.random), kLongestRun);
    };
    if (step.timeout != kNoObject) {
      WaitWithTimeout(self, workload_.timeouts[step.timeout]);
      return;
    }
    switch (step.action) {
      case Action::kRun: UseCpu(self, length()); break;
      case Action::kSpin:
        for (const Time end = Now() + length(); Now() < end && !self.killed;) self.watch.Look();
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
      case Action::kChange: TellScheduler(self, step); break;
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

  // A thread cannot exec, so under the kernel's own scheduler that step does nothing.
  void TellScheduler(PlayerThread& self, const Step& step) {
    if (native_ == nullptr) {
      state_.Send({PlayerMessage::Kind::kStep, self.slot, &step});
    } else if (step.action == Action::kYield) {
      sched_yield();
    } else if (step.action == Action::kChange && step.second_object == kNoObject) {
      native_->Change(self, step.object);
    } else if (step.action == Action::kChange) {
      for (PlayerThread* thread : LivingThreadsOf(step.second_object))
        native_->Change(*thread, step.object);
    }
  }

  void Fork(PlayerThread& self, int spec) {
    const Random random = self.random.Branch(self.forks++);
    const int ordinal = workload_.tasks[spec].count + forks_[spec]++;
    if (IsRemoved(workload_, workload_.tasks[spec], ordinal)) return;
    PlayerThread& child = AddTask(spec, ordinal, random, &self);
    objects_.NoteFork(self, child);
    StartNow(child);
  }

  void Poll(PlayerThread& self, const Step& step) {
    Random naps = self.random.Branch("poll");
    while (!self.killed && !objects_.TryTake(self)) {
      SleepUntil(self, Now() + Draw(step.span, workload_, naps), PS_SLEEP_TIMER);
    }
  }

  void WaitWithTimeout(PlayerThread& self, const Timeout& timeout) {
    Random random = self.random.Branch("timeout").Branch(Now().count());
    const auto draw = [&](const Span& span) {
      return std::min(Draw(span, workload_, random), kLongestRun);
    };
    while (!objects_.ExecuteUntil(self, MonotonicNow() + draw(timeout.length)) && timeout.retry)
      UseCpu(self, draw(*timeout.retry));
  }

  // The thread's CPU clock is slow to read, but never runs faster than the monotonic clock. So the
  // thread spins on the monotonic clock, and then reads its CPU clock to see how much work is left.
  // In a native run it must not read its CPU clock at all; see thread_log.h.
  void UseCpu(PlayerThread& self, Duration work) const {
    if (native_ != nullptr) {
      const Duration before = self.watch.ran();
      while (self.watch.ran() - before < work && !self.killed) self.watch.Look();
      return;
    }
    const Duration start = OwnCpuTime();
    for (Duration left = work; left > Duration(0) && !self.killed;
         left = work - (OwnCpuTime() - start)) {
      for (const Time end = Now() + left; Now() < end && !self.killed;) {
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
    if (Now() >= due) return;
    self.watch.Block(kind, start_ + due);
    WaitUntil(self, due);
    self.watch.Resume();
  }

  void WaitUntil(PlayerThread& self, Time due) const {
    while (Now() < due && !self.killed) self.AwaitWakeup(start_ + std::min(due, kLongestRun));
  }

  std::vector<PlayerThread*> LivingThreadsOf(int spec) {
    const std::scoped_lock lock(tasks_lock_);
    const Time now = Now();
    std::vector<PlayerThread*> threads;
    for (PlayerThread& thread : tasks_) {
      const TaskSlot& slot = state_[thread.slot];
      if (slot.spec == spec && thread.exists_from.load() <= now && !slot.exiting)
        threads.push_back(&thread);
    }
    return threads;
  }

  void Kill(PlayerThread& killer, int spec) {
    for (PlayerThread* victim : LivingThreadsOf(spec)) {
      if (victim != &killer) objects_.Kill(killer, *victim);
    }
  }

  const Workload& workload_;
  const PlayerState& state_;
  const NativeThreads* native_;
  Time start_ = MonotonicNow();
  std::optional<std::latch> ready_;  // these two are for StartInAdvance
  std::latch has_start_{1};
  std::unique_ptr<RequestFlow> requests_;
  SyncObjects objects_;
  pthread_attr_t small_stack_{};
  std::atomic<int> living_threads_ = 0;
  std::mutex tasks_lock_;
  std::deque<PlayerThread> tasks_;       // by slot
  std::vector<std::atomic<int>> forks_;  // by spec
};

}  // namespace

void Play(const Workload& workload, const PlayerState& state, const NativeThreads* native) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  Player player(workload, state, native);
  player.RunMainThread();
  while (true) pause();
}

}  // namespace plugsched
