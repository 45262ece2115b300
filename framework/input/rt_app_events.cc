#include "framework/input/rt_app_events.h"

#include <algorithm>

namespace plugsched {
namespace {

// The events mem, iorun and memrun have a size rather than a time. These rates convert the size.
constexpr int64_t kMemoryBytesPerNanosecond = 10;
constexpr int64_t kWrittenBytesPerNanosecond = 1;
constexpr int64_t kNanosecondsPerHop = 50;

absl::StatusOr<std::string> NameIn(const Node& table, std::string_view key) {
  const Node* name = table.Find(key);
  return name != nullptr ? name->String() : "unknown";
}

// Appends the steps for one event.
class EventReader {
 public:
  EventReader(const Node& node, const RtAppTask& task, RtAppDraft& draft, std::vector<Step>& steps)
      : node_(node), task_(task), draft_(draft), steps_(steps) {}

  absl::Status Read(std::string_view event) {
    if (event == "run") return ReadTimed(Action::kRun);
    if (event == "runtime") return ReadTimed(Action::kSpin);
    if (event == "sleep") return ReadTimed(Action::kSleep);
    if (event == "timer") return ReadTimer();
    if (event == "lock") return ReadNamed(Action::kLock, draft_.mutexes);
    if (event == "unlock") return ReadNamed(Action::kUnlock, draft_.mutexes);
    if (event == "wait" || event == "sync") return ReadWait(event == "sync");
    if (event == "signal") return ReadNamed(Action::kSignal, draft_.conditions);
    if (event == "broad" || event == "resume")
      return ReadNamed(Action::kBroadcast, draft_.conditions);
    if (event == "sem_post") return ReadNamed(Action::kPost, draft_.semaphores);
    if (event == "sem_wait") return ReadNamed(Action::kTake, draft_.semaphores);
    if (event == "barrier") return ReadBarrier();
    if (event == "fork") return ReadFork();
    if (event == "yield") return Add(Action::kYield, kNoObject);
    if (event == "suspend") return ReadSuspend();
    if (event == "mem") return ReadBytes("mem", node_, kMemoryBytesPerNanosecond);
    if (event == "iorun") return ReadBytes("iorun", node_, kWrittenBytesPerNanosecond);
    return ReadMemoryRun();
  }

 private:
  absl::Status Add(Action action, int object, int second_object = kNoObject) {
    steps_.push_back({action, object, second_object, 0, {}, node_.line});
    return absl::OkStatus();
  }

  absl::Status AddWork(int64_t nanoseconds) {
    steps_.push_back(TimedStep(Action::kRun, Duration(nanoseconds), node_.line));
    return absl::OkStatus();
  }

  absl::Status ReadTimed(Action action) {
    // By custom, -1 means endless work. rt-app takes it for a huge unsigned number.
    if (action != Action::kSleep && node_.Integer(-1, -1).ok()) return AddWork(kNever.count());
    PS_ASSIGN_OR_RETURN(const Duration length, Microseconds(node_));
    steps_.push_back(TimedStep(action, length, node_.line));
    return absl::OkStatus();
  }

  template <class Object>
  absl::Status ReadNamed(Action action, Names<Object>& names) {
    PS_ASSIGN_OR_RETURN(const std::string name, node_.String());
    return Add(action, names.FindOrAdd(name));
  }

  absl::Status CheckTable(const std::vector<std::string>& keys) {
    PS_RETURN_IF_ERROR(node_.CheckIsTable());
    for (const Node& member : node_.children) {
      if (std::ranges::count(keys, member.key) == 0) draft_.WarnOfUnknownKey(member, keys);
    }
    return absl::OkStatus();
  }

  absl::Status ReadTimer() {
    PS_RETURN_IF_ERROR(CheckTable({"ref", "period", "mode"}));
    PS_ASSIGN_OR_RETURN(const std::string ref, NameIn(node_, "ref"));
    Duration period{};
    PS_RETURN_IF_ERROR(node_.GetWith("period", period, Microseconds));
    const bool shared = !ref.starts_with("unique");
    const int index = draft_.timers.FindOrAdd(shared ? "/" + ref : task_.PrivateTimer(ref));
    PeriodicTimer& timer = draft_.workload.timers[index];
    timer.shared = shared;
    if (const Node* mode = node_.Find("mode"); mode != nullptr && mode->text != "relative") {
      if (mode->text != "absolute") {
        return mode->Error(Unknown("mode", mode->text, {"relative", "absolute"}));
      }
      timer.catch_up = true;
    }
    steps_.push_back(TimedStep(Action::kPeriod, period, node_.line, index));
    return absl::OkStatus();
  }

  absl::Status ReadWait(bool signal_first) {
    PS_RETURN_IF_ERROR(CheckTable({"ref", "mutex"}));
    PS_ASSIGN_OR_RETURN(const std::string ref, NameIn(node_, "ref"));
    PS_ASSIGN_OR_RETURN(const std::string mutex, NameIn(node_, "mutex"));
    const int condition = draft_.conditions.FindOrAdd(ref);
    if (signal_first) PS_RETURN_IF_ERROR(Add(Action::kSignal, condition));
    return Add(Action::kWait, condition, draft_.mutexes.FindOrAdd(mutex));
  }

  // Old versions of rt-app wait on the channel that the value names, and new versions on the task's
  // own name. If some event resumes the value, the file was written for an old version.
  absl::Status ReadSuspend() {
    const bool named = !node_.text.empty() && draft_.resumed_channels.contains(node_.text);
    return Add(Action::kWait, draft_.conditions.FindOrAdd(named ? node_.text : task_.name));
  }

  absl::Status ReadBarrier() {
    PS_RETURN_IF_ERROR(ReadNamed(Action::kBarrier, draft_.barriers));
    draft_.workload.barriers[steps_.back().object].parties += task_.instances;
    return absl::OkStatus();
  }

  absl::Status ReadFork() {
    PS_ASSIGN_OR_RETURN(const std::string name, node_.String());
    const int child = draft_.tasks.Find(name);
    if (child == kNoObject) return node_.Error(Unknown("task", name, draft_.tasks.All()));
    return Add(Action::kFork, child);
  }

  absl::Status ReadBytes(const std::string& event, const Node& size, int64_t per_nanosecond) {
    PS_ASSIGN_OR_RETURN(const int64_t bytes, size.Integer(0, kRtAppLargestInteger));
    draft_.Warn(event, node_, "\"", event, "\" is not modelled; it counts as CPU work at ",
                per_nanosecond, " GB/s");
    return AddWork(bytes / per_nanosecond);
  }

  absl::Status ReadMemoryRun() {
    PS_RETURN_IF_ERROR(CheckTable({"type", "size", "count", "stride", "pattern", "ref"}));
    const Node* type = node_.Find("type");
    const Node* count = node_.Find("count");
    if (count == nullptr) return node_.Error("memrun needs a count");
    if (type == nullptr || type->text == "read" || type->text == "write") {
      return ReadBytes("memrun", *count, kMemoryBytesPerNanosecond);
    }
    if (type->text != "chase") {
      return type->Error(Unknown("type", type->text, {"read", "write", "chase"}));
    }
    PS_ASSIGN_OR_RETURN(const int64_t hops, count->Integer(0, kRtAppLargestInteger));
    draft_.Warn("chase", node_, "a \"memrun\" chase is not modelled; it counts as CPU work at ",
                kNanosecondsPerHop, " ns a hop");
    return AddWork(hops * kNanosecondsPerHop);
  }

  const Node& node_;
  const RtAppTask& task_;
  RtAppDraft& draft_;
  std::vector<Step>& steps_;
};

}  // namespace

const std::vector<std::string>& RtAppEventNames() {
  // Keys are matched by prefix, so "runtime" must come before "run", and "memrun" before "mem".
  static const std::vector<std::string> kNames{
      "runtime", "run",   "sleep", "timer",   "lock",   "unlock",   "wait",
      "signal",  "broad", "sync",  "suspend", "resume", "sem_post", "sem_wait",
      "barrier", "fork",  "yield", "memrun",  "mem",    "iorun"};
  return kNames;
}

std::string_view RtAppEventOf(const std::string& key) {
  for (const std::string& name : RtAppEventNames()) {
    if (key.starts_with(name)) return name;
  }
  return "";
}

absl::Status AppendRtAppEvent(const Node& node, const RtAppTask& task, RtAppDraft& draft,
                              std::vector<Step>& steps) {
  return EventReader(node, task, draft, steps).Read(RtAppEventOf(node.key));
}

}  // namespace plugsched
