#include "framework/sim/interpreter.h"

#include <utility>

#include "framework/model/draw.h"

namespace plugsched {
namespace {

constexpr int64_t kMaxSteps = 1'000'000;
constexpr int64_t kMoreStepsForEachTask = 8;

// Steps that are slow to simulate count as several, so that a loop that takes no time is refused
// equally quickly whatever its steps are. A step that leaves the CPU is slow on a large machine,
// because the pick or wake-up that follows may search every CPU.
constexpr int64_t kStepsInFork = 4;
constexpr int kCpusThatCostAStep = 128;

}  // namespace

Interpreter::Interpreter(const Workload& workload, Core& core, Processors& processors,
                         Population& population, Sync& sync, Shaker shaker)
    : workload_(workload),
      shaker_(std::move(shaker)),
      core_(core),
      processors_(processors),
      population_(population),
      sync_(sync),
      devices_(workload),
      timers_(workload),
      steps_in_search_(workload.machine.cpus / kCpusThatCostAStep) {}

void Interpreter::Continue(Cpu cpu) {
  Actor& actor = *processors_.ActorOn(cpu);
  const Time now = core_.now();
  processors_.EndBurst(cpu, now);
  do {
    if (!actor.retry) [[likely]] {
      actor.step = actor.cursor.Next();
      ++actor.steps_begun;
    }
    if (actor.step == nullptr) [[unlikely]] {
      Exit(actor);
      return;
    }
    const Step& step = *actor.step;
    if (step.action == Action::kRun) {
      actor.burst.work = shaker_.Shaken(Draw(step.span, workload_, actor.random), actor);
      if (actor.burst.work > Duration(0)) [[likely]] {
        processors_.BeginBurst(cpu);
        return;
      }
    } else if (step.action == Action::kSleep) {
      const Duration length = Draw(step.span, workload_, actor.random);
      if (length > Duration(0)) [[likely]] {
        population_.SleepUntil(actor, now + length, PS_SLEEP_TIMER);
        return;
      }
    }
  } while (PerformOtherStep(actor, cpu));
}

// Performs any step but a run or a sleep that takes time. Returns whether the task goes straight on
// to its next.
[[gnu::noinline]] bool Interpreter::PerformOtherStep(Actor& actor, Cpu cpu) {
  CountStep(actor);
  Perform(actor, *actor.step);
  if (processors_.ActorOn(cpu) == nullptr) return false;  // it blocked, or changed class
  if (actor.burst.work > Duration(0) || actor.burst.busy_until > core_.now()) {
    processors_.BeginBurst(cpu);
    return false;
  }
  // Measuring requests must not give the scheduler more chances to preempt.
  if (core_.IsAboutToPick(cpu) && !MarksRequest(*actor.step)) {
    processors_.Hold(cpu);
    return false;
  }
  return status_.ok();
}

void Interpreter::Perform(Actor& actor, const Step& step) {
  const Time now = core_.now();
  const auto length = [&] { return Draw(step.span, workload_, actor.random); };
  switch (step.action) {
    case Action::kSpin: actor.burst.busy_until = now + length(); break;

    case Action::kDisk: Request(actor, step, PS_SLEEP_DISK); break;
    case Action::kNet: Request(actor, step, PS_SLEEP_SOCKET); break;
    case Action::kPeriod:
      Sleep(actor, timers_.Advance(actor, step.object, length(), now), PS_SLEEP_TIMER);
      break;
    case Action::kStartTimer: timers_.Restart(actor, step.object, now); break;
    case Action::kYield: core_.Yield(actor.id); break;
    case Action::kFork:
      if (step.number > 0) AwaitChildren(actor, step.number);
      steps_in_instant_ += kStepsInFork - 1;
      if (!actor.retry) Fork(actor, step.object);
      break;
    case Action::kExec: core_.Exec(actor.id); break;
    case Action::kKill: Kill(actor, step.object); break;
    case Action::kJoin: AwaitChildren(actor, step.number + 1); break;
    case Action::kTake:
      if (step.span.high > Duration(0)) {
        Poll(actor, step);
        break;
      }
      [[fallthrough]];
    case Action::kLock:
    case Action::kUnlock:
    case Action::kPost:
    case Action::kWait:
    case Action::kSignal:
    case Action::kBroadcast:
    case Action::kBarrier:
    case Action::kBeginRequest:
    case Action::kEndRequest:
    case Action::kWrite:
    case Action::kRead:
      step.timeout == kNoObject ? sync_.Execute(actor) : WaitWithTimeout(actor, step);
      break;
    case Action::kChange: Change(actor, step); break;
    case Action::kRun:
    case Action::kSleep:
    case Action::kLoop:
    case Action::kEndLoop: break;  // Continue and Cursor handle these
  }
  if (actor.stuck || step.action == Action::kYield) steps_in_instant_ += steps_in_search_;
}

void Interpreter::Sleep(Actor& actor, Time due, ps_sleep_kind kind) {
  if (due > core_.now()) population_.SleepUntil(actor, due, kind);
}

void Interpreter::Request(Actor& actor, const Step& step, ps_sleep_kind kind) {
  const Time now = core_.now();
  const Duration service = Draw(step.span, workload_, actor.random);
  const bool queued = step.object != kNoObject;
  Sleep(actor, queued ? devices_.Submit(step.object, service, now) : now + service, kind);
}

// How often a task polls depends on the scheduler, so its naps use a separate random stream.
void Interpreter::Poll(Actor& actor, const Step& step) {
  actor.retry = !sync_.TryTake(actor);
  if (!actor.retry) return;
  Random naps = actor.random.Branch("poll").Branch(core_.now().count());
  Sleep(actor, core_.now() + Draw(step.span, workload_, naps), PS_SLEEP_TIMER);
}

// How often a wait times out depends on the scheduler, so its lengths use a separate random stream.
[[gnu::noinline]] void Interpreter::WaitWithTimeout(Actor& actor, const Step& step) {
  const Timeout& timeout = workload_.timeouts[step.timeout];
  const Time now = core_.now();
  Random random = actor.random.Branch("timeout").Branch(now.count());
  // A reader that is woken may find that another has taken the item. It then keeps its deadline.
  if (!actor.retry || actor.deadline == kNever)
    actor.deadline = now + Draw(timeout.length, workload_, random);
  if (std::exchange(actor.timed_out, false) || (actor.deadline <= now && sync_.MustWait(actor))) {
    actor.deadline = kNever;
    actor.retry = timeout.retry.has_value();
    if (timeout.retry) actor.burst.work = Draw(*timeout.retry, workload_, random);
    return;
  }
  if (step.action != Action::kRead) actor.retry = false;
  if (step.action == Action::kRead) actor.items_left = step.number;
  sync_.Execute(actor);
  if (!actor.stuck) return;
  if (!timeout.retry) population_.Unstick(actor);
  SetTimeoutTimer(actor);
}

// Timers cannot be cancelled. A task that has an earlier timer pending does without another, so
// that long timeouts do not pile up.
void Interpreter::SetTimeoutTimer(Actor& actor) {
  if (actor.timeout_timer <= actor.deadline) return;
  actor.timeout_timer = actor.deadline;
  core_.SetHostTimer(actor.deadline, kFirstTimeoutKey + IndexOf(actor.id));
}

void Interpreter::OnTimeoutTimer(uint64_t key) {
  Actor* actor = population_.Find(static_cast<TaskId>(key - kFirstTimeoutKey));
  if (actor == nullptr || actor->timeout_timer != core_.now()) return;
  actor->timeout_timer = kNever;
  if (actor->step->timeout == kNoObject) return;
  actor->deadline <= core_.now() ? sync_.TimeOut(*actor) : SetTimeoutTimer(*actor);
}

void Interpreter::Fork(Actor& parent, int spec) {
  const int child = population_.created();
  status_.Update(population_.Fork(parent, spec));
  if (population_.created() > child)
    sync_.NoteFork(parent, *population_.Find(static_cast<TaskId>(child)));
}

void Interpreter::Exit(Actor& actor) {
  sync_.NoteExit(actor);
  population_.Exit(actor);
}

void Interpreter::Kill(const Actor& killer, int spec) {
  for (Actor* victim : population_.LivingOfKind(spec)) {
    if (victim == &killer) continue;
    victim->LeaveWaitQueue();
    Exit(*victim);
  }
}

void Interpreter::Change(Actor& actor, const Step& step) {
  const bool itself = step.second_object == kNoObject;
  const std::vector<Actor*> targets =
      itself ? std::vector{&actor} : population_.LivingOfKind(step.second_object);
  for (Actor* target : targets) population_.Change(*target, step.object, actor);
  steps_in_instant_ += std::ssize(targets);
}

// As in wait(2), the parent wakes each time a child exits.
void Interpreter::AwaitChildren(Actor& actor, int64_t fewer_than) {
  population_.ReapChildren(actor);
  actor.retry = actor.living_children >= fewer_than;
  if (actor.retry) population_.BlockUntilWoken(actor, PS_SLEEP_CHILD);
}

void Interpreter::CountStep(const Actor& actor) {
  if (instant_ != core_.now()) {
    instant_ = core_.now();
    steps_in_instant_ = 0;
  }
  if (++steps_in_instant_ > kMaxSteps) [[unlikely]]
    JudgeSteps(actor);
}

[[gnu::cold, gnu::noinline]] void Interpreter::JudgeSteps(const Actor& actor) {
  if (steps_in_instant_ >
      kMaxSteps + (kMoreStepsForEachTask + steps_in_search_) * population_.most_living()) {
    status_ = At({workload_.file, actor.step->line},
                 BadInput("at ", FormatDuration(instant_), " task ", Quoted(core_.NameOf(actor.id)),
                          " is in a loop that takes no time, past the limit of ", kMaxSteps,
                          " steps; give it a run or a sleep"));
  }
}

void Interpreter::CountOverduePeriods() {
  for (const Actor* living : population_.Living()) {
    if (core_.task(living->id).runnable()) {
      timers_.CountOverdue(*population_.Find(living->id), core_.now());
    }
  }
}

}  // namespace plugsched
