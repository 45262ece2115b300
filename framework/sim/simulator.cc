#include "framework/sim/simulator.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "framework/core/core.h"
#include "framework/core/task_responses.h"
#include "framework/model/status.h"
#include "framework/sim/blocked_tasks.h"
#include "framework/sim/handovers.h"
#include "framework/sim/interpreter.h"
#include "framework/sim/lead_in.h"
#include "framework/sim/preflight.h"
#include "framework/sim/queue_backlogs.h"
#include "framework/sim/requests.h"

namespace plugsched {
namespace {

// A run with no duration is given up after this long without progress towards its end.
constexpr Duration kStallTimeout = std::chrono::hours(1);
constexpr int64_t kInstantsBetweenProgress = 1 << 10;

// The keys of the simulation's own timers. All lower keys are the population's.
constexpr uint64_t kHandoverKey = uint64_t{1} << 62;
constexpr uint64_t kWarmupKey = kHandoverKey + 1;
constexpr uint64_t kFirstArrivalKey = kHandoverKey + 2;

// The simulated machine and tasks, as the core sees them.
class SimHost final : public Host {
 public:
  explicit SimHost(const Machine& machine) : processors_(machine) {}

  void Attach(const Core& core, Population& population,
              std::function<void(uint64_t)> on_own_timer) {
    on_own_timer_ = std::move(on_own_timer);
    core_ = &core;
    population_ = &population;
  }
  Processors& processors() { return processors_; }

  [[gnu::flatten]] std::optional<Duration> Start(Cpu cpu, TaskId task, bool resumed) override {
    return processors_.Start(cpu, population_->ActorOf(task), resumed, core_->now());
  }
  [[gnu::flatten]] void Stop(Cpu cpu, TaskId /*task*/) override {
    processors_.Stop(cpu, core_->now());
  }
  [[gnu::flatten]] void OnTimer(uint64_t key) override {
    key >= kHandoverKey ? on_own_timer_(key) : population_->OnTimer(key);
  }
  void OnPriorityChanged(TaskId task, int realtime_priority) override {
    if (Actor* actor = population_->Find(task)) actor->NoteNewPriority(realtime_priority);
  }

 private:
  Processors processors_;
  const Core* core_ = nullptr;
  Population* population_ = nullptr;
  std::function<void(uint64_t)> on_own_timer_;
};

// One run: the event loop, the tests for its end, and its result.
class Simulation {
 public:
  Simulation(const Workload& workload, std::vector<PlannedHandover> plan, Core& core, SimHost& host,
             const SimOptions& options)
      : workload_(workload),
        plan_(std::move(plan)),
        core_(core),
        processors_(host.processors()),
        population_(workload, core),
        requests_(
            workload.requests.empty()
                ? nullptr
                : std::make_unique<Requests>(workload, core, options.observers, kFirstArrivalKey)),
        sync_(workload, core, population_, requests_ ? &requests_->flow() : nullptr),
        interpreter_(workload, core, processors_, population_, sync_,
                     {workload, options.shake, options.variation}) {
    host.Attach(core, population_, [this](uint64_t key) { OnTimer(key); });
  }

  absl::StatusOr<RunResult> Run(uint64_t seed, Duration lead_in, const SimOptions& options) {
    const std::function<void(Time)>& progress = options.progress;
    first_ = InForce();
    ask_queries_ = options.ask_queries;
    for (const PlannedHandover& handover : plan_) core_.SetHostTimer(handover.time, kHandoverKey);
    if (workload_.warmup > Time(0)) core_.SetHostTimer(workload_.warmup, kWarmupKey);
    PS_RETURN_IF_ERROR(population_.Begin(seed, lead_in));
    if (requests_) requests_->Start();
    if (workload_.duration) {
      RunUntil(*workload_.duration, progress);
    } else {
      PS_RETURN_IF_ERROR(RunToTheEnd(progress));
    }
    if (const std::optional<Finding>& ejection = core_.plugin().ejection()) {
      findings_.push_back(*ejection);
    } else {
      PS_RETURN_IF_ERROR(core_.status());
      PS_RETURN_IF_ERROR(interpreter_.status());
      PS_RETURN_IF_ERROR(status_);
    }
    if (options.final_dump != nullptr) *options.final_dump = core_.DumpPlugin();
    PS_ASSIGN_OR_RETURN(RunResult result, Report());
    result.shake = options.shake;
    return result;
  }

 private:
  bool Failed() const {
    return !core_.status().ok() || !interpreter_.status().ok() || !status_.ok();
  }

  Handover InForce() const {
    return {core_.now(), core_.plugin().plugin().name(), core_.plugin().tunables()};
  }

  void OnTimer(uint64_t key) {
    if (key == kHandoverKey) {
      HandOver();
    } else if (key == kWarmupKey) {
      core_.ForgetWakeLatencies();
    } else if (key >= Interpreter::kFirstTimeoutKey) {
      interpreter_.OnTimeoutTimer(key);
    } else {
      requests_->OnTimer(key, sync_);
      CheckOpenRequests();
    }
  }

  void CheckOpenRequests() {
    if (!requests_ || !requests_->IsOverLimit()) return;
    status_.Update(At({workload_.file},
                      BadInput("at ", FormatDuration(core_.now()), " more than the limit of ",
                               kMaxOpenRequests, " requests are unfinished, so the tasks cannot ",
                               "keep up; give a shorter duration")));
  }

  void HandOver() {
    const PlannedHandover& next = plan_[handovers_.size()];
    status_.Update(population_.HandOver(next.plugin, next.tunables));
    handovers_.push_back(InForce());
  }

  // Returns whether the run is over. Nothing happens at `limit` itself.
  [[gnu::flatten]] bool RunUntil(Time limit, const std::function<void(Time)>& progress) {
    // The compiler would otherwise load these members again after every call.
    Core& core = core_;
    Processors& processors = processors_;
    for (Time next = core.now(); next < limit;
         next = std::min(processors.NextDue(), core.NextDeadline())) {
      core.AdvanceTo(next);
      if (processors.NextDue() == next) {
        do {
          interpreter_.Continue(processors.NextCpu());
        } while (processors.NextDue() == next && interpreter_.status().ok() && core.status().ok());
        if (HasEnded()) return true;
      }
      core.Settle();
      processors.ReleaseHeld();
      if (++instants_ == next_chores_) DoChores(progress);
      if (Failed()) return true;
    }
    core.AdvanceTo(limit);
    return false;
  }

  // Does what is needed only now and then, so that the event loop has one test for all of it.
  [[gnu::noinline]] void DoChores(const std::function<void(Time)>& progress) {
    if (instants_ == backlogs_.next_due()) backlogs_.Sample(core_.now());
    if (instants_ % kInstantsBetweenProgress == 0 && progress) progress(core_.now());
    CheckOpenRequests();
    if (ask_queries_) AskQueries();
    next_chores_ = ask_queries_
                       ? instants_ + 1
                       : std::min(backlogs_.next_due(), (instants_ / kInstantsBetweenProgress + 1) *
                                                            kInstantsBetweenProgress);
  }

  bool AllStuckForGood() const { return population_.AllStuck() && !sync_.AwaitsArrival(); }

  // The queries are asked at every early instant and only occasionally later, because a dump is
  // slow.
  [[gnu::noinline]] void AskQueries() {
    constexpr int64_t kEarlyInstants = 16;
    if (instants_ > kEarlyInstants && instants_ % (kEarlyInstants * kEarlyInstants) != 0) return;
    for (const Actor* actor : population_.Living()) {
      core_.PriorityOf(actor->id);
      core_.UsageEstimateOf(actor->id);
    }
    core_.DumpPlugin();
  }

  bool HasEnded() {
    if (population_.AwaitedTasksEnded()) return true;
    if (!sync_.lock_ring().empty()) {
      Find("deadlock", "a ring of locks", sync_.lock_ring());
      return true;
    }
    if (AllStuckForGood() && findings_.empty()) {
      // Servers that outlive their clients are common, so they do not cut a timed run short.
      left_over_ = population_.AnyEnded();
      Find("deadlock", left_over_ ? "every task that is left is blocked" : "every task is blocked",
           population_.Living());
      return !left_over_ || !workload_.duration;
    }
    return population_.AllEnded() && !workload_.duration;
  }

  absl::Status RunToTheEnd(const std::function<void(Time)>& progress) {
    const std::vector<bool> endless = EndlessTasks(workload_);
    std::pair<Duration, int64_t> last_mark{};
    while (!RunUntil(core_.now() + kStallTimeout, progress)) {
      if (core_.now() >= kLongestRun) {
        return At({workload_.file},
                  BadInput("the run passed the limit of 500h; give it a duration"));
      }
      std::vector<const Actor*> finite = population_.Living();
      std::erase_if(finite, [&](const Actor* actor) {
        return endless[actor->spec - workload_.tasks.data()];
      });
      const auto mark = ProgressMark(finite);
      const bool timed_wait =
          population_.AnyUnstarted() || std::ranges::any_of(finite, [&](const Actor* actor) {
            if (actor->stuck && actor->step->action == Action::kRead)
              return workload_.pipes[actor->step->object].capacity == Pipe::kUnlimited;
            return !actor->stuck && !core_.task(actor->id).runnable() &&
                   (!actor->retry || actor->step->timeout != kNoObject);
          });
      if (std::exchange(last_mark, mark) == mark && !timed_wait) {
        Find("stalled", "given up after an hour or more without progress", finite);
        break;
      }
    }
    return absl::OkStatus();
  }

  // Returns a value that changes whenever one of these tasks runs, or the set of tasks changes.
  std::pair<Duration, int64_t> ProgressMark(const std::vector<const Actor*>& actors) const {
    std::pair<Duration, int64_t> mark{};
    for (const Actor* actor : actors) {
      mark.second += 1 + IndexOf(actor->id) + actor->steps_begun;
      // The work between one timeout and the next brings a task no nearer to its end.
      if (actor->step != nullptr && actor->step->timeout != kNoObject) continue;
      const TaskAccount& account = core_.task(actor->id).account;
      mark.first += account.run();
      if (account.state() == RunState::kRunning) {
        mark.first += std::max(Duration(0), core_.now() - account.runs_from());
      }
    }
    return mark;
  }

  void FindStuckTasks() {
    const std::vector<const Actor*> stuck = StuckForGood(population_, workload_, sync_);
    if (!stuck.empty()) Find("deadlock", "these tasks wait only for each other", stuck);
  }

  [[gnu::noinline]] void Find(const char* kind, const std::string& headline,
                              const std::vector<const Actor*>& actors) {
    findings_.push_back(DescribeBlockedTasks(kind, headline, actors, workload_, core_, sync_));
  }

  absl::StatusOr<RunResult> Report() {
    // Tasks that wait for work after all others have ended do not make the run a failure.
    const bool awaited =
        std::ranges::any_of(workload_.tasks, &TaskSpec::ends_run) && !workload_.duration;
    const bool cut_short =
        !findings_.empty() && (!left_over_ || awaited || core_.plugin().ejection());
    if (findings_.empty()) FindStuckTasks();
    if (const auto backlog = backlogs_.Finish(core_)) findings_.push_back(*backlog);
    interpreter_.CountOverduePeriods();
    PS_ASSIGN_OR_RETURN(RunResult result, core_.Finish());
    result.host = "sim";
    result.scheduler = first_.scheduler;
    result.tunables = first_.tunables;
    result.handovers = handovers_;
    result.knows_cgroups = result.knows_cgroups && handovers_.empty();
    DescribeWorkload(workload_, result);
    result.findings = findings_;
    result.cut_short = cut_short;
    result.fidelity = workload_.fidelity;
    result.warnings.insert(result.warnings.end(), sync_.warnings().begin(), sync_.warnings().end());
    population_.Report(result, !AllStuckForGood());
    if (requests_) requests_->Report(result);
    return result;
  }

  const Workload& workload_;
  std::vector<PlannedHandover> plan_;
  Core& core_;
  Processors& processors_;
  Population population_;
  std::unique_ptr<Requests> requests_;  // null if the workload has none
  Sync sync_;
  Interpreter interpreter_;
  QueueBacklogs backlogs_{workload_, sync_, population_};
  Handover first_;
  std::vector<Handover> handovers_;
  absl::Status status_;
  std::vector<Finding> findings_;
  bool left_over_ = false;
  bool ask_queries_ = false;
  int64_t instants_ = 0;
  int64_t next_chores_ = 1;
};

// A handover cannot be undone, so every setting that the plugin could refuse is tried before the
// run.
absl::Status CheckHandover(const PlannedHandover& handover, const Workload& workload) {
  PS_ASSIGN_OR_RETURN(const PluginSettings settings, SettingsOf(handover.plugin, handover.tunables,
                                                                workload.machine, workload.hz));
  for (const Properties* properties : workload.AllProperties()) {
    for (const Setting& setting : properties->attributes) {
      const auto known = std::ranges::find(settings.attributes, setting.name, &Tunable::name);
      if (known != settings.attributes.end())
        PS_RETURN_IF_ERROR(At(setting.origin, known->Parse(setting.value).status()));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<RunResult> SimulateAfter(Duration lead_in, const Workload& workload,
                                        const Plugin& plugin, const SimOptions& options) {
  std::vector<Setting> tunables;
  if (!options.tunables_are_complete) tunables = TunablesOf(plugin.name(), workload.tunables);
  tunables.insert(tunables.end(), options.tunables.begin(), options.tunables.end());
  PS_ASSIGN_OR_RETURN(std::vector<PlannedHandover> plan, PlanHandovers(workload, plugin, tunables));
  for (const PlannedHandover& later : plan) {
    PS_RETURN_IF_ERROR(CheckHandover(later, workload));
  }
  SimHost host(workload.machine);
  TaskResponses responses(workload.warmup, options.observers);
  CoreOptions core_options{.topology = workload.machine.Layout(),
                           .tunables = tunables,
                           .hz = workload.hz,
                           .seed = options.seed.value_or(workload.seed),
                           .observers = options.observers,
                           .running_hook = options.running_hook};
  AddLimitsOf(workload, core_options);
  if (workload.measure_task_responses) core_options.observers.push_back(&responses);
  PS_ASSIGN_OR_RETURN(const std::unique_ptr<Core> core, Core::Create(plugin, core_options, host));
  absl::StatusOr<RunResult> result = Simulation(workload, std::move(plan), *core, host, options)
                                         .Run(core_options.seed, lead_in, options);
  if (result.ok() && workload.measure_task_responses) responses.Finish(*result);
  return result;
}

}  // namespace

absl::StatusOr<RunResult> Simulate(const Workload& workload, const Plugin& plugin,
                                   const SimOptions& options) {
  PS_RETURN_IF_ERROR(Preflight(workload));
  const LeadIn lead_in = LeadIn::For(options.variation, workload);
  if (lead_in.length() == Duration(0)) return SimulateAfter({}, workload, plugin, options);
  PS_ASSIGN_OR_RETURN(RunResult result,
                      SimulateAfter(lead_in.length(), lead_in.AddedTo(workload), plugin, options));
  lead_in.RemoveFrom(result);
  return result;
}

absl::StatusOr<PluginSettings> SettingsOf(const Plugin& plugin,
                                          const std::vector<Setting>& tunables,
                                          const Machine& machine, int hz) {
  SimHost host(machine);
  PS_ASSIGN_OR_RETURN(const std::unique_ptr<Core> core,
                      Core::Create(plugin, {machine.Layout(), tunables, hz}, host));
  return PluginSettings{core->plugin().tunables(), core->plugin().attributes(),
                        core->plugin().warnings()};
}

}  // namespace plugsched
