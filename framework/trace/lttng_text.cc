#include "framework/trace/lttng_text.h"

#include <algorithm>
#include <limits>
#include <set>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/trace/event_fields.h"
#include "framework/trace/event_header.h"
#include "framework/trace/lttng_line.h"

namespace plugsched {
namespace {

// Turns babeltrace's times into a clock that does not jump. By default they are the local time of
// day, which jumps at midnight and when summer time begins or ends.
class LttngClock {
 public:
  LineKind Read(const LttngLine& line, Time& time) {
    Scanner text(line.time);
    const LineKind kind = TakeLastSeconds(text, time);
    if (kind != LineKind::kEvent || text.rest().empty()) return kind;
    uint8_t minutes = 0;
    uint8_t hours = 0;
    if (!text.TakeLast(":") || text.TakeLastNumber(minutes) == 0 || !text.TakeLast(":") ||
        text.TakeLastNumber(hours) == 0 || time > std::chrono::minutes(1))
      return LineKind::kDamaged;
    time += std::chrono::hours(hours) + std::chrono::minutes(minutes);
    if (previous_) offset_ -= Jump(time - *previous_, line.delta);
    offset_ = std::clamp(offset_, Duration(0), 2 * kLongestRun);
    previous_ = time;
    time += offset_;
    return LineKind::kEvent;
  }

 private:
  static constexpr Duration kDay = std::chrono::hours(24);

  // Lines may have been filtered out, so the delta is trusted only where it differs from the step
  // as two time zones would.
  static Duration Jump(Duration step, std::string_view delta_text) {
    constexpr Duration kZoneUnit = std::chrono::minutes(15);
    Scanner text(delta_text);
    if (Duration delta{}; TakeLastSeconds(text, delta) == LineKind::kEvent && delta < kDay &&
                          (step - delta) % kZoneUnit == Duration(0)) {
      return step - delta;
    }
    return step < -kDay / 2 ? -kDay : Duration(0);
  }

  std::optional<Time> previous_;
  Duration offset_ = kDay;  // leaves room for a jump forwards
};

// LTTng has no interrupt flags, but it may have events for the start and the end of each interrupt.
class LttngInterrupts {
 public:
  static bool IsInterruptEvent(std::string_view event) {
    return (event.ends_with("_entry") || event.ends_with("_exit")) &&
           (Contains(event, "softirq_") || Contains(event, "irq_handler_") ||
            Contains(event, "hrtimer_expire_") || Contains(event, "irq_vectors_"));
  }

  void Add(std::string_view event, Cpu cpu) {
    const bool soft = Contains(event, "softirq_");
    has_soft_ = has_soft_ || soft;
    has_timers_ = has_timers_ || Contains(event, "timer_");
    int64_t& depth = soft ? depths_[cpu].soft : depths_[cpu].hard;
    depth = std::max<int64_t>(0, depth + (event.ends_with("_entry") ? 1 : -1));
  }

  // No interrupt lasts across a context switch, so this repairs the loss of an exit event.
  void AddSwitch(Cpu cpu) { depths_[cpu] = {}; }

  KernelEvent::Context ContextOn(Cpu cpu) {
    using enum KernelEvent::Context;
    if (depths_[cpu].hard > 0) return kHardInterrupt;
    if (depths_[cpu].soft > 0) return kSoftInterrupt;
    return has_soft_ && has_timers_ ? kTask : kUnknown;
  }

 private:
  struct Depth {
    int64_t hard = 0;
    int64_t soft = 0;
  };

  absl::flat_hash_map<Cpu, Depth> depths_;
  bool has_soft_ = false;
  bool has_timers_ = false;
};

// The state of one call of ScanLttngText.
class LttngScan {
 public:
  LttngScan(TraceLines& lines, EventSequence& events)
      : lines_(lines), events_(events), notes_(events.notes()) {}

  absl::Status Run() {
    while (const std::optional<std::string_view> raw = lines_.Next(events_.has_events())) {
      const std::string_view text = Scanner(*raw).SkipBlanks().SkipLastBlanks().rest();
      const std::optional<LttngLine> line = SplitLttngLine(text);
      if (line && text.ends_with('}')) {
        PS_RETURN_IF_ERROR(ReadEvent(*line));
      } else if (!text.starts_with('#')) {
        ReadOtherLine(text);
      }
    }
    notes_.machine.cpus = static_cast<int>(online_cpus_.size());
    return absl::OkStatus();
  }

 private:
  using Kind = KernelEvent::Kind;

  // babeltrace writes its warnings to standard error, so they may interrupt any line, and their
  // place does not show when the events were lost.
  void ReadOtherLine(std::string_view text) {
    const bool warns = Contains(text, "Tracer discarded ") || Contains(text, "Tracer lost ") ||
                       Contains(text, "Tracer may have discarded ");
    uint32_t count = 1;
    After("Tracer discarded ", text).TakeNumber(count);
    if (warns) notes_.lost_events += count;
    if (Contains(text, "sched_") && !text.starts_with("WARNING") &&
        !text.starts_with("[warning]")) {
      lines_.CountDamagedEvent();
    } else if (!warns && !lines_.was_ended() && text.starts_with('[')) {
      lines_.CountDamage();
    }
  }

  absl::Status ReadEvent(const LttngLine& line) {
    Scanner name(line.event);
    from_perf_ = name.Take("sched:");
    name.Take("kernel:");
    const auto* const known = std::ranges::find(kKernelEventNames, name.rest());
    const LineKind time = clock_.Read(line, event_.time);
    if (known == kKernelEventNames.end()) {
      ReadOtherEvent(name.rest(), line.fields);
      return absl::OkStatus();
    }
    if (!events_.has_events()) {
      if (time == LineKind::kCounterClock)
        return lines_.ErrorHere("this time has no unit; run babeltrace without --clock-cycles");
      host_ = line.host;
    }
    fields_.Parse(line.fields);
    event_.kind = static_cast<Kind>(known - kKernelEventNames.begin());
    if (time != LineKind::kEvent || !ReadContext() || !ReadTasks()) {
      lines_.CountDamagedEvent();
    } else if (line.host != host_) {
      return lines_.ErrorHere(absl::StrCat("this event is from ", Quoted(line.host),
                                           ", and earlier ones are from ", Quoted(host_),
                                           "; run babeltrace on the trace of one machine"));
    } else if (!events_.Add(event_)) {
      lines_.CountDamage();
    }
    return absl::OkStatus();
  }

  void ReadOtherEvent(std::string_view name, std::string_view fields) {
    if (LttngInterrupts::IsInterruptEvent(name)) {
      fields_.Parse(fields);
      interrupts_.Add(name, CpuOfEvent());
    } else if (name == "lttng_statedump_process_state") {
      fields_.Parse(fields);
      processes_[TidIn("tid")] = TidIn("pid");
      // LTTng dropped this field in version 2.12, years before Linux 6.6.
      if (fields_.Number("ns_level")) notes_.old_kernel = true;
    } else if (name == "lttng_statedump_cpu_topology") {
      fields_.Parse(fields);
      if (const Cpu cpu = CpuIn("cpu_id"); cpu != kNoCpu) online_cpus_.insert(cpu);
    }
  }

  bool ReadContext() {
    event_.cpu = CpuOfEvent();
    event_.current = TidIn("common_pid");
    event_.process = TidIn("perf_pid");
    if (event_.kind == Kind::kSwitch) interrupts_.AddSwitch(event_.cpu);
    const std::optional<int64_t> flags = fields_.Number("common_flags");
    event_.context = flags ? ContextOfFlags(*flags) : interrupts_.ContextOn(event_.cpu);
    return event_.cpu != kNoCpu;
  }

  // Only a switch's priorities are read, because in other events their offset depends on the
  // version of LTTng.
  bool ReadTasks() {
    event_.task.priority = event_.second.priority = std::nullopt;
    event_.target = CpuIn(event_.kind == Kind::kMigrate ? "dest_cpu" : "target_cpu");
    switch (event_.kind) {
      case Kind::kSwitch: return ReadSwitch();
      case Kind::kFork:
        if (!from_perf_) processes_[TidIn("child_tid")] = TidIn("child_pid");
        return ReadTask("parent_", event_.task) && ReadTask("child_", event_.second);
      case Kind::kExec:
        if (!ReadTask("", event_.task)) return false;
        event_.task.name = NameAfterExec(fields_.Text("filename"));
        return ReadTask("old_", event_.second);
      default: break;
    }
    if (const std::optional<int64_t> success = fields_.Number("success")) {
      notes_.old_kernel = true;
      if (*success == 0) event_.kind = Kind::kOther;
    }
    return ReadTask("", event_.task);
  }

  bool ReadSwitch() {
    const std::optional<int64_t> state = fields_.Number("prev_state");
    if (!state || !ReadTask("prev_", event_.task) || !ReadTask("next_", event_.second))
      return false;
    event_.state = StateOfBits(*state);
    event_.task.priority = PriorityIn("prev_prio");
    event_.second.priority = PriorityIn("next_prio");
    event_.current = event_.task.tid;
    if (const auto found = processes_.find(event_.current); found != processes_.end())
      event_.process = found->second;
    return true;
  }

  // LTTng calls a thread's id "tid", and the kernel calls it "pid".
  bool ReadTask(const std::string& prefix, TracedTask& task) {
    task.tid = TidIn(prefix + (from_perf_ ? "pid" : "tid"));
    task.name = fields_.Text(prefix + "comm");
    return task.tid != kUnknownTid;
  }

  // LTTng subtracts 100 from the kernel's priorities, so that nice 0 is 20.
  std::optional<int> PriorityIn(std::string_view key) const {
    constexpr int kOffset = 100;
    constexpr int kWeakest = 139;
    const std::optional<int64_t> number = fields_.Number(key);
    if (!number || *number < -kWeakest || *number > kWeakest) return std::nullopt;
    const auto priority = static_cast<int>(*number);
    return from_perf_ || priority + kOffset > kWeakest ? priority : priority + kOffset;
  }

  Tid TidIn(std::string_view key) const {
    const int64_t tid = fields_.Number(key).value_or(kUnknownTid);
    return tid >= 0 && tid <= std::numeric_limits<Tid>::max() ? static_cast<Tid>(tid) : kUnknownTid;
  }

  Cpu CpuIn(std::string_view key) const { return CpuOrNone(fields_.Number(key).value_or(kNoCpu)); }

  Cpu CpuOfEvent() const {
    const std::optional<int64_t> cpu = fields_.FirstNumber("cpu_id");
    return cpu ? CpuOrNone(*cpu) : CpuIn("perf_cpu");
  }

  TraceLines& lines_;
  EventSequence& events_;
  TraceNotes& notes_;
  LttngClock clock_;
  LttngInterrupts interrupts_;
  LttngFields fields_;
  KernelEvent event_;
  bool from_perf_ = false;  // the current event has the kernel's own fields, not LTTng's
  std::string host_;
  absl::flat_hash_map<Tid, Tid> processes_;  // by thread
  std::set<Cpu> online_cpus_;
};

}  // namespace

bool IsLttngLine(std::string_view line) {
  const std::optional<LttngLine> parts = SplitLttngLine(Scanner(line).SkipBlanks().rest());
  return parts && (Contains(parts->fields, "cpu_id = ") || Contains(parts->fields, "perf_ip = "));
}

absl::Status ScanLttngText(TraceLines& lines, EventSequence& events) {
  return LttngScan(lines, events).Run();
}

}  // namespace plugsched
