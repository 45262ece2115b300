#include "framework/input/step_parser.h"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "framework/input/cgroup_values.h"
#include "framework/input/index_parser.h"
#include "framework/input/length_parser.h"
#include "framework/input/values.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

constexpr int64_t kMaxItems = 1'000'000'000;

// The first word of a step, with an example to show in errors.
struct Verb {
  std::string_view name;
  Action action;
  std::string_view example;
};

constexpr std::array<Verb, 28> kVerbs{{
    {"run", Action::kRun, "run 5ms"},
    {"spin", Action::kSpin, "spin 5ms"},
    {"sleep", Action::kSleep, "sleep 5ms"},
    {"disk", Action::kDisk, "disk 5ms, or disk sda 5ms"},
    {"net", Action::kNet, "net 5ms, or net eth0 5ms"},
    {"period", Action::kPeriod, "period 10ms, or period 10ms catch-up"},
    {"yield", Action::kYield, "yield"},
    {"fork", Action::kFork, "fork cc, or fork cc max 8"},
    {"exec", Action::kExec, "exec"},
    {"join", Action::kJoin, "join, or join all but 3"},
    {"kill", Action::kKill, "kill hog"},
    {"lock", Action::kLock, "lock table"},
    {"unlock", Action::kUnlock, "unlock table"},
    {"post", Action::kPost, "post slots"},
    {"take", Action::kTake,
     "take slots, take slots poll 40ms, or take slots timeout 7ms retry 20us"},
    {"wait", Action::kWait, "wait ready, wait ready table, or wait ready table timeout 7ms"},
    {"signal", Action::kSignal, "signal ready"},
    {"broadcast", Action::kBroadcast, "broadcast ready"},
    {"barrier", Action::kBarrier, "barrier frame"},
    {"write", Action::kWrite, "write frames, or write frames 4"},
    {"read", Action::kRead, "read frames, read frames 4, or read frames timeout 7ms"},
    {"begin", Action::kBeginRequest, "begin frame"},
    {"end", Action::kEndRequest, "end frame"},
    {"nice", Action::kChange, "nice 10, or nice 10 for hog"},
    {"cpus", Action::kChange, "cpus 0-3, or cpus all for hog"},
    {"policy", Action::kChange, "policy fifo 10, or policy idle for hog"},
    {"cgroup", Action::kChange, "cgroup /batch, or cgroup /batch for hog"},
    {"set", Action::kChange, "set slice 1ms, or set slice 1ms for hog"},
}};

// Parses the words that follow a step's verb.
class StepParser {
 public:
  StepParser(const Verb& verb, std::vector<std::string> arguments, int line, WorkloadDraft& draft)
      : verb_(verb),
        arguments_(std::move(arguments)),
        draft_(draft),
        step_{.action = verb.action, .line = line} {}

  absl::StatusOr<Step> Parse() {
    PS_RETURN_IF_ERROR(ReadArguments());
    return step_;
  }

 private:
  absl::Status ReadArguments() {
    switch (verb_.action) {
      case Action::kRun:
        if (Lowercase(Rest()) != "forever") return ReadSpan();
        step_.span = Span::Exactly(kNever);
        return absl::OkStatus();
      case Action::kSpin:
      case Action::kSleep: return ReadSpan();
      case Action::kDisk:
      case Action::kNet: return ReadRequest();
      case Action::kPeriod: return ReadPeriod();
      case Action::kFork: return ReadFork();
      case Action::kJoin: return ReadJoin();
      case Action::kKill: return ReadTask();
      case Action::kLock:
      case Action::kUnlock: return ReadMutex();
      case Action::kPost: return ReadName(draft_.semaphores);
      case Action::kTake: return ReadTake();
      case Action::kWait: return ReadWait();
      case Action::kSignal:
      case Action::kBroadcast: return ReadName(draft_.conditions);
      case Action::kBarrier: return ReadName(draft_.barriers);
      case Action::kWrite:
      case Action::kRead: return ReadTransfer();
      case Action::kChange: return ReadChange();
      case Action::kBeginRequest:
      case Action::kEndRequest:
        if (arguments_.empty()) return Malformed();
        step_.object = draft_.requests.FindOrAdd(Rest());
        return absl::OkStatus();
      default: return arguments_.empty() ? absl::OkStatus() : Malformed();
    }
  }

  absl::Status Malformed() const {
    return BadInput("cannot read the step ",
                    Quoted(Trimmed(std::string(verb_.name) + " " + Rest())),
                    "; it goes like this: ", std::string(verb_.example));
  }

  std::string Rest() const { return absl::StrJoin(arguments_, " "); }

  std::string TakeLast() {
    std::string last = std::move(arguments_.back());
    arguments_.pop_back();
    return last;
  }

  std::string TakeFirst() {
    std::string first = std::move(arguments_.front());
    arguments_.erase(arguments_.begin());
    return first;
  }

  // Takes "poll 40ms" or "for hog" off the end, and returns what follows the keyword.
  std::optional<std::string> TakeClause(std::string_view keyword) {
    for (size_t i = 1; i + 1 < arguments_.size(); ++i) {
      if (Lowercase(arguments_[i]) != keyword) continue;
      const auto start = arguments_.begin() + static_cast<ptrdiff_t>(i);
      std::string clause = absl::StrJoin(start + 1, arguments_.end(), " ");
      arguments_.resize(i);
      return clause;
    }
    return std::nullopt;
  }

  absl::Status ReadSpan() {
    if (arguments_.empty()) return Malformed();
    PS_ASSIGN_OR_RETURN(step_.span, ParseLength(Rest(), draft_));
    return absl::OkStatus();
  }

  // Makes one word of an array's name and its index, which may have blanks in it.
  template <class Object>
  void JoinIndex(const Names<Object>& names) {
    if (arguments_.empty()) return;
    const std::string& first = arguments_.front();
    const auto last = std::ranges::find_if(
        arguments_, [](const std::string& word) { return word.ends_with(']'); });
    if (last == arguments_.end() || names.FindArray(first.substr(0, first.find('['))) == nullptr)
      return;
    *last = absl::StrJoin(arguments_.begin(), last + 1, "");
    arguments_.erase(arguments_.begin(), last);
  }

  template <class Object>
  absl::Status ReadName(Names<Object>& names) {
    JoinIndex(names);
    if (arguments_.size() != 1) return Malformed();
    return ReadObject(arguments_.front(), names, draft_, step_);
  }

  absl::Status ReadMutex() {
    PS_RETURN_IF_ERROR(ReadName(draft_.mutexes));
    if (step_.index == kNoObject || !draft_.workload.indexes[step_.index].IsRandom())
      return absl::OkStatus();
    return BadInput("a mutex cannot be chosen at random, because unlock would choose another");
  }

  // Takes "timeout 7ms" off the end, or "timeout 7ms retry", or "timeout 7ms retry 20us".
  absl::Status ReadTimeout() {
    if (std::ranges::none_of(std::span(arguments_).subspan(arguments_.empty() ? 0 : 1),
                             [](const std::string& word) { return Lowercase(word) == "timeout"; }))
      return absl::OkStatus();
    Timeout timeout;
    if (TakeWord("retry")) {
      timeout.retry = Span();
    } else if (const auto work = TakeClause("retry")) {
      PS_ASSIGN_OR_RETURN(timeout.retry, ParseLength(*work, draft_));
    }
    const std::optional<std::string> length = TakeClause("timeout");
    // In "wait ready timeout", the last word is a mutex.
    if (!length) return timeout.retry ? Malformed() : absl::OkStatus();
    PS_ASSIGN_OR_RETURN(timeout.length, ParseLength(*length, draft_));
    if (timeout.retry && timeout.length.high + timeout.retry->high == Duration(0))
      return BadInput("a wait that retries needs a timeout, or some work, above 0");
    if (timeout.retry && timeout.length.high == Duration(0) && step_.action == Action::kWait)
      return BadInput("a condition forgets its signals, so this wait needs a timeout above 0");
    step_.timeout = static_cast<int>(draft_.workload.timeouts.size());
    draft_.workload.timeouts.push_back(timeout);
    return absl::OkStatus();
  }

  absl::Status ReadWait() {
    PS_RETURN_IF_ERROR(ReadTimeout());
    if (arguments_.size() == 2) {
      const std::string mutex = TakeLast();
      if (draft_.mutexes.FindArray(mutex.substr(0, mutex.find('['))) != nullptr)
        return BadInput("wait cannot release a mutex of an array; use an array of semaphores");
      step_.second_object = draft_.mutexes.FindOrAdd(mutex);
    }
    return ReadName(draft_.conditions);
  }

  bool NamesDevice() const {
    if (arguments_.size() < 2) return false;
    const std::string& word = arguments_.front();
    // A machine may have a device that is called "samples" or "pareto".
    if (Lowercase(word) != "exp" &&
        ParseSpan(absl::StrJoin(arguments_.begin() + 1, arguments_.end(), " ")).ok() &&
        IsDistributionName(word))
      return true;
    return !IsDistributionName(word) && !absl::ascii_isdigit(word.front()) &&
           !absl::ascii_ispunct(word.front());
  }

  absl::Status ReadRequest() {
    if (NamesDevice()) {
      step_.object = draft_.devices.FindOrAdd(TakeFirst());
      DeviceUse& use = draft_.workload.devices[step_.object];
      if (use.line == 0) use.line = step_.line;
    }
    return ReadSpan();
  }

  // Takes this word off the end, if it is there.
  bool TakeWord(std::string_view word) {
    const bool present = !arguments_.empty() && Lowercase(arguments_.back()) == word;
    if (present) arguments_.pop_back();
    return present;
  }

  absl::Status ReadPeriod() {
    const bool catch_up = TakeWord("catch-up");
    step_.object = draft_.timers.FindOrAdd(catch_up ? "catch-up" : "forgiving");
    draft_.workload.timers[step_.object].catch_up = catch_up;
    if (Lowercase(Rest()) == "from now") {
      step_.action = Action::kStartTimer;
      return absl::OkStatus();
    }
    PS_RETURN_IF_ERROR(ReadSpan());
    return step_.span.high > Duration(0) ? absl::OkStatus() : BadInput("a period must be above 0");
  }

  absl::StatusOr<int> FindTask(const std::string& name) const {
    const int task = draft_.tasks.Find(name);
    if (task == kNoObject) return BadInput(Unknown("task", name, draft_.tasks.All()));
    return task;
  }

  absl::Status ReadFork() {
    // The task's own name may hold the word "max".
    if (arguments_.size() > 2 && Lowercase(arguments_.end()[-2]) == "max" &&
        draft_.tasks.Find(Rest()) == kNoObject) {
      PS_ASSIGN_OR_RETURN(step_.number, ParseIntegerIn("max", TakeLast(), 1, kMaxLiveTasks));
      arguments_.pop_back();
    }
    return ReadTask();
  }

  absl::Status ReadJoin() {
    if (arguments_.empty()) return absl::OkStatus();
    if (arguments_.size() != 3 || !Lowercase(Rest()).starts_with("all but ")) return Malformed();
    PS_ASSIGN_OR_RETURN(step_.number,
                        ParseIntegerIn("the number of children", TakeLast(), 0, kMaxLiveTasks));
    return absl::OkStatus();
  }

  absl::Status ReadTask() {
    if (arguments_.empty()) return Malformed();
    PS_ASSIGN_OR_RETURN(step_.object, FindTask(Rest()));
    return absl::OkStatus();
  }

  absl::Status ReadTake() {
    JoinIndex(draft_.semaphores);
    PS_RETURN_IF_ERROR(ReadTimeout());
    if (arguments_.size() == 2 && TakeWord("uninterruptibly")) step_.number = 1;
    if (const auto interval = TakeClause("poll")) {
      if (step_.timeout != kNoObject) return BadInput("a take that polls cannot have a timeout");
      PS_ASSIGN_OR_RETURN(step_.span, ParseLength(*interval, draft_));
      if (step_.span.high == Duration(0)) return BadInput("the time between polls must be above 0");
    }
    return ReadName(draft_.semaphores);
  }

  absl::Status ReadTransfer() {
    step_.number = 1;
    JoinIndex(draft_.pipes);
    if (step_.action == Action::kRead) PS_RETURN_IF_ERROR(ReadTimeout());
    if (arguments_.size() == 2) {
      PS_ASSIGN_OR_RETURN(step_.number,
                          ParseIntegerIn("the number of items", TakeLast(), 1, kMaxItems));
    }
    if (step_.number > 1 && step_.timeout != kNoObject)
      return BadInput("a read with a timeout takes one item; put it in a loop to take more");
    return ReadName(draft_.pipes);
  }

  // Several words are more often a forgotten "for" than a path with a blank in it.
  absl::StatusOr<std::string> ReadCgroupPath() const {
    PS_ASSIGN_OR_RETURN(const std::string path, ParseCgroupPath(Rest()));
    const bool declared = std::ranges::count(draft_.workload.cgroups, path, &CgroupSpec::path) > 0;
    if (arguments_.size() > 1 && !declared) return Malformed();
    return path;
  }

  absl::Status ReadChange() {
    const std::optional<std::string> target = TakeClause("for");
    if (arguments_.size() < (verb_.name == "set" ? 2 : 1)) return Malformed();
    Properties change{.cpus_line = step_.line, .policy_line = step_.line};
    if (verb_.name == "nice") {
      PS_ASSIGN_OR_RETURN(change.nice,
                          ParseIntegerIn("nice", Rest(), kStrongestNice, kWeakestNice));
    } else if (verb_.name == "cpus") {
      PS_ASSIGN_OR_RETURN(change.cpus, ParseCpuList(Rest()));
    } else if (verb_.name == "policy") {
      PS_ASSIGN_OR_RETURN(change.policy, ParsePolicy(Rest()));
    } else if (verb_.name == "cgroup") {
      PS_ASSIGN_OR_RETURN(change.cgroup, ReadCgroupPath());
    } else {
      const std::string name = TakeFirst();
      change.attributes.push_back({name, Rest(), draft_.OriginOf(step_.line)});
    }
    step_ = draft_.AddChange(change, step_.line);
    if (target) {
      PS_ASSIGN_OR_RETURN(step_.second_object, FindTask(*target));
    }
    return absl::OkStatus();
  }

  const Verb& verb_;
  std::vector<std::string> arguments_;
  WorkloadDraft& draft_;
  Step step_;
};

}  // namespace

absl::StatusOr<Step> ParseStep(const std::string& text, int line, WorkloadDraft& draft) {
  std::vector<std::string> words = Words(text);
  const std::string name = words.empty() ? "" : Lowercase(words.front());
  const auto* verb = std::ranges::find(kVerbs, name, &Verb::name);
  if (verb != kVerbs.end()) {
    words.erase(words.begin());
    return StepParser(*verb, std::move(words), line, draft).Parse();
  }
  std::vector<std::string> names;
  names.reserve(kVerbs.size());
  for (const Verb& known : kVerbs) names.emplace_back(known.name);
  if (const auto nearest = Nearest(name, names)) {
    return BadInput("unknown step ", Quoted(text), "; did you mean ", Quoted(*nearest), "?");
  }
  return BadInput("unknown step ", Quoted(text), "; use one of ", absl::StrJoin(names, ", "));
}

}  // namespace plugsched
