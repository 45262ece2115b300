#include "framework/report/explanation_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/model/metric.h"
#include "framework/model/recorded_host.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/run_data.h"
#include "framework/report/run_text.h"

namespace plugsched {
namespace {

// A cgroup's path selects the tasks that were in it last.
const char* NoLifeText(const Explanation& explanation) {
  return explanation.task.starts_with('/')
             ? " selects no task that ran; a task counts for the cgroup that it was in last."
             : " did not start, or took no time.";
}

constexpr size_t kMaxRivalsShown = 4;

std::string PartOf(Duration part, Duration whole) {
  return FormatValue(100 * std::chrono::duration<double>(part) / whole, Unit::kPercent);
}

std::string LengthText(Duration length, bool ended) {
  return (ended ? "" : "at least ") + FormatRoughly(length);
}

std::string LongestText(const Explanation& explanation) {
  return LengthText(explanation.longest_wait,
                    explanation.longest_wait != explanation.unfinished_wait);
}

// Whether the task always got a CPU at once, and waited only for the switch.
bool IsAllSwitching(const Wait& wait) { return wait.switching == wait.length; }

// Whether the task was ever ready to run, and yet had no CPU.
bool WasQueued(const Wait& wait) { return wait.switching + wait.throttles.total() < wait.length; }

std::string ThrottledText(const Wait& wait) {
  const Duration time = wait.throttles.total();
  return absl::StrCat("For ", time == wait.length ? "all" : FormatRoughly(time), " of that time ",
                      wait.lock ? "the holder" : "it",
                      " was throttled: ", ThrottleReasons(wait.throttles), ".");
}

bool WasThrottled(const Wait& wait) { return !wait.throttles.by_reason.empty(); }

std::string SwitchingText(const Wait& wait) {
  return absl::StrCat(IsAllSwitching(wait) ? "All" : FormatRoughly(wait.switching),
                      " of the waiting time was the cost of switching to ", wait.task, ".");
}

std::string LockText(const LockWait& lock) {
  return absl::StrCat(
      "mutex ", Quoted(lock.mutex), ", held by ", absl::StrJoin(lock.holders, ", then "),
      lock.further_holders.empty()
          ? ". The holder"
          : ", which waited for a lock held by " + absl::StrJoin(lock.further_holders, " or ") +
                ". The last holder",
      " ran for ", FormatRoughly(lock.holder_ran), ", waited for a CPU for ",
      FormatRoughly(lock.holder_waited), " and slept for ", FormatRoughly(lock.holder_slept));
}

// Accounts for the time in which no known task of the replay ran instead. A trace does not say why
// its kernel left a CPU idle, so neither does this.
std::string RecordedPartsText(const Wait& wait, const RecordedWait& parts) {
  std::vector<std::string> sentences;
  const auto add = [&](Duration time, const std::string& what) {
    if (time <= Duration(0)) return;
    sentences.push_back(absl::StrCat("For ", time == wait.length ? "all" : FormatRoughly(time),
                                     " of the waiting time, ", what, "."));
  };
  add(parts.behind_dropped, "its CPU ran background tasks, which a replay drops");
  add(parts.own_cpu_idle, "its own CPU was idle");
  add(parts.unknown, "events are missing, so what its CPU ran is not known");
  add(wait.beside_idle - parts.own_cpu_idle,
      "another CPU was idle, though its affinity may have barred it from that CPU");
  if (wait.beside_idle == Duration(0) && !WasThrottled(wait))
    sentences.push_back("The trace shows no idle CPU that " + wait.task + " may use.");
  return absl::StrJoin(sentences, " ");
}

std::string IdleText(const Wait& wait) {
  if (wait.recorded) return RecordedPartsText(wait, *wait.recorded);
  if (WasThrottled(wait) && wait.beside_idle == Duration(0))
    return "Apart from the throttling, no CPU that " + wait.task + " may use was idle.";
  if (wait.beside_idle == Duration(0)) return "No CPU that " + wait.task + " may use was idle.";
  return absl::StrCat("A CPU that ", wait.task, " may use was idle for ",
                      FormatRoughly(wait.beside_idle), " of the waiting time; the first was CPU ",
                      wait.idle_cpu, ".");
}

std::string RivalsText(const Wait& wait) {
  std::vector<std::string> parts;
  for (const Rival& rival : wait.rivals) {
    if (parts.size() == kMaxRivalsShown) break;
    parts.push_back(
        absl::StrCat(rival.name, " at PR ", rival.priority, " for ", FormatRoughly(rival.time)));
  }
  if (std::ssize(parts) < wait.rival_count)
    parts.push_back(Counted(wait.rival_count - std::ssize(parts), "other task"));
  return parts.empty() ? "nothing" : absl::StrJoin(parts, "; ");
}

// Quotes the plugin's reasons for the task that waited, and for the rival that ran longest.
std::vector<std::string> Quotes(const Wait& wait, const std::string& scheduler) {
  std::vector<std::string> lines;
  if (!wait.reasons.empty()) {
    lines.push_back(absl::StrCat("What ", scheduler, " said about ",
                                 wait.lock ? "the holder" : wait.task, ": \"",
                                 absl::StrJoin(wait.reasons, "\"; \""), "\""));
  }
  if (!wait.rivals.empty() && !wait.rivals.front().reason.empty()) {
    lines.push_back(absl::StrCat("What ", scheduler, " said about ", wait.rivals.front().name,
                                 ", which ran instead: \"", wait.rivals.front().reason, "\""));
  }
  if (wait.rivals.empty()) return lines;
  const Rival& first = wait.rivals.front();
  if (first.realtime)
    lines.push_back(first.name +
                    " is real-time, so it runs before normal tasks under every scheduler.");
  if (first.deadline) {
    lines.push_back(first.name +
                    " is a deadline task, so under every scheduler it runs before "
                    "real-time and normal tasks, and before those with a later deadline.");
  }
  if (!first.weights.empty()) lines.push_back(first.weights + ".");
  return lines;
}

// Says what the explained task's waits for a CPU add up to, and what caused them.
std::string CpuWaitsText(const Explanation& explanation) {
  const Wait& cpu = explanation.for_cpu;
  if (cpu.count == 0) return explanation.task + " never waited for a CPU.";
  const bool ended = explanation.unfinished_wait == Duration(0);
  std::string text = absl::StrCat(explanation.task, " waited ", FormatRoughly(cpu.length),
                                  " for a CPU, ", PartOf(cpu.length, explanation.life),
                                  " of its life, in ", Counted(cpu.count, "wait"), ".");
  if (cpu.count > 1)
    absl::StrAppend(&text, " Its longest wait was ", LongestText(explanation), ".");
  if (!ended) {
    absl::StrAppend(&text, " It was still waiting at the end, so its last wait was ",
                    LengthText(explanation.unfinished_wait, false), ".");
  }
  if (!cpu.rivals.empty()) {
    const Rival& first = cpu.rivals.front();
    absl::StrAppend(&text, " It waited mostly at PR ", cpu.priority, ". For ",
                    PartOf(first.time, cpu.length), " of that time it was behind ", first.name,
                    ", which ran mostly at PR ", first.priority, ".");
    if (2 * first.time < cpu.length && cpu.rival_count > 1)
      absl::StrAppend(&text, " In all, ", cpu.rival_count, " tasks ran instead of ",
                      explanation.task, ".");
  }
  if (cpu.switching > Duration(0)) absl::StrAppend(&text, " ", SwitchingText(cpu));
  if (WasQueued(cpu)) absl::StrAppend(&text, " ", IdleText(cpu));
  return text;
}

std::string WaitText(const Wait& wait, size_t number, const std::string& scheduler, size_t width) {
  std::string lead = absl::StrCat(number, ". ");
  std::string text;
  for (const std::string& sentence : WaitSentences(wait, scheduler)) {
    text += Wrapped(lead, sentence, width);
    lead.assign(lead.size(), ' ');
  }
  return text;
}

// Returns the findings that name the explained task. If a deadlock or a stall cut the run short,
// returns all findings, because that hides the last wait of every task.
std::vector<Finding> FindingsOn(const Explanation& explanation, const RunResult& result) {
  std::vector<Finding> findings = result.findings;
  std::erase_if(findings, [&](const Finding& finding) {
    return !result.cut_short && std::ranges::count(finding.tasks, explanation.task) == 0;
  });
  return findings;
}

std::vector<std::string> SummaryWithDoubt(const Explanation& explanation, const RunResult& result) {
  std::vector<std::string> lines = ExplanationSummary(explanation);
  lines.front() = DoubtSentence(result, " ") + lines.front();
  return lines;
}

}  // namespace

std::string ThrottleReasons(const Throttles& throttles) {
  std::vector<std::pair<std::string, Duration>> reasons(throttles.by_reason.begin(),
                                                        throttles.by_reason.end());
  std::ranges::stable_sort(reasons, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> parts;
  parts.reserve(reasons.size());
  for (const auto& [reason, time] : reasons)
    parts.push_back(reasons.size() == 1 ? reason
                                        : absl::StrCat(reason, " (", FormatRoughly(time), ")"));
  return absl::StrJoin(parts, "; ");
}

void WriteThrottles(JsonWriter& json, const Throttles& throttles) {
  json.Field("throttled_ns", throttles.total());
  json.Key("throttled_by_ns").Object([&] {
    for (const auto& [reason, time] : throttles.by_reason) json.Field(reason, time);
  });
}

void WriteWait(JsonWriter& json, const Wait& wait) {
  const auto cpu = [](Cpu number) {
    return number == kNoCpu ? std::nullopt : std::optional(number);
  };
  json.Field("task", wait.task);
  if (wait.after.empty()) {
    json.Field("count", wait.count);
  } else {
    json.Field("start_ns", wait.start);
    json.Field("after", wait.after);
    json.Field("ended", wait.ended);
    json.Field("cpu", cpu(wait.cpu));
  }
  json.Field("length_ns", wait.length);
  json.Field("switching_ns", wait.switching);
  WriteThrottles(json, wait.throttles);
  json.Field("priority", wait.priority);
  json.Field("nice", wait.nice);
  json.Field("beside_idle_ns", wait.beside_idle);
  json.Field("idle_cpu", cpu(wait.idle_cpu));
  json.Field("reasons", wait.reasons);
  json.Objects("rivals", wait.rivals, [&](const Rival& rival) {
    json.Field("name", rival.name);
    json.Field("run_ns", rival.time);
    json.Field("priority", rival.priority);
    json.Field("nice", rival.nice);
    json.Field("reason", rival.reason);
  });
  if (wait.recorded) {
    json.Field("behind_dropped_ns", wait.recorded->behind_dropped);
    json.Field("own_cpu_idle_ns", wait.recorded->own_cpu_idle);
    json.Field("unknown_ns", wait.recorded->unknown);
  }
  if (!wait.lock) return;
  const LockWait& lock = *wait.lock;
  json.Key("lock").Object([&] {
    json.Field("mutex", lock.mutex);
    json.Field("holders", lock.holders);
    json.Field("holder_run_ns", lock.holder_ran);
    json.Field("holder_wait_ns", lock.holder_waited);
    json.Field("holder_sleep_ns", lock.holder_slept);
    json.Field("further_holders", lock.further_holders);
  });
}

std::vector<std::string> ExplanationSummary(const Explanation& explanation) {
  const Wait& locks = explanation.for_locks;
  if (explanation.life == Duration(0))
    return {Printable(explanation.task) + NoLifeText(explanation)};
  std::vector<std::string> lines = Quotes(explanation.for_cpu, explanation.scheduler);
  lines.insert(lines.begin(), CpuWaitsText(explanation));
  if (const Wait& cpu = explanation.for_cpu; WasThrottled(cpu)) {
    const bool is_main_cause = 2 * cpu.throttles.total() >= cpu.length;
    lines.insert(
        lines.begin() + (is_main_cause ? 0 : 1),
        absl::StrCat("For ", PartOf(cpu.throttles.total(), cpu.length), " of its waiting time, ",
                     explanation.task, " was throttled: ", ThrottleReasons(cpu.throttles), "."));
  }
  if (locks.lock) {
    lines.push_back(absl::StrCat(explanation.task, " waited ", FormatRoughly(locks.length),
                                 " for mutexes, in ", Counted(locks.count, "wait"),
                                 ". The holders were kept off the CPU for ",
                                 FormatRoughly(locks.lock->holder_waited), " of that time."));
    if (WasThrottled(locks)) lines.push_back(ThrottledText(locks));
  }
  for (std::string& line : lines) line = Printable(line);
  return lines;
}

std::string ExplanationHeadline(const Explanation& explanation, const RunResult& result) {
  const Wait& cpu = explanation.for_cpu;
  std::string text = absl::StrCat(UnderText(result), ", ", explanation.task);
  if (explanation.life == Duration(0)) return Printable(text + NoLifeText(explanation));
  if (cpu.count == 0) {
    text += " never waited for a CPU";
  } else if (cpu.count == 1) {
    absl::StrAppend(&text, " waited ", LongestText(explanation), " for a CPU");
  } else {
    absl::StrAppend(&text, " waited ", FormatRoughly(cpu.length),
                    " for a CPU in all, and its longest wait was ", LongestText(explanation));
  }
  if (WasThrottled(cpu))
    absl::StrAppend(&text, ". It was throttled for ", PartOf(cpu.throttles.total(), cpu.length),
                    " of its waiting time");
  if (explanation.for_locks.count > 0)
    absl::StrAppend(&text, ". It waited ", FormatRoughly(explanation.for_locks.length),
                    " for mutexes");
  return Printable(text + ".");
}

std::vector<std::string> WaitSentences(const Wait& wait, const std::string& scheduler) {
  const std::string beginning =
      wait.after == "throttling" ? "being throttled" : "its " + wait.after;
  const std::string cause = wait.lock
                                ? "for " + LockText(*wait.lock)
                                : absl::StrCat("after ", beginning, ", at PR ", wait.priority);
  std::vector<std::string> lines{absl::StrCat(
      "From ", FormatDuration(std::chrono::round<std::chrono::microseconds>(wait.start)), ", ",
      wait.task, " waited ", LengthText(wait.length, wait.ended), " ", cause,
      wait.ended ? "." : ". It did not run again.")};
  if (WasThrottled(wait)) lines.push_back(ThrottledText(wait));
  if (wait.lock && !wait.rivals.empty())
    lines.push_back("While the holder waited, its CPU ran " + RivalsText(wait) + ".");
  if (!wait.lock && WasQueued(wait)) {
    if (!wait.recorded || !wait.rivals.empty()) {
      lines.push_back(absl::StrCat(WasThrottled(wait) ? "For the rest, CPU " : "CPU ", wait.cpu,
                                   " ran ", RivalsText(wait), "."));
    }
    lines.push_back(IdleText(wait));
  }
  if (wait.switching > Duration(0)) lines.push_back(SwitchingText(wait));
  for (const std::string& quote : Quotes(wait, scheduler)) lines.push_back(quote);
  for (std::string& line : lines) line = Printable(line);
  return lines;
}

std::string ExplanationText(const Explanation& explanation, const RunResult& result, size_t width) {
  std::string text = absl::StrCat(RunHeading(result), "\n", TraceText(result, width), "\n");
  for (const std::string& line : SummaryWithDoubt(explanation, result))
    text += Wrapped("", line, width);
  for (const Finding& finding : FindingsOn(explanation, result))
    text += Wrapped("Finding: ", FindingText(finding), width);
  if (!explanation.worst.empty()) text += "\nThe longest waits\n";
  for (size_t i = 0; i < explanation.worst.size(); ++i) {
    text += "\n" + WaitText(explanation.worst[i], i + 1, explanation.scheduler, width);
  }
  if (result.fidelity && !IsRecorded(result))
    text += "\nThese waits are simulated. --recorded explains the waits that really happened.\n";
  return text;
}

std::string ExplanationJson(const Explanation& explanation, const RunResult& result) {
  return JsonWriter::Document([&](JsonWriter& json) {
    WriteHostAndWorkload(json, result);
    json.Field("scheduler", result.scheduler);
    json.Field("label", result.Name());
    json.Field("seed", result.seed);
    json.Field("task", explanation.task);
    json.Field("summary", SummaryWithDoubt(explanation, result));
    json.Field("longest_wait_ns", explanation.longest_wait);
    json.Field("unfinished_wait_ns", explanation.unfinished_wait);
    json.Key("for_cpu").Object([&] { WriteWait(json, explanation.for_cpu); });
    json.Key("for_locks").Object([&] { WriteWait(json, explanation.for_locks); });
    json.Objects("waits", explanation.worst, [&](const Wait& wait) { WriteWait(json, wait); });
    WriteFindings(json, FindingsOn(explanation, result));
    if (result.fidelity) WriteFidelity(json, *result.fidelity);
    json.Field("warnings", result.warnings);
  });
}

std::string ExplanationCsv(const Explanation& explanation) {
  std::vector<Row> rows{{"task", "start_ns", "length_ns", "after", "cpu", "priority",
                         "beside_idle_ns", "rival", "rival_priority", "mutex", "holders", "reasons",
                         "switching_ns", "ended", "throttled_ns", "throttle_reasons"}};
  for (const Wait& wait : explanation.worst) {
    const bool has_rival = !wait.rivals.empty();
    const LockWait lock = wait.lock.value_or(LockWait());
    rows.push_back({wait.task, absl::StrCat(wait.start.count()), absl::StrCat(wait.length.count()),
                    wait.after, absl::StrCat(wait.cpu), absl::StrCat(wait.priority),
                    absl::StrCat(wait.beside_idle.count()),
                    has_rival ? wait.rivals.front().name : "",
                    has_rival ? absl::StrCat(wait.rivals.front().priority) : "", lock.mutex,
                    absl::StrJoin(lock.holders, "; "), absl::StrJoin(wait.reasons, "; "),
                    absl::StrCat(wait.switching.count()), wait.ended ? "1" : "0",
                    absl::StrCat(wait.throttles.total().count()), ThrottleReasons(wait.throttles)});
  }
  return Csv(rows);
}

}  // namespace plugsched
