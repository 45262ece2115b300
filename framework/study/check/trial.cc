#include "framework/study/check/trial.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "framework/model/random.h"
#include "framework/model/status.h"
#include "framework/observe/findings.h"
#include "framework/os/shared_memory.h"
#include "framework/sim/simulator.h"
#include "framework/study/check/black_box.h"
#include "framework/study/codec.h"

namespace plugsched {
namespace {

// A task that waits this long on a machine that runs nothing will never run.
constexpr Duration kLostAfter = std::chrono::seconds(20);

// A trial's reply is a kind of breach and its text, or this kind and a weakness.
constexpr const char* kSound = "sound";

// Keeps the black box, and a digest of everything that happened.
class Witness final : public Observer {
 public:
  Witness(BlackBox& box, bool listens) : box_(box), listens_(listens) { box.recorded = 0; }

  void OnEvent(const Event& event, std::string_view /*text*/) override {
    if (event.kind == EventKind::kExplained) return;
    if (event.kind == EventKind::kCreated) names_.emplace_back(event.view->name);
    box_.Record(event, names_[IndexOf(event.task)],
                event.other == TaskId::kNone ? "" : names_[IndexOf(event.other)]);
    digest_ = digest_.Branch(event.time.count())
                  .Branch(IndexOf(event.task))
                  .Branch(event.cpu)
                  .Branch(static_cast<uint64_t>(event.kind));
    if (++events_ == interrupt_at_) interruption_();
  }
  bool WantsReasons() const override { return listens_; }

  void InterruptAt(int64_t event, std::function<void()> interruption) {
    interrupt_at_ = event;
    interruption_ = std::move(interruption);
  }
  int64_t events() const { return events_; }
  uint64_t digest() const { return Random(digest_).Next(); }

 private:
  BlackBox& box_;
  bool listens_;
  std::vector<std::string> names_;
  Random digest_{0};
  int64_t events_ = 0;
  int64_t interrupt_at_ = 0;
  std::function<void()> interruption_;
};

class Examiner {
 public:
  Examiner(const Trial& trial, const Contender& contender, BlackBox& box)
      : trial_(trial), contender_(contender), box_(box) {}

  absl::StatusOr<std::pair<std::string, std::string>> Examine() {
    Witness first(box_, false);
    Findings findings(trial_.workload.machine.Layout());
    absl::StatusOr<RunResult> result = Run({&first, &findings});
    if (!result.ok()) {
      if (!absl::IsAborted(result.status())) return result.status();
      const std::string message(result.status().message());
      return std::pair<std::string, std::string>{"rule", message.substr(0, message.find('\n'))};
    }
    if (const std::string lost = LostTask(*result); !lost.empty())
      return std::pair<std::string, std::string>{"lost_task", lost};

    Witness second(box_, false);
    if (Differs(second, first)) {
      return std::pair<std::string, std::string>{
          "nondeterminism",
          "two runs of one workload and seed differ; does it read the real time, "
          "an address, or a global that the first run left behind?"};
    }
    Witness listener(box_, true);
    if (Differs(listener, first))
      return std::pair<std::string, std::string>{
          "observer_effect",
          "the run changes when its reasons, priorities, estimates and dump are asked for"};
    Witness interrupted(box_, false);
    interrupted.InterruptAt(first.events() / 2, [&] { Run({}, 1).IgnoreError(); });
    if (Differs(interrupted, first)) {
      return std::pair<std::string, std::string>{
          "shared_state",
          "the run changes when a second instance runs beside it; state must live in the instance"};
    }
    findings.Finish(*result);
    return std::pair<std::string, std::string>{kSound,
                                               trial_.weakness ? trial_.weakness(*result) : ""};
  }

 private:
  // The second instance gets other work, and is stopped halfway, so that it leaves its state
  // behind.
  absl::StatusOr<RunResult> Run(const std::vector<Observer*>& observers, uint64_t other = 0) {
    Workload workload = trial_.workload;
    if (other > 0) workload.duration = box_.now / 2 + std::chrono::microseconds(1500);
    SimOptions options = OptionsFor({&workload, &contender_, workload.seed + other});
    options.observers = observers;
    options.progress = [&](Time /*time*/) { ReportProgress(0); };
    options.ask_queries = std::ranges::any_of(observers, &Observer::WantsReasons);
    return Simulate(workload, contender_.plugin, options);
  }

  bool Differs(Witness& witness, const Witness& first) {
    return !Run({&witness}).ok() || witness.digest() != first.digest();
  }

  std::string LostTask(const RunResult& result) const {
    const Duration quiet = result.elapsed - box_.now;
    if (quiet < kLostAfter) return "";
    for (const TaskResult& task : result.tasks) {
      if (!task.end && task.run >= quiet) return "";  // something is still running
    }
    for (const TaskResult& task : result.tasks) {
      if (task.end || task.longest_wait < quiet) continue;
      return absl::StrCat("task ", Quoted(task.name),
                          " is runnable but never runs, although every CPU is idle from ",
                          FormatDuration(box_.now), " on");
    }
    return "";
  }

  const Trial& trial_;
  const Contender& contender_;
  BlackBox& box_;
};

TrialResult ResultFrom(const Reply& reply, const BlackBox& box) {
  Breach breach{.last_events = box.LastEvents()};
  if (const std::optional<ChildFailure> failure = ChildFailureOf(reply.status())) {
    breach.kind = failure->hung ? "hang" : "crash";
    breach.hook = failure->hook;
    breach.rule = std::string(reply.status().message());
  } else {
    std::pair<std::string, std::string> parts;
    if (!reply.ok() || !Decode(*reply, parts)) return {reply.status()};
    if (parts.first == kSound) return {.weakness = parts.second};
    std::tie(breach.kind, breach.rule) = parts;
  }
  // A lost task shows best in the queues as they were left.
  return {.breach = breach,
          .breach_time = box.now + (breach.kind == "lost_task" ? Duration(1) : Duration(0))};
}

}  // namespace

absl::StatusOr<std::vector<TrialResult>> RunTrials(const std::vector<Trial>& trials,
                                                   const Contender& contender,
                                                   const IsolationOptions& options) {
  const std::shared_ptr<BlackBox> boxes = MapShared<BlackBox>(trials.size());
  const auto examine = [&](size_t index) -> Reply {
    PS_ASSIGN_OR_RETURN(const auto outcome,
                        Examiner(trials[index], contender, boxes.get()[index]).Examine());
    return Encode(outcome);
  };
  PS_ASSIGN_OR_RETURN(const auto answers, RunIsolated(trials.size(), examine, options));
  std::vector<TrialResult> results;
  results.reserve(answers.size());
  for (size_t index = 0; index < answers.size(); ++index)
    results.push_back(ResultFrom(answers[index], boxes.get()[index]));
  return results;
}

std::string DumpBefore(Time time, Workload workload, const Contender& contender,
                       const IsolationOptions& options) {
  workload.duration = time;
  const auto dump = [&](size_t /*job*/) {
    std::string text;
    SimOptions sim = OptionsFor({&workload, &contender, workload.seed});
    sim.progress = [&](Time /*time*/) { ReportProgress(0); };
    sim.final_dump = &text;
    Simulate(workload, contender.plugin, sim).IgnoreError();
    return text;
  };
  const auto answers = RunIsolated(1, dump, options);
  const absl::Status status = answers.ok() ? answers->front().status() : answers.status();
  return status.ok()
             ? *answers->front()
             : absl::StrCat("(none: the run failed on the way to it; ", status.message(), ")");
}

}  // namespace plugsched
