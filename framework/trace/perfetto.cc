// A Perfetto trace is a series of packets, each of which is field 1 of one endless message. The
// numbers of the fields are those in Perfetto's protos/perfetto/trace/trace_packet.proto and the
// files that it imports.
#include "framework/trace/perfetto.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "framework/model/machine.h"
#include "framework/model/text.h"
#include "framework/os/decompression.h"
#include "framework/trace/perfetto_merge.h"
#include "framework/trace/protobuf_message.h"

namespace plugsched {
namespace {

namespace packet_field {
enum : uint32_t {
  kFtraceEvents = 1,
  kProcessTree = 2,
  kSequenceId = 10,
  kFtraceStats = 34,
  kPreviousPacketDropped = 42,
  kSystemInfo = 45,
  kDeflatedPackets = 50,
  kMachineId = 98,
  kZstdPackets = 133,
};
}

constexpr char kPacketTag = 0x0a;
constexpr size_t kMaxFrameBytes = 11;  // the tag and the packet's length
constexpr size_t kMaxPacketBytes = size_t{16} << 20;
constexpr size_t kMaxUnpackedBytes = size_t{256} << 20;

// Consumes the tag and the length of a packet, and returns the length.
std::optional<size_t> TakePacketLength(std::string_view& bytes) {
  if (!bytes.starts_with(kPacketTag)) return std::nullopt;
  const char* next = bytes.data() + 1;
  try {
    const uint64_t length = protozero::decode_varint(&next, bytes.data() + bytes.size());
    bytes.remove_prefix(next - bytes.data());
    return length;
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
}

// Passes each packet to `read`, which returns false to stop. Returns why the packets ended before
// the stream did, or "".
template <class Read>
std::string ForEachPacket(TextStream& bytes, const Read& read) {
  for (size_t offset = 0; !bytes.Peek(1).empty();) {
    std::string_view frame = bytes.Peek(kMaxFrameBytes);
    const size_t peeked = frame.size();
    const std::optional<size_t> length = TakePacketLength(frame);
    if (!length) return absl::StrCat("no packet begins at byte ", offset);
    if (*length > kMaxPacketBytes) {
      return absl::StrCat("the packet at byte ", offset, " is over the limit of ",
                          kMaxPacketBytes >> 20, " MiB");
    }
    const size_t frame_bytes = bytes.Take(peeked - frame.size()).size();
    const std::string_view packet = bytes.Take(*length);
    if (packet.size() < *length)
      return absl::StrCat("the packet at byte ", offset, " is cut short");
    offset += frame_bytes + *length;
    if (!read(packet, offset)) return "it is too long";
  }
  return bytes.fault();
}

// The fields of a packet that matter here.
struct PerfettoPacket {
  explicit PerfettoPacket(std::string_view message) {
    ForEachField(message, [&](const ProtoField& field) {
      switch (field.id) {
        case packet_field::kSequenceId: sequence = field.number; break;
        case packet_field::kPreviousPacketDropped: after_drop = field.number != 0; break;
        case packet_field::kMachineId: from_other_machine = field.number != 0; break;
        case packet_field::kFtraceEvents:
        case packet_field::kProcessTree:
        case packet_field::kFtraceStats:
        case packet_field::kSystemInfo:
        case packet_field::kDeflatedPackets:
        case packet_field::kZstdPackets: payload = field; break;
        default: break;
      }
    });
  }

  ProtoField payload;
  uint64_t sequence = 0;
  bool after_drop = false;
  bool from_other_machine = false;
};

// The state of one call of ScanPerfetto.
class PerfettoScan {
 public:
  PerfettoScan(EventSequence& events, size_t window)
      : notes_(events.notes()), merge_(names_, window, events) {}

  void Run(TextStream& bytes) {
    notes_.early_end = ForEachPacket(bytes, [&](std::string_view packet, size_t /*end*/) {
      if (const std::optional<ProtoField> compressed = ReadPacket(packet)) Unpack(*compressed);
      return true;
    });
    merge_.Finish();
    notes_.lost_events = std::max(notes_.lost_events, overruns_);
    if (damaged_packets_ > 0) {
      notes_.caveats.push_back({"damaged_packets", damaged_packets_,
                                Counted(damaged_packets_, "damaged packet") + " skipped", true});
    }
    if (other_machines_bundles_ > 0) {
      notes_.caveats.push_back({"other_machines", other_machines_bundles_,
                                "the events of other machines, such as guests, left out"});
    }
  }

 private:
  // If the packet holds compressed packets, returns them unread.
  std::optional<ProtoField> ReadPacket(std::string_view message) {
    try {
      const PerfettoPacket packet(message);
      const ProtoField& payload = packet.payload;
      if (packet.from_other_machine) {
        if (payload.id == packet_field::kFtraceEvents) ++other_machines_bundles_;
        return std::nullopt;
      }
      if (packet.after_drop && ftrace_sequences_.contains(packet.sequence)) {
        ++notes_.lost_events;
        merge_.AddLoss();
      }
      switch (payload.id) {
        case packet_field::kFtraceEvents: ReadBundle(packet); break;
        case packet_field::kProcessTree: ReadProcessTree(payload.bytes); break;
        case packet_field::kFtraceStats: ReadStats(payload.bytes); break;
        case packet_field::kSystemInfo: ReadSystemInfo(SmallMessage(payload.bytes)); break;
        case packet_field::kDeflatedPackets:
        case packet_field::kZstdPackets: return payload;
        default: break;
      }
    } catch (const protozero::exception&) {
      CountDamage();
    }
    return std::nullopt;
  }

  void Unpack(const ProtoField& compressed) {
    const auto decompress = compressed.id == packet_field::kZstdPackets ? Unpacked : Inflated;
    TextStream bytes(decompress(BytesSource(std::string(compressed.bytes))));
    const std::string fault = ForEachPacket(bytes, [&](std::string_view packet, size_t end) {
      // Perfetto never compresses twice.
      if (ReadPacket(packet)) CountDamage();
      return end <= kMaxUnpackedBytes;
    });
    if (!fault.empty()) CountDamage();
  }

  void ReadBundle(const PerfettoPacket& packet) {
    ftrace_sequences_.insert(packet.sequence);
    if (std::optional<PerfettoBundle> bundle = DecodeBundle(packet.payload.bytes, names_)) {
      merge_.Add(*std::move(bundle));
    } else {
      CountDamage();
    }
  }

  void ReadProcessTree(std::string_view message) {
    enum : uint32_t { kProcesses = 1, kThreads };
    enum : uint32_t { kId = 1, kThreadName, kThreadGroup };
    ForEachField(message, [&](const ProtoField& field) {
      if (field.id != kProcesses && field.id != kThreads) return;
      const SmallMessage entry(field.bytes);
      if (field.id == kProcesses) {
        merge_.AddThread(entry.Int32(kId), entry.Int32(kId), NameTable::kNoName);
      } else {
        merge_.AddThread(entry.Int32(kId), entry.Int32(kThreadGroup),
                         names_.IdOf(entry.Bytes(kThreadName)));
      }
    });
  }

  // The kernel's counts of overwritten events are given for the start and the end of the trace.
  void ReadStats(std::string_view message) {
    constexpr uint32_t kCpuStats = 2;
    constexpr uint32_t kOverrun = 3;
    int64_t total = 0;
    ForEachField(message, [&](const ProtoField& field) {
      if (field.id == kCpuStats)
        total += static_cast<uint32_t>(SmallMessage(field.bytes).Number(kOverrun));
    });
    const int64_t first = first_overruns_.value_or(total);
    first_overruns_ = first;
    overruns_ = std::max(overruns_, total - first);
  }

  // The field "hz" is not read. It is the unit of times in /proc, which is 100 at any tick rate.
  void ReadSystemInfo(const SmallMessage& info) {
    constexpr uint32_t kUtsname = 1;
    constexpr uint32_t kRelease = 3;
    constexpr uint32_t kNumCpus = 8;
    if (info.Has(kUtsname))
      notes_.machine.kernel = SmallMessage(info.Bytes(kUtsname)).Bytes(kRelease);
    if (info.Has(kNumCpus)) notes_.configured_cpus = std::clamp(info.Int32(kNumCpus), 0, kMaxCpus);
  }

  void CountDamage() {
    ++damaged_packets_;
    merge_.AddLoss();
  }

  TraceNotes& notes_;
  NameTable names_;
  PerfettoMerge merge_;
  absl::flat_hash_set<uint64_t> ftrace_sequences_;  // the writers that have sent bundles
  int64_t damaged_packets_ = 0;
  int64_t other_machines_bundles_ = 0;
  std::optional<int64_t> first_overruns_;
  int64_t overruns_ = 0;
};

}  // namespace

// The tag of a packet is also a line feed, so text must be told apart: it has no low control codes.
bool BeginsAsPerfetto(std::string_view head) {
  constexpr size_t kExamined = 256;
  const bool binary = std::ranges::any_of(head.substr(0, kExamined),
                                          [](unsigned char byte) { return byte < '\t'; });
  const std::optional<size_t> length = TakePacketLength(head);
  if (!binary || !length) return false;
  return *length >= head.size() || head[*length] == kPacketTag;
}

void ScanPerfetto(TextStream& bytes, EventSequence& events, size_t window) {
  PerfettoScan(events, window).Run(bytes);
}

}  // namespace plugsched
