// The numbers of the fields are those in Perfetto's protos/perfetto/trace/ftrace.
#include "framework/trace/perfetto_bundle.h"

#include <algorithm>
#include <array>
#include <limits>

#include "framework/trace/event_fields.h"
#include "framework/trace/protobuf_message.h"

namespace plugsched {
namespace {

namespace bundle_field {
enum : uint32_t { kCpu = 1, kEvent = 2, kLostEvents = 3, kCompactSched = 4 };
}

namespace event_field {
enum : uint32_t {
  kTimestamp = 1,
  kPid = 2,
  kSwitch = 4,
  kCommonFlags = 5,
  kWakeup = 17,
  kWaking = 20,
  kWakeupNew = 114,
  kNewTask = 235,
  kRename = 236,
  kExec = 237,
  kExit = 238,
  kFork = 239,
  kMigrate = 491,
};
}

// Each of these fields but the names is a column, with one number for each switch or wake-up.
namespace compact_field {
enum : uint32_t {
  kSwitchTime = 1,
  kSwitchState = 2,
  kSwitchTid = 3,
  kSwitchPriority = 4,
  kNames = 5,
  kSwitchName = 6,
  kWakingTime = 7,
  kWakingTid = 8,
  kWakingTarget = 9,
  kWakingPriority = 10,
  kWakingName = 11,
  kWakingFlags = 12,
  kEnd,
};
}

constexpr uint64_t kLatestTimestamp = 9'000'000'000'000'000'000U;

// The state of one call of DecodeBundle.
class BundleDecoder {
 public:
  explicit BundleDecoder(NameTable& names) : names_(names) {}

  std::optional<PerfettoBundle> Decode(std::string_view message) {
    ForEachField(message, [&](const ProtoField& field) {
      switch (field.id) {
        case bundle_field::kCpu: bundle_.cpu = CpuOrNone(static_cast<int64_t>(field.number)); break;
        case bundle_field::kEvent: AddEvent(field.bytes); break;
        case bundle_field::kLostEvents: bundle_.after_loss = field.number != 0; break;
        case bundle_field::kCompactSched: AddCompactEvents(field.bytes); break;
        default: break;
      }
    });
    if (impossible_ || bundle_.cpu == kNoCpu) return std::nullopt;
    for (PerfettoEvent& event : bundle_.events) event.cpu = bundle_.cpu;
    return std::move(bundle_);
  }

 private:
  using Kind = KernelEvent::Kind;
  using Columns = std::array<std::vector<uint64_t>, compact_field::kEnd>;

  void AddEvent(std::string_view message) {
    PerfettoEvent event;
    uint64_t timestamp = 0;
    bool wanted = false;
    ForEachField(message, [&](const ProtoField& field) {
      switch (field.id) {
        case event_field::kTimestamp: timestamp = field.number; break;
        case event_field::kPid:
          event.current = std::max(static_cast<Tid>(field.number), kUnknownTid);
          break;
        case event_field::kCommonFlags: event.context = ContextOfFlags(field.number); break;
        default: wanted = ReadPayload(field, event) || wanted;
      }
    });
    if (wanted) Add(event, timestamp);
  }

  // Returns false if the field is not a scheduler event.
  bool ReadPayload(const ProtoField& field, PerfettoEvent& event) {
    switch (field.id) {
      case event_field::kSwitch: ReadSwitch(SmallMessage(field.bytes), event); break;
      case event_field::kWaking: ReadWakeup(SmallMessage(field.bytes), Kind::kWaking, event); break;
      case event_field::kWakeup: ReadWakeup(SmallMessage(field.bytes), Kind::kWakeup, event); break;
      case event_field::kWakeupNew: ReadWakeup(SmallMessage(field.bytes), Kind::kNew, event); break;
      case event_field::kMigrate:
        ReadWakeup(SmallMessage(field.bytes), Kind::kMigrate, event);
        break;
      case event_field::kNewTask: ReadNewTask(SmallMessage(field.bytes), event); break;
      case event_field::kFork: ReadFork(SmallMessage(field.bytes), event); break;
      case event_field::kExec: ReadExec(SmallMessage(field.bytes), event); break;
      case event_field::kExit: ReadExit(SmallMessage(field.bytes), event); break;
      case event_field::kRename: ReadRename(SmallMessage(field.bytes), event); break;
      default: return false;
    }
    return true;
  }

  void ReadSwitch(const SmallMessage& fields, PerfettoEvent& event) {
    enum : uint32_t {
      kPrevComm = 1,
      kPrevPid,
      kPrevPrio,
      kPrevState,
      kNextComm,
      kNextPid,
      kNextPrio
    };
    event.kind = Kind::kSwitch;
    event.task = TaskOf(fields.Number(kPrevPid), fields.Bytes(kPrevComm));
    event.second = TaskOf(fields.Number(kNextPid), fields.Bytes(kNextComm));
    if (fields.Has(kPrevPrio)) event.task.priority = static_cast<int16_t>(fields.Number(kPrevPrio));
    if (fields.Has(kNextPrio))
      event.second.priority = static_cast<int16_t>(fields.Number(kNextPrio));
    event.state_bits = static_cast<uint16_t>(fields.Number(kPrevState));
  }

  // A migration has its destination where a wake-up has its target.
  void ReadWakeup(const SmallMessage& fields, Kind kind, PerfettoEvent& event) {
    enum : uint32_t { kComm = 1, kPid, kPrio, kTargetCpu = 5 };
    event.kind = kind;
    event.task = TaskOf(fields.Number(kPid), fields.Bytes(kComm));
    if (fields.Has(kPrio)) event.task.priority = static_cast<int16_t>(fields.Number(kPrio));
    if (fields.Has(kTargetCpu)) event.target = CpuOrNone(fields.Int32(kTargetCpu));
  }

  void ReadNewTask(const SmallMessage& fields, PerfettoEvent& event) {
    enum : uint32_t { kPid = 1, kComm, kCloneFlags };
    constexpr uint64_t kCloneThread = 0x10000;
    event.kind = Kind::kFork;
    event.second = TaskOf(fields.Number(kPid), fields.Bytes(kComm));
    event.forks_thread = (fields.Number(kCloneFlags) & kCloneThread) != 0;
    event.forks_process = !event.forks_thread;
  }

  void ReadFork(const SmallMessage& fields, PerfettoEvent& event) {
    enum : uint32_t { kParentComm = 1, kParentPid, kChildComm, kChildPid };
    event.kind = Kind::kFork;
    event.task = TaskOf(fields.Number(kParentPid), fields.Bytes(kParentComm));
    event.second = TaskOf(fields.Number(kChildPid), fields.Bytes(kChildComm));
  }

  void ReadExec(const SmallMessage& fields, PerfettoEvent& event) {
    enum : uint32_t { kFilename = 1, kPid, kOldPid };
    event.kind = Kind::kExec;
    event.task = TaskOf(fields.Number(kPid), NameAfterExec(fields.Bytes(kFilename)));
    event.second = TaskOf(fields.Number(fields.Has(kOldPid) ? kOldPid : kPid), "");
  }

  void ReadExit(const SmallMessage& fields, PerfettoEvent& event) {
    enum : uint32_t { kComm = 1, kPid };
    event.kind = Kind::kExit;
    event.task = TaskOf(fields.Number(kPid), fields.Bytes(kComm));
  }

  void ReadRename(const SmallMessage& fields, PerfettoEvent& event) {
    enum : uint32_t { kPid = 1, kNewComm = 3 };
    event.kind = Kind::kOther;
    event.task = TaskOf(fields.Number(kPid), fields.Bytes(kNewComm));
  }

  void AddCompactEvents(std::string_view message) {
    Columns columns;
    compact_names_.clear();
    ForEachField(message, [&](const ProtoField& field) {
      if (field.id == compact_field::kNames) {
        compact_names_.push_back(field.bytes);
      } else if (field.id < columns.size()) {
        const char* next = field.bytes.data();
        // A writer may also give each number a field of its own.
        if (next == nullptr) columns[field.id].push_back(field.number);
        const char* const end = next + field.bytes.size();
        while (next != end) columns[field.id].push_back(protozero::decode_varint(&next, end));
      }
    });
    // If a task is woken and run in the same nanosecond, the wake-up came first.
    AddCompactWakeups(columns);
    AddCompactSwitches(columns);
  }

  void AddCompactWakeups(const Columns& columns) {
    const std::vector<uint64_t>& flags = columns[compact_field::kWakingFlags];
    uint64_t timestamp = 0;
    for (size_t row = 0; row < columns[compact_field::kWakingTime].size(); ++row) {
      const auto cell = [&](uint32_t column) { return ItemAt(columns[column], row); };
      PerfettoEvent event{.kind = Kind::kWaking};
      event.task = TaskOf(cell(compact_field::kWakingTid),
                          ItemAt(compact_names_, cell(compact_field::kWakingName)));
      event.task.priority = static_cast<int16_t>(cell(compact_field::kWakingPriority));
      event.target = CpuOrNone(static_cast<int64_t>(cell(compact_field::kWakingTarget)));
      if (!flags.empty()) event.context = ContextOfFlags(ItemAt(flags, row));
      timestamp += cell(compact_field::kWakingTime);
      Add(event, timestamp);
    }
  }

  void AddCompactSwitches(const Columns& columns) {
    uint64_t timestamp = 0;
    for (size_t row = 0; row < columns[compact_field::kSwitchTime].size(); ++row) {
      const auto cell = [&](uint32_t column) { return ItemAt(columns[column], row); };
      PerfettoEvent event{.kind = Kind::kSwitch};
      event.second = TaskOf(cell(compact_field::kSwitchTid),
                            ItemAt(compact_names_, cell(compact_field::kSwitchName)));
      event.second.priority = static_cast<int16_t>(cell(compact_field::kSwitchPriority));
      event.state_bits = static_cast<uint16_t>(cell(compact_field::kSwitchState));
      timestamp += cell(compact_field::kSwitchTime);
      Add(event, timestamp);
    }
  }

  template <class Item>
  Item ItemAt(const std::vector<Item>& items, uint64_t index) {
    if (index < items.size()) return items[index];
    impossible_ = true;
    return Item();
  }

  PerfettoEvent::Task TaskOf(uint64_t tid, std::string_view name) {
    impossible_ = impossible_ || tid > uint64_t{std::numeric_limits<Tid>::max()};
    return {static_cast<Tid>(tid), names_.IdOf(name.substr(0, name.find('\0')))};
  }

  void Add(PerfettoEvent event, uint64_t timestamp) {
    impossible_ = impossible_ || timestamp > kLatestTimestamp;
    if (impossible_) return;
    event.time = Time(static_cast<int64_t>(timestamp));
    bundle_.events.push_back(event);
  }

  NameTable& names_;
  PerfettoBundle bundle_;
  std::vector<std::string_view> compact_names_;
  bool impossible_ = false;
};

}  // namespace

std::optional<PerfettoBundle> DecodeBundle(std::string_view message, NameTable& names) {
  return BundleDecoder(names).Decode(message);
}

}  // namespace plugsched
