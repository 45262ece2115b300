// These are the forms of header:
//
//   ftrace     cc1-10147 (  10140) [000] d..2.  1338.949337:
//   trace-cmd  cc1-10147   0d..2.  1338.949337113:
//   perf       cc1 10140/10147 [000]  1338.949337: sched:
//   latency    cc1-10147   0d..2. 949337us+:
//   verbose    cc1 10147   0 1 00000002 0000001a [137bf71a2c8] 949.337ms (+0.012ms):
//
// The process id (10140) may be absent, and so may ftrace's flags (d..2.). A console dump is in the
// latency format. Its log prefix counts as part of the task's name, which is never used.
#include "framework/trace/event_header.h"

#include "framework/model/machine.h"
#include "framework/trace/event_fields.h"

namespace plugsched {
namespace {

using Context = KernelEvent::Context;

constexpr size_t kNanosecondDigits = 9;
constexpr int64_t kLatestSecond = 9'000'000'000;

// In the latency format, one of these follows the time, to show the delay until the next event.
constexpr std::string_view kDelayMarks = " +!#*@$";

// Consumes the end of a time in the latency format, as in "us+".
bool TakeMicrosecondUnit(Scanner& header) {
  std::string_view text = header.rest();
  if (!text.empty() && kDelayMarks.find(text.back()) != std::string_view::npos)
    text.remove_suffix(1);
  Scanner rest(text);
  if (!rest.TakeLast("us")) return false;
  header = rest;
  return true;
}

LineKind TakeMicroseconds(Scanner& header, Time& time) {
  int64_t count = 0;
  if (header.TakeLastNumber(count) == 0 || count / 1'000'000 > kLatestSecond)
    return LineKind::kDamaged;
  time = std::chrono::microseconds(count);
  return LineKind::kEvent;
}

// The context is the third flag, or the fourth where PREEMPT_RT adds one. No other flag in those
// places uses these letters.
Context ContextIn(std::string_view flags) {
  for (const char flag : flags.substr(2, 2)) {
    if (flag == 's') return Context::kSoftInterrupt;
    if (flag == 'h' || flag == 'H' || flag == 'z' || flag == 'Z') return Context::kHardInterrupt;
  }
  return Context::kTask;
}

bool TakeCpuAndFlags(Scanner& header, bool latency_format, EventLine& line) {
  constexpr size_t kMinFlags = 4;
  constexpr size_t kMaxFlags = 8;
  KernelEvent& event = line.event;
  bool joined = false;
  event.context = Context::kUnknown;
  if (!header.SkipLastBlanks().rest().ends_with(']')) {
    Scanner word(header.TakeLastWord());
    joined = word.TakeNumber(event.cpu);
    const std::string_view flags = word.rest();
    if (flags.size() < kMinFlags - 1 || flags.size() > kMaxFlags) return false;
    event.context = ContextIn(flags);
    // trace-cmd joins the flags to the CPU too, but how many it prints depends on its own version.
    line.old_kernel = (!joined || latency_format) && flags.size() == kMinFlags;
  }
  const bool has_cpu = joined || (header.SkipLastBlanks().TakeLast("]") &&
                                  header.TakeLastNumber(event.cpu) > 0 && header.TakeLast("["));
  return has_cpu && event.cpu >= 0 && event.cpu < kMaxCpus;
}

bool TakeThread(Scanner& header, bool from_perf, KernelEvent& event) {
  event.process = kUnknownTid;
  if (header.SkipLastBlanks().TakeLast(")")) {
    header.TakeLastNumber(event.process);
    while (header.TakeLast("-")) {
    }
    if (!header.SkipLastBlanks().TakeLast("(")) return false;
  }
  if (header.SkipLastBlanks().TakeLastNumber(event.current) == 0) return false;
  // perf gives -1 for a thread that is exiting.
  if (from_perf && header.TakeLast("-")) event.current = kUnknownTid;
  if (header.TakeLast("/")) header.TakeLastNumber(event.process);
  return true;
}

// Parses the latency format as ftrace's option "verbose" prints it.
LineKind ParseVerboseHeader(Scanner header, KernelEvent& event) {
  header.TakeLastWord();  // the delay until the next event
  if (!header.SkipLastBlanks().TakeLast("ms")) return LineKind::kCounterClock;
  if (TakeLastSeconds(header, event.time) != LineKind::kEvent) return LineKind::kDamaged;
  event.time /= 1000;
  constexpr int kUnusedColumns = 3;  // the raw time, the line's index and the preemption depth
  for (int column = 0; column < kUnusedColumns; ++column) header.SkipLastBlanks().TakeLastWord();
  uint64_t flags = 0;
  if (header.SkipLastBlanks().TakeLastNumber(flags) == 0 ||
      header.SkipLastBlanks().TakeLastNumber(event.cpu) == 0 || event.cpu >= kMaxCpus ||
      !TakeThread(header, false, event)) {
    return LineKind::kDamaged;
  }
  event.context = ContextOfFlags(flags);
  return LineKind::kEvent;
}

// A task's name is too short to hold a header. If the "name" has one, then the event is only quoted
// in the text of another event.
bool HoldsHeader(std::string_view name, bool latency_format) {
  constexpr size_t kShortestHeader = 24;
  if (name.size() <= kShortestHeader) return false;
  if (!latency_format) return name.find("] ") != std::string_view::npos;
  Scanner outer(name.substr(0, name.find(": ")));
  Time time{};
  return TakeMicrosecondUnit(outer) && TakeMicroseconds(outer, time) == LineKind::kEvent;
}

}  // namespace

LineKind TakeLastSeconds(Scanner& text, Time& time) {
  int64_t fraction = 0;
  int64_t seconds = 0;
  size_t digits = text.TakeLastNumber(fraction);
  if (digits == 0) return LineKind::kDamaged;
  if (!text.TakeLast(".") && !text.TakeLast(",")) return LineKind::kCounterClock;
  if (digits > kNanosecondDigits || text.TakeLastNumber(seconds) == 0 || seconds > kLatestSecond) {
    return LineKind::kDamaged;
  }
  for (; digits < kNanosecondDigits; ++digits) fraction *= 10;
  time = std::chrono::seconds(seconds) + Duration(fraction);
  return LineKind::kEvent;
}

LineKind ParseEventHeader(std::string_view text, EventLine& line) {
  Scanner header(text);
  const bool from_perf = header.TakeLast("sched:");
  if (int64_t period = 0; from_perf) header.SkipLastBlanks().TakeLastNumber(period);
  if (!header.SkipLastBlanks().TakeLast(":")) return LineKind::kUnrelated;
  if (header.rest().ends_with(')') && header.rest().find(" (+") != std::string_view::npos)
    return ParseVerboseHeader(header, line.event);
  const bool latency_format = TakeMicrosecondUnit(header);
  const LineKind time = latency_format ? TakeMicroseconds(header, line.event.time)
                                       : TakeLastSeconds(header, line.event.time);
  if (time == LineKind::kDamaged || !TakeCpuAndFlags(header, latency_format, line) ||
      !TakeThread(header, from_perf, line.event)) {
    return LineKind::kDamaged;
  }
  return HoldsHeader(header.SkipBlanks().rest(), latency_format) ? LineKind::kUnrelated : time;
}

}  // namespace plugsched
