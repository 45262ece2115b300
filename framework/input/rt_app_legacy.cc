#include "framework/input/rt_app_legacy.h"

#include <algorithm>
#include <utility>

namespace plugsched {
namespace {

absl::StatusOr<std::vector<Node>> ListIn(const Node* table, std::string_view key) {
  const Node* list = table != nullptr ? table->Find(key) : nullptr;
  if (list == nullptr) return std::vector<Node>();
  if (!list->Is(Node::Type::kList)) return list->Expected("a list of names");
  return list->children;
}

// Turns one task or phase of the old grammar into steps.
class LegacyReader {
 public:
  LegacyReader(const Node& phase, RtAppDraft& draft) : phase_(phase), draft_(draft) {}

  absl::StatusOr<std::vector<Step>> Read(const RtAppTask& task) {
    const Node* exec = phase_.Find("exec");
    if (exec == nullptr) return phase_.Error(Quoted(phase_.key), " has a lock_order but no exec");
    PS_ASSIGN_OR_RETURN(work_left_, Microseconds(*exec));
    Duration period = work_left_;
    bool sleeps = true;
    PS_RETURN_IF_ERROR(phase_.GetWith("period", period, Microseconds));
    PS_RETURN_IF_ERROR(phase_.Get("sleep", sleeps));
    if (period < work_left_) return exec->Error("exec must not be longer than the period");

    PS_ASSIGN_OR_RETURN(const std::vector<Node> visits, ListIn(&phase_, "lock_order"));
    for (const Node& visit : visits) PS_RETURN_IF_ERROR(Visit(visit));
    steps_.push_back(TimedStep(Action::kRun, work_left_, exec->line));
    if (sleeps) {
      const int timer = draft_.timers.FindOrAdd(task.PrivateTimer("period"));
      draft_.workload.timers[timer].catch_up = true;
      steps_.push_back(TimedStep(Action::kPeriod, period, exec->line, timer));
    }
    return std::move(steps_);
  }

 private:
  absl::Status Visit(const Node& name) {
    const Node* own = phase_.Find("resources");
    const Node* use = own != nullptr ? own->Find(name.text) : nullptr;
    Duration length{};
    if (use != nullptr) PS_RETURN_IF_ERROR(use->GetWith("duration", length, Microseconds));

    PS_ASSIGN_OR_RETURN(const std::vector<Node> access, ListIn(use, "access"));
    for (const Node& first : access) PS_RETURN_IF_ERROR(ActOn(first, length));
    PS_RETURN_IF_ERROR(ActOn(name, length));
    if (length > Duration(0)) steps_.push_back(TimedStep(Action::kRun, length, name.line));
    work_left_ -= std::min(work_left_, length);
    for (; !held_.empty(); held_.pop_back()) Add(Action::kUnlock, held_.back(), name);
    return absl::OkStatus();
  }

  // Adds the steps that use one resource. A resource of type "sleep" sleeps for `length`, and sets
  // `length` to 0.
  absl::Status ActOn(const Node& name, Duration& length) {
    const Node* resource =
        draft_.resources != nullptr ? draft_.resources->Find(name.text) : nullptr;
    if (resource == nullptr) {
      return name.Error("the resource ", Quoted(name.text),
                        " is not in the file's own \"resources\"",
                        "; if this is a fragment, merge it with its other parts first");
    }
    const Node* type_node = resource->Find("type");
    const std::string type = type_node != nullptr ? type_node->text : "mutex";
    const Node* target = resource->Find("target");
    const auto condition = [&] {
      return draft_.conditions.FindOrAdd(target != nullptr ? target->text : name.text);
    };
    const std::vector<std::string> types{"mutex", "wait",  "signal", "broadcast",
                                         "sync",  "sleep", "run"};
    if (std::ranges::count(types, type) == 0) return resource->Error(Unknown("type", type, types));

    if (type == "mutex")
      Add(Action::kLock, held_.emplace_back(draft_.mutexes.FindOrAdd(name.text)), name);
    if (type == "signal" || type == "sync") Add(Action::kSignal, condition(), name);
    if (type == "broadcast") Add(Action::kBroadcast, condition(), name);
    if (type == "wait" || type == "sync") {
      Add(Action::kWait, condition(), name);
      steps_.back().second_object = held_.empty() ? kNoObject : held_.back();
    }
    if (type == "sleep")
      steps_.push_back(TimedStep(Action::kSleep, std::exchange(length, {}), name.line));
    return absl::OkStatus();
  }

  void Add(Action action, int object, const Node& where) {
    steps_.push_back({.action = action, .object = object, .line = where.line});
  }

  const Node& phase_;
  RtAppDraft& draft_;
  std::vector<Step> steps_;
  std::vector<int> held_;
  Duration work_left_{};
};

}  // namespace

bool IsLegacyRtAppPhase(const Node& phase) {
  return phase.Find("exec") != nullptr || phase.Find("lock_order") != nullptr;
}

const std::vector<std::string>& LegacyRtAppKeys() {
  static const std::vector<std::string> kKeys{"exec",  "period",     "deadline",
                                              "sleep", "lock_order", "resources"};
  return kKeys;
}

absl::StatusOr<std::vector<Step>> ReadLegacyRtAppPhase(const Node& phase, const RtAppTask& task,
                                                       RtAppDraft& draft) {
  return LegacyReader(phase, draft).Read(task);
}

}  // namespace plugsched
