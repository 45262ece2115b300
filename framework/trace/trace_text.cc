#include "framework/trace/trace_text.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "absl/strings/str_split.h"
#include "framework/model/machine.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/trace/event_line.h"
#include "framework/trace/scanner.h"

namespace plugsched {
namespace {

constexpr size_t kHeadBytes = size_t{1} << 16;
constexpr size_t kMaxBytesBeforeEvents = size_t{64} << 20;
constexpr int64_t kMaxLinesBeforeEvents = 2'000'000;

// The CPUs' clocks may differ a little, so events this far out of order do not count as damage.
constexpr Duration kClockSkew = std::chrono::milliseconds(1);

bool IsHtml(std::string_view head) {
  const std::string start = Lowercase(Trimmed(head.substr(0, 256)));
  return start.starts_with("<!doctype") || start.starts_with("<html") ||
         start.starts_with("<!--") || start.starts_with("<script");
}

// Removes the colour codes that grep, git and less leave in saved output. The result may point into
// `store`.
std::string_view WithoutColour(std::string_view text, std::string& store) {
  constexpr std::string_view kStart = "\x1b[";
  if (text.find(kStart) == std::string_view::npos) return text;
  store.clear();
  for (size_t start = 0; (start = text.find(kStart)) != std::string_view::npos;) {
    const size_t end = text.find_first_not_of("0123456789;", start + kStart.size());
    const bool colours = end != std::string_view::npos && (text[end] == 'm' || text[end] == 'K');
    store += text.substr(0, colours ? start : start + 1);
    text.remove_prefix((colours ? end : start) + 1);
  }
  return store += text;
}

// The state of one call of ScanTrace.
class TraceScan {
 public:
  TraceScan(TextStream& text, const std::string& file, const TraceListener& listener)
      : text_(text), file_(file), listener_(listener), html_(IsHtml(text.Peek(kHeadBytes))) {}

  absl::StatusOr<TraceNotes> Run() {
    size_t bytes = 0;
    while (const std::optional<std::string_view> raw = text_.NextLine()) {
      ++line_number_;
      bytes += raw->size() + 1;
      if (!any_event_ && (bytes > kMaxBytesBeforeEvents || line_number_ > kMaxLinesBeforeEvents)) {
        notes_.early_end =
            absl::StrCat("the search for a first event stops at the limit of ",
                         kMaxBytesBeforeEvents >> 20, " MiB or ", kMaxLinesBeforeEvents, " lines");
        return notes_;
      }
      Scanner line(WithoutColour(*raw, plain_));
      line.SkipBlanks().SkipLastBlanks();
      // A task's name may begin with "#" too, but an event's line is indented.
      const bool comment = raw->starts_with("# ") || raw->starts_with("##");
      if (!html_ || IsInTraceBlock(line)) PS_RETURN_IF_ERROR(ReadLine(line.rest(), comment));
    }
    EmitHeldEvent();
    notes_.early_end = text_.fault();
    return notes_;
  }

 private:
  // Whether this line of a systrace HTML page is trace text. Old pages hold the text in a
  // JavaScript string, whose line endings this strips.
  bool IsInTraceBlock(Scanner& line) {
    if (line.TakeLast("\\")) line.TakeLast("\\n");
    if (line.rest().starts_with("</script")) in_block_ = false;
    if (line.rest().starts_with("# tracer") || line.rest().ends_with("# tracer: nop"))
      in_block_ = true;
    return in_block_;
  }

  absl::Status ReadLine(std::string_view text, bool comment) {
    EventLine& line = lines_[1 - held_];
    switch (comment ? LineKind::kUnrelated : ParseEventLine(text, line)) {
      case LineKind::kEvent: return Accept(line);
      case LineKind::kCounterClock:
        if (!any_event_) {
          return At(
              Here(),
              BadInput("this time has no unit; record with the trace clock \"mono\" or \"local\""));
        }
        [[fallthrough]];
      case LineKind::kDamaged:
        ++notes_.damaged_events;
        CountDamage();
        break;
      case LineKind::kUnrelated: ReadOtherLine(text); break;
    }
    return absl::OkStatus();
  }

  // Each event is held back until the next event arrives, whose time shows whether the held event's
  // time is plausible.
  absl::Status Accept(EventLine& line) {
    KernelEvent& event = line.event;
    if (!text_.line_was_ended()) {
      // The line is incomplete, so its last number may have lost digits.
      event.second.priority = std::nullopt;
      if (event.kind != KernelEvent::Kind::kSwitch) event.task.priority = std::nullopt;
    }
    notes_.old_kernel = notes_.old_kernel || line.old_kernel;
    if (!std::exchange(any_event_, true)) listener_.on_header(notes_);
    if (holding_ && lines_[held_].event.time > event.time + kClockSkew &&
        event.time + kClockSkew >= latest_) {
      ++notes_.misplaced_events;
      lines_[held_].event.time = event.time;
    }
    EmitHeldEvent();
    held_ = 1 - held_;
    holding_ = true;
    if (event.time - std::min(earliest_, event.time) > kLongestRun) {
      holding_ = false;
      CountDamage();
    }
    return absl::OkStatus();
  }

  void EmitHeldEvent() {
    if (!std::exchange(holding_, false)) return;
    KernelEvent& event = lines_[held_].event;
    if (event.time + kClockSkew < latest_) ++notes_.misplaced_events;
    latest_ = event.time = std::max(event.time, latest_);
    earliest_ = std::min(earliest_, latest_);
    listener_.on_event(event);
  }

  void ReadOtherLine(std::string_view line) {
    TracedMachine& machine = notes_.machine;
    Scanner start(line);
    if (start.Take(kRecorderComment)) {
      if (!ReadRecorderComment(line, machine, notes_.recorder)) CountDamage();
    } else if (int cpus = 0;
               (start.Take("cpus=") && start.TakeNumber(cpus)) ||
               (line.starts_with('#') && (After("#P:", line).TakeNumber(cpus) ||
                                          After("nrcpus online : ", line).TakeNumber(cpus)))) {
      machine.cpus = std::clamp(cpus, 0, kMaxCpus);
    }
    if (line.starts_with("# os release : ")) machine.kernel = After(" : ", line).TakeWord();
    ReadLoss(line);
    const bool cut = !text_.line_was_ended() && any_event_ && !line.empty() && !html_ &&
                     line.find(": ") == std::string_view::npos && !line.starts_with('#');
    const bool mangled = !any_event_ && !line.starts_with('#') &&
                         line.find("sched_switch:") != std::string_view::npos;
    if (mangled) ++notes_.damaged_events;
    if (cut || mangled || line.find('\0') != std::string_view::npos) CountDamage();
  }

  void ReadLoss(std::string_view line) {
    uint32_t count = 1;
    Cpu cpu = kNoCpu;
    if (line.ends_with(" EVENTS]") || line.ends_with("EVENTS DROPPED]")) {
      Scanner marker = After("CPU:", line);
      if (!marker.TakeNumber(cpu) || !marker.Take(" [")) return;
      marker.Take("LOST ");
      marker.TakeNumber(count);
    } else if (After("PERF_RECORD_LOST lost ", line).TakeNumber(count)) {
      After(" [", line).TakeNumber(cpu);
    } else {
      Scanner entries = After("# entries-in-buffer/entries-written: ", line);
      uint32_t kept = 0;
      if (!entries.TakeNumber(kept) || !entries.Take("/") || !entries.TakeNumber(count) ||
          count < kept)
        return;
      count -= kept;
    }
    notes_.lost_events += count;
    if (cpu < 0 || cpu >= kMaxCpus) return;
    EmitHeldEvent();
    listener_.on_loss(cpu);
  }

  void CountDamage() {
    if (notes_.damaged_lines++ == 0) notes_.first_damaged_line = line_number_;
  }

  Origin Here() const {
    return {file_,
            static_cast<int>(std::min<int64_t>(line_number_, std::numeric_limits<int>::max()))};
  }

  TextStream& text_;
  const std::string& file_;
  const TraceListener& listener_;
  const bool html_;
  bool in_block_ = false;
  int64_t line_number_ = 0;
  std::string plain_;
  TraceNotes notes_;

  std::array<EventLine, 2> lines_;
  int held_ = 0;
  bool holding_ = false;
  bool any_event_ = false;
  Time earliest_ = kNever;
  Time latest_{};
};

}  // namespace

absl::StatusOr<TraceNotes> ScanTrace(TextStream& text, const std::string& file,
                                     const TraceListener& listener) {
  return TraceScan(text, file, listener).Run();
}

bool BeginsAsTrace(TextStream& text) {
  std::string plain;
  const std::string_view head = WithoutColour(text.Peek(kHeadBytes), plain);
  if (text.from_trace_tool() || IsHtml(head) || head.starts_with("# tracer:")) return true;
  const std::vector<std::string> lines =
      absl::StrSplit(std::string(head), absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  EventLine parsed;
  for (const std::string& line : lines) {
    if (Trimmed(line).starts_with('#')) continue;
    if (ParseEventLine(line, parsed) != LineKind::kUnrelated) return true;
    // trace-cmd's preamble is the only one that could be taken for TOML.
    const bool preamble = line.starts_with("cpus=") || line.starts_with("version = ");
    if (!preamble && line.find(" = ") < line.find(": ")) return false;
  }
  return std::ranges::any_of(lines,
                             [](const std::string& line) { return line.starts_with("cpus="); }) &&
         std::ranges::all_of(lines, [](const std::string& line) {
           return line.starts_with("cpus=") || line.starts_with("version = ") ||
                  line.find('=') == std::string_view::npos;
         });
}

}  // namespace plugsched
