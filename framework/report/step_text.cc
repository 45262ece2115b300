#include "framework/report/step_text.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace plugsched {
namespace {

// Returns the object's name with a space in front, or nothing for kNoObject.
template <class Object>
std::string NameArgument(const std::vector<Object>& objects, int index) {
  return index == kNoObject ? "" : " " + ObjectWord(objects[index].name, index);
}

std::string NumberUnless(int64_t implied, const char* lead, int64_t number) {
  return number == implied ? "" : absl::StrCat(lead, number);
}

std::string TakeMode(const Step& step, const Workload& workload) {
  if (step.span.high > Duration(0)) return " poll " + SpanText(step.span, workload);
  return step.number == 1 ? " uninterruptibly" : "";
}

std::string TimeoutText(const Step& step, const Workload& workload) {
  if (step.timeout == kNoObject) return "";
  const auto& [length, retry] = workload.timeouts[step.timeout];
  const std::string text = " timeout " + SpanText(length, workload);
  if (!retry) return text;
  return text + " retry" + (*retry == Span() ? "" : " " + SpanText(*retry, workload));
}

std::vector<std::string> ChangeTexts(const Step& step, const Workload& workload) {
  const Properties& change = workload.changes[step.object];
  std::vector<std::string> texts;
  if (change.cgroup) texts.push_back("cgroup " + *change.cgroup);
  if (change.nice) texts.push_back(absl::StrCat("nice ", *change.nice));
  if (change.policy) texts.push_back("policy " + PolicyText(*change.policy));
  if (change.cpus) {
    // Admission looks at a task's CPUs when it becomes a deadline task, so they must be set first.
    const bool before_policy = change.policy && change.policy->deadline();
    texts.insert(texts.end() - (before_policy ? 1 : 0), "cpus " + CpuListText(*change.cpus));
  }
  for (const Setting& attribute : change.attributes)
    texts.push_back(absl::StrCat("set ", attribute.name, " ", attribute.value));
  if (step.second_object == kNoObject) return texts;
  for (std::string& text : texts) text += " for " + workload.tasks[step.second_object].name;
  return texts;
}

}  // namespace

std::string IndexText(const ObjectIndex& index) {
  return absl::StrCat(index.array, "[", index.expression, "]");
}

std::string SpanText(const Span& span, const Workload& workload) {
  if (span.distribution != kNoObject) return workload.distributions[span.distribution].text;
  if (span.low == kNever) return "forever";
  if (span.exponential) return "exp " + FormatDuration(span.low);
  if (span.low == span.high) return FormatDuration(span.low);
  if (span.high <= kLongestRun) return FormatDuration(span.low) + ".." + FormatDuration(span.high);
  // The reader would refuse the upper end, which only a margin can reach.
  const Duration margin = (span.high - span.low) / 2;
  return FormatDuration(span.low + margin) + " +- " + FormatDuration(margin);
}

std::string PolicyText(Policy policy) {
  const std::string name(PolicyName(policy.kind));
  if (policy.deadline()) {
    const auto [runtime, deadline, period] = policy.reservation;
    return absl::StrCat(name, " ", FormatDuration(runtime), " ", FormatDuration(deadline), " ",
                        FormatDuration(period));
  }
  return policy.realtime() ? absl::StrCat(name, " ", policy.realtime_priority) : name;
}

std::string CpuListText(const std::vector<Cpu>& cpus) {
  std::string text;
  for (size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    absl::StrAppend(&text, first > 0 ? "," : "", cpus[first],
                    NumberUnless(cpus[first], "-", cpus[last]));
  }
  return cpus.empty() ? "all" : text;
}

std::string ObjectWord(const std::string& name, int index) {
  const std::string word = absl::StrReplaceAll(PlainBlanks(name), {{" ", "_"}, {"\n", "_"}});
  return word == name && !name.empty() ? name : absl::StrCat(word, "#", index);
}

std::vector<std::string> StepTexts(const Step& step, const Workload& workload) {
  const auto named = [&](const char* verb, const auto& objects) {
    if (step.index != kNoObject) return verb + (" " + IndexText(workload.indexes[step.index]));
    return verb + NameArgument(objects, step.object);
  };
  const auto timed = [&](const std::string& lead) {
    return lead + " " + SpanText(step.span, workload);
  };
  const auto catch_up = [&] { return workload.timers[step.object].catch_up ? " catch-up" : ""; };
  switch (step.action) {
    case Action::kRun: return {timed("run")};
    case Action::kSpin: return {timed("spin")};
    case Action::kSleep: return {timed("sleep")};
    case Action::kDisk: return {timed(named("disk", workload.devices))};
    case Action::kNet: return {timed(named("net", workload.devices))};
    case Action::kPeriod: return {timed("period") + catch_up()};
    case Action::kStartTimer: return {absl::StrCat("period from now", catch_up())};
    case Action::kYield: return {"yield"};
    case Action::kFork:
      return {"fork " + workload.tasks[step.object].name + NumberUnless(0, " max ", step.number)};
    case Action::kExec: return {"exec"};
    case Action::kKill: return {"kill " + workload.tasks[step.object].name};
    case Action::kJoin: return {"join" + NumberUnless(0, " all but ", step.number)};
    case Action::kLock: return {named("lock", workload.mutexes)};
    case Action::kUnlock: return {named("unlock", workload.mutexes)};
    case Action::kPost: return {named("post", workload.semaphores)};
    case Action::kTake:
      return {named("take", workload.semaphores) + TakeMode(step, workload) +
              TimeoutText(step, workload)};
    case Action::kWait:
      return {named("wait", workload.conditions) +
              NameArgument(workload.mutexes, step.second_object) + TimeoutText(step, workload)};
    case Action::kSignal: return {named("signal", workload.conditions)};
    case Action::kBroadcast: return {named("broadcast", workload.conditions)};
    case Action::kBarrier: return {named("barrier", workload.barriers)};
    case Action::kWrite:
      return {named("write", workload.pipes) + NumberUnless(1, " ", step.number)};
    case Action::kRead:
      return {named("read", workload.pipes) + NumberUnless(1, " ", step.number) +
              TimeoutText(step, workload)};
    case Action::kBeginRequest: return {"begin " + workload.requests[step.object].name};
    case Action::kEndRequest: return {"end " + workload.requests[step.object].name};
    case Action::kChange: return ChangeTexts(step, workload);
    case Action::kLoop:
    case Action::kEndLoop: break;
  }
  return {};
}

}  // namespace plugsched
