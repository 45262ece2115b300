#include "framework/sim/simulator.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "framework/core/core.h"
#include "framework/model/status.h"
#include "framework/sim/blocked_tasks.h"
#include "framework/sim/handovers.h"
#include "framework/sim/interpreter.h"
#include "framework/sim/preflight.h"

namespace plugsched {
namespace {

// A run with no duration is given up after this long without progress towards its end.
constexpr Duration kStallTimeout = std::chrono::hours(1);
constexpr int64_t kInstantsBetweenProgress = 1 << 10;

constexpr uint64_t kHandoverKey = ~uint64_t{0};

// The simulated machine and tasks, as the core sees them.
class SimHost final : public Host {
 public:
  explicit SimHost(const Machine& machine) : processors_(machine) {}

  void Attach(const Core& core, Population& population, std::function<void()> hand_over) {
    hand_over_ = std::move(hand_over);
    core_ = &core;
    population_ = &population;
  }
  Processors& processors() { return processors_; }

  [[gnu::flatten]] std::optional<Duration> Start(Cpu cpu, TaskId task, bool resumed) override {
    return processors_.Start(cpu, *population_->Find(task), resumed, core_->now());
  }
  [[gnu::flatten]] void Stop(Cpu cpu, TaskId /*task*/) override {
    processors_.Stop(cpu, core_->now());
  }
  [[gnu::flatten]] void OnTimer(uint64_t key) override {
    key == kHandoverKey ? hand_over_() : population_->OnTimer(key);
  }

 private:
  Processors processors_;
  const Core* core_ = nullptr;
  Population* population_ = nullptr;
  std::function<void()> hand_over_;
};

// One run: the event loop, the tests for its end, and its result.
class Simulation {
 public:
  Simulation(const Workload& workload, std::vector<PlannedHandover> plan, Core& core, SimHost& host,
             double shake)
      : workload_(workload),
        plan_(std::move(plan)),
        core_(core),
        processors_(host.processors()),
        population_(workload, core),
        sync_(workload, core, population_),
        interpreter_(workload, core, processors_, population_, sync_, shake) {
    host.Attach(core, population_, [this] { HandOver(); });
  }

  absl::StatusOr<RunResult> Run(uint64_t seed, const SimOptions& options) {
    const std::function<void(Time)>& progress = options.progress;
    first_ = InForce();
    ask_queries_ = options.ask_queries;
    for (const PlannedHandover& handover : plan_) core_.SetHostTimer(handover.time, kHandoverKey);
    PS_RETURN_IF_ERROR(population_.Begin(seed));
    if (workload_.duration) {
      RunUntil(*workload_.duration, progress);
    } else {
      PS_RETURN_IF_ERROR(RunToTheEnd(progress));
    }
    PS_RETURN_IF_ERROR(core_.status());
    PS_RETURN_IF_ERROR(interpreter_.status());
    PS_RETURN_IF_ERROR(handover_status_);
    if (options.final_dump != nullptr) *options.final_dump = core_.DumpPlugin();
    PS_ASSIGN_OR_RETURN(RunResult result, Report());
    result.shake = options.shake;
    return result;
  }

 private:
  bool Failed() const {
    return !core_.status().ok() || !interpreter_.status().ok() || !handover_status_.ok();
  }

  Handover InForce() const {
    return {core_.now(), core_.plugin().plugin().name(), core_.plugin().tunables()};
  }

  void HandOver() {
    const PlannedHandover& next = plan_[handovers_.size()];
    handover_status_.Update(population_.HandOver(next.plugin, next.tunables));
    handovers_.push_back(InForce());
  }

  // Returns whether the run is over. Nothing happens at `limit` itself.
  [[gnu::flatten]] bool RunUntil(Time limit, const std::function<void(Time)>& progress) {
    for (Time next = core_.now(); next < limit;
         next = std::min(processors_.NextDue(), core_.NextDeadline())) {
      core_.AdvanceTo(next);
      if (processors_.NextDue() == next) {
        do {
          interpreter_.Continue(processors_.NextCpu());
        } while (processors_.NextDue() == next && interpreter_.status().ok() &&
                 core_.status().ok());
        if (HasEnded()) return true;
      }
      core_.Settle();
      processors_.ReleaseHeld();
      if (ask_queries_) AskQueries();
      if (Failed()) return true;
      if (++instants_ % kInstantsBetweenProgress == 0 && progress) progress(next);
    }
    core_.AdvanceTo(limit);
    return false;
  }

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
    if (population_.AllStuck() && findings_.empty()) {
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
            return !actor->stuck && !actor->retry && !core_.task(actor->id).runnable();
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
      const TaskAccount& account = core_.task(actor->id).account;
      mark.first += account.run();
      if (account.state() == RunState::kRunning) {
        mark.first += std::max(Duration(0), core_.now() - account.runs_from());
      }
      mark.second += 1 + IndexOf(actor->id) + actor->steps_begun;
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
    const bool cut_short = !findings_.empty() && (!left_over_ || awaited);
    if (findings_.empty()) FindStuckTasks();
    interpreter_.CountOverduePeriods();
    PS_ASSIGN_OR_RETURN(RunResult result, core_.Finish());
    result.host = "sim";
    result.scheduler = first_.scheduler;
    result.tunables = first_.tunables;
    result.handovers = handovers_;
    result.workload = workload_.file;
    result.variant = workload_.variant;
    result.findings = findings_;
    result.cut_short = cut_short;
    result.fidelity = workload_.fidelity;
    result.warnings = workload_.warnings;
    result.warnings.insert(result.warnings.end(), sync_.warnings().begin(), sync_.warnings().end());
    population_.Report(result);
    return result;
  }

  const Workload& workload_;
  std::vector<PlannedHandover> plan_;
  Core& core_;
  Processors& processors_;
  Population population_;
  Sync sync_;
  Interpreter interpreter_;
  Handover first_;
  std::vector<Handover> handovers_;
  absl::Status handover_status_;
  std::vector<Finding> findings_;
  bool left_over_ = false;
  bool ask_queries_ = false;
  int64_t instants_ = 0;
};

// A handover cannot be undone, so every setting that the plugin could refuse is tried before the
// run.
absl::Status CheckHandover(const PlannedHandover& handover, const Workload& workload) {
  PS_ASSIGN_OR_RETURN(const PluginSettings settings, SettingsOf(handover.plugin, handover.tunables,
                                                                workload.machine, workload.hz));
  std::vector<Properties> all = workload.changes;
  for (const TaskSpec& spec : workload.tasks) all.push_back(spec.properties);
  for (const Properties& properties : all) {
    for (const Setting& setting : properties.attributes) {
      const auto known = std::ranges::find(settings.attributes, setting.name, &Tunable::name);
      if (known != settings.attributes.end())
        PS_RETURN_IF_ERROR(At(setting.origin, known->Parse(setting.value).status()));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RunResult> Simulate(const Workload& workload, const Plugin& plugin,
                                   const SimOptions& options) {
  PS_RETURN_IF_ERROR(Preflight(workload));
  std::vector<Setting> tunables;
  if (!options.tunables_are_complete) tunables = TunablesOf(plugin.name(), workload.tunables);
  tunables.insert(tunables.end(), options.tunables.begin(), options.tunables.end());
  PS_ASSIGN_OR_RETURN(std::vector<PlannedHandover> plan, PlanHandovers(workload, plugin, tunables));
  for (const PlannedHandover& later : plan) {
    PS_RETURN_IF_ERROR(CheckHandover(later, workload));
  }
  SimHost host(workload.machine);
  const CoreOptions core_options{.topology = workload.machine.Layout(),
                                 .tunables = tunables,
                                 .hz = workload.hz,
                                 .seed = options.seed.value_or(workload.seed),
                                 .observers = options.observers,
                                 .running_hook = options.running_hook};
  PS_ASSIGN_OR_RETURN(const std::unique_ptr<Core> core, Core::Create(plugin, core_options, host));
  return Simulation(workload, std::move(plan), *core, host, options.shake)
      .Run(core_options.seed, options);
}

absl::StatusOr<PluginSettings> SettingsOf(const Plugin& plugin,
                                          const std::vector<Setting>& tunables,
                                          const Machine& machine, int hz) {
  SimHost host(machine);
  PS_ASSIGN_OR_RETURN(const std::unique_ptr<Core> core,
                      Core::Create(plugin, {machine.Layout(), tunables, hz}, host));
  return PluginSettings{core->plugin().tunables(), core->plugin().attributes()};
}

}  // namespace plugsched
