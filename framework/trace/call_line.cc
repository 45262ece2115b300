// These are the forms, without their headers:
//
//   plugsched   wait_end: kind=wait timed_out=1 timeout_ns=7000000 call=poll
//               task_kill: comm=hog pid=812
//   ftrace      sys_poll(ufds: 7ffc, nfds: 1, timeout_msecs: 7)
//               sys_poll -> 0x0
//   trace-cmd   sys_enter_poll: ufds: 0x7ffc, nfds: 0x1, timeout_msecs: 0x7
//               sys_exit_poll: 0x0
//   perf        syscalls:sys_exit_poll: 0x0
//   any tool    sys_exit: NR 202 = -110
//               signal_generate: sig=15 errno=0 code=0 comm=hog pid=812 grp=1 res=0
#include "framework/trace/call_line.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "framework/trace/event_header.h"
#include "framework/trace/scanner.h"

namespace plugsched {
namespace {

// These are Linux's numbers, whichever system reads the trace.
constexpr int32_t kTryAgain = -11;
constexpr int32_t kTimerExpired = -62;
constexpr int32_t kTimedOut = -110;
constexpr std::array kFatalSignals{1, 2, 3, 9, 15};  // HUP, INT, QUIT, KILL and TERM

// A system call that takes a timeout, and what it returns when the timeout expires.
struct TimedCall {
  std::string_view name;
  int32_t on_timeout = 0;
};

constexpr auto kTimedCalls = std::to_array<TimedCall>({{"futex", kTimedOut},
                                                       {"epoll_wait", 0},
                                                       {"epoll_pwait", 0},
                                                       {"epoll_pwait2", 0},
                                                       {"poll", 0},
                                                       {"ppoll", 0},
                                                       {"select", 0},
                                                       {"pselect6", 0},
                                                       {"nanosleep", 0},
                                                       {"clock_nanosleep", 0},
                                                       {"futex_wait", kTimedOut},
                                                       {"futex_waitv", kTimedOut},
                                                       {"io_getevents", 0},
                                                       {"io_pgetevents", 0},
                                                       {"io_uring_enter", kTimerExpired},
                                                       {"mq_timedreceive", kTimedOut},
                                                       {"mq_timedsend", kTimedOut},
                                                       {"rt_sigtimedwait", kTryAgain},
                                                       {"semtimedop", kTryAgain}});

const TimedCall* TimedCallNamed(std::string_view name) {
  const auto* call = std::ranges::find(kTimedCalls, name, &TimedCall::name);
  return call == kTimedCalls.end() ? nullptr : call;
}

bool ParseWaitEnd(Scanner fields, KernelEvent& event) {
  WaitOutcome& wait = event.wait;
  event.kind = KernelEvent::Kind::kReturn;
  if (!fields.Take("kind=")) return false;
  const std::string_view kind = fields.TakeWord();
  if (kind == "sleep") wait.call = WaitOutcome::Call::kSleep;
  if (kind == "wait") wait.call = WaitOutcome::Call::kWait;
  wait.timed_out = fields.Take(" timed_out=1");
  if (!wait.timed_out && !fields.Take(" timed_out=0")) return false;
  if (int64_t timeout_ns = 0; fields.Take(" timeout_ns=") && fields.TakeNumber(timeout_ns))
    wait.timeout = Duration(timeout_ns);
  if (fields.Take(" call=")) wait.name = fields.TakeWord();
  return true;
}

// Consumes "comm=NAME pid=TID".
bool TakeVictim(Scanner& fields, KernelEvent& event) {
  constexpr std::string_view kId = " pid=";
  if (!fields.Take("comm=")) return false;
  const size_t id = fields.rest().rfind(kId);
  if (id == std::string_view::npos) return false;
  event.kind = KernelEvent::Kind::kKill;
  event.task = {.name = std::string(fields.rest().substr(0, id))};
  fields = Scanner(fields.rest().substr(id + kId.size()));
  return fields.TakeNumber(event.task.tid) && event.task.tid > 0;
}

bool ParseSignal(Scanner fields, KernelEvent& event) {
  int signal = 0;
  if (!fields.Take("sig=") || !fields.TakeNumber(signal) ||
      std::ranges::count(kFatalSignals, signal) == 0)
    return false;
  fields.SkipBlanks().TakeWord();  // errno
  fields.SkipBlanks().TakeWord();  // code
  if (!TakeVictim(fields.SkipBlanks(), event)) return false;
  // Any other result means that the signal was ignored, or was already pending.
  int result = 0;
  After(" res=", fields.rest()).TakeNumber(result);
  return result == 0;
}

// The numbers of system calls differ between architectures, so only the result can be used.
bool ParseRawExit(Scanner fields, KernelEvent& event) {
  int64_t result = 0;
  if (!After(" = ", fields.rest()).TakeNumber(result)) return false;
  if (result == kTimedOut) event.wait = {.call = WaitOutcome::Call::kWait, .timed_out = true};
  return true;
}

bool ParseCallExit(std::string_view name, Scanner fields, WaitOutcome& wait) {
  constexpr int kHexadecimal = 16;
  if (!fields.Take("0x")) return false;
  const std::string_view digits = fields.TakeWord();
  uint64_t result = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), result, kHexadecimal).ec !=
      std::errc())
    return false;
  const TimedCall* call = TimedCallNamed(name);
  wait.call = name.ends_with("nanosleep") ? WaitOutcome::Call::kSleep : WaitOutcome::Call::kWait;
  wait.name = name;
  wait.timed_out = call != nullptr && static_cast<int32_t>(result) == call->on_timeout;
  return true;
}

// `text` is what follows "sys_".
bool ParseSystemCall(std::string_view text, KernelEvent& event) {
  std::string_view name = text.substr(0, text.find_first_of(":( "));
  Scanner fields(text.substr(name.size()));
  event.kind = KernelEvent::Kind::kReturn;
  bool leaves = fields.Take(" ->");
  if (fields.Take(":")) {
    if (name == "exit") return ParseRawExit(fields, event);
    Scanner tracepoint(name);
    leaves = tracepoint.Take("exit_");
    if (!leaves && !tracepoint.Take("enter_")) return false;
    name = tracepoint.rest();
  } else if (!leaves && !fields.Take("(")) {
    return false;
  }
  if (name == "sched_yield") {
    event.kind = KernelEvent::Kind::kYield;
    return !leaves;
  }
  if (leaves) return ParseCallExit(name, fields.SkipBlanks(), event.wait);
  // A task that enters a call has left the call of its last sleep, which may not have been traced.
  // This return with no outcome keeps the coming result from being credited to that sleep.
  return TimedCallNamed(name) != nullptr;
}

// perf puts the event's family, and perhaps a count, between the time and the event's name.
std::string_view WithoutFamily(std::string_view text) {
  Scanner header(text);
  if (header.TakeLast("raw_syscalls:") || header.TakeLast("syscalls:") ||
      header.TakeLast("signal:")) {
    int64_t period = 0;
    header.SkipLastBlanks().TakeLastNumber(period);
  }
  return header.rest();
}

}  // namespace

LineKind ParseCallLine(std::string_view text, EventLine& line) {
  // Each of the events' names has an underscore, and one search for that is cheaper than four.
  int tries = 8;  // the task's name may have underscores too
  for (size_t at = text.find('_'); at != std::string_view::npos && tries-- > 0;
       at = text.find('_', at + 1)) {
    Scanner header(text.substr(0, at));
    Scanner fields(text.substr(at + 1));
    KernelEvent& event = line.event;
    event.wait = {};
    const bool parsed =
        (header.TakeLast("wait") && fields.Take("end: ") && ParseWaitEnd(fields, event)) ||
        (header.TakeLast("sys") && ParseSystemCall(fields.rest(), event)) ||
        (header.TakeLast("task") && fields.Take("kill: ") && TakeVictim(fields, event)) ||
        (header.TakeLast("signal") && fields.Take("generate:") &&
         ParseSignal(fields.SkipBlanks(), event));
    if (!parsed) continue;
    line.old_kernel = false;
    event.target = kNoCpu;
    if (ParseEventHeader(WithoutFamily(header.rest()), line) == LineKind::kEvent)
      return LineKind::kEvent;
  }
  return LineKind::kUnrelated;
}

}  // namespace plugsched
