// The numbers of the fields are those in Perfetto's .proto files.
#include "framework/trace/perfetto.h"

#include "tests/trace/scanned.h"

namespace plugsched {
namespace {

std::string Varint(uint64_t number) {
  std::string bytes;
  for (; number >= 128; number >>= 7) bytes += static_cast<char>(number | 128);
  return bytes + static_cast<char>(number);
}
std::string Int(uint64_t field, int64_t number) { return Varint(field << 3) + Varint(number); }
std::string Nested(uint64_t field, const std::string& bytes) {
  return Varint(field << 3 | 2) + Varint(bytes.size()) + bytes;
}
std::string Column(uint64_t field, const std::vector<int64_t>& numbers) {
  std::string bytes;
  for (const int64_t number : numbers) bytes += Varint(number);
  return Nested(field, bytes);
}

std::string Packet(const std::string& fields) { return Nested(1, fields + Int(10, 1)); }
std::string Bundle(Cpu cpu, const std::string& fields) {
  return Packet(Nested(1, Int(1, cpu) + fields));
}
std::string FtraceEvent(Duration time, Tid current, int kind, const std::string& fields) {
  return Nested(2, Int(1, time.count()) + Int(2, current) + Nested(kind, fields));
}
std::string SwitchEvent(Duration time, Tid from, int state, Tid to) {
  return FtraceEvent(time, from, 4,
                     Nested(1, absl::StrCat("t", from)) + Int(2, from) + Int(3, 120) +
                         Int(4, state) + Nested(5, absl::StrCat("t", to)) + Int(6, to) +
                         Int(7, 120));
}
std::string SystemInfo(const std::string& release, int cpus) {
  return Packet(Nested(45, Nested(1, Nested(3, release)) + Int(3, 100) + Int(8, cpus)));
}

// A zlib stream of one stored block, after RFC 1950 and RFC 1951.
std::string Deflated(const std::string& bytes) {
  uint32_t low = 1;
  uint32_t high = 0;
  for (const unsigned char byte : bytes) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  const auto byte = [](size_t number) { return static_cast<char>(number); };
  const size_t size = bytes.size();
  return std::string{'x', 1, 1, byte(size), byte(size >> 8), byte(~size), byte(~size >> 8)} +
         bytes + std::string{byte(high >> 8), byte(high), byte(low >> 8), byte(low)};
}

// A zstd frame of one raw block, after RFC 8878.
std::string ZstdFrame(const std::string& bytes) {
  const size_t block = bytes.size() << 3 | 1;
  return std::string("\x28\xb5\x2f\xfd\0\0", 6) + static_cast<char>(block) +
         static_cast<char>(block >> 8) + '\0' + bytes;
}

// Task a runs from 1 to 4 ms, and an interrupt wakes b at 2 ms. Then b runs for 5 ms, at nice 5.
std::string CompactBundle() {
  return Bundle(
      0, Nested(4, Nested(5, "a") + Nested(5, "b") + Nested(5, "swapper") +
                       Column(1, {1'000'000, 3'000'000, 5'000'000}) + Column(2, {0, 1, 2}) +
                       Column(3, {7, 8, 0}) + Column(4, {120, 125, 120}) + Column(6, {0, 1, 2}) +
                       Column(7, {2'000'000}) + Column(8, {8}) + Column(9, {0}) +
                       Column(10, {125}) + Column(11, {1}) + Column(12, {9})));
}

TEST_CASE("Perfetto's compact events take their task from the switch before, compressed or not") {
  for (const std::string& trace : {CompactBundle(), Packet(Nested(50, Deflated(CompactBundle()))),
                                   Packet(Nested(133, ZstdFrame(CompactBundle())))}) {
    const std::vector<KernelEvent> events = Scan(trace).events;
    REQUIRE(events.size() == 4);
    CHECK(std::tuple(events[1].current, events[1].task.name, events[1].context) ==
          std::tuple(7, "b", KernelEvent::Context::kHardInterrupt));
    CHECK(std::tuple(events[2].task.name, events[2].second.priority) == std::tuple("a", 125));
    CHECK(events[3].state == KernelEvent::State::kUninterruptible);
    const Workload workload = Ok(ReadBytes(trace));
    CHECK(RunTimeOf(workload, "a") == 3ms);
    CHECK(RunTimeOf(workload, "b") == 5ms);
  }
}

TEST_CASE("Perfetto's bundles are merged in time, and events beyond the window are counted") {
  std::string trace;
  for (const Cpu cpu : {0, 1}) {
    for (int turn = 0; turn < 4; ++turn) {
      trace += Bundle(cpu, SwitchEvent(20ms * turn + 2ms * cpu, 0, 0, 1 + cpu) +
                               SwitchEvent(20ms * turn + 10ms, 1 + cpu, 1, 0));
    }
  }
  const Workload workload = Ok(ReadBytes(trace));
  CHECK(RunTimeOf(workload, "t1") == 4 * 10ms);
  CHECK(RunTimeOf(workload, "t2") == 4 * 8ms);
  const auto misplaced = [&](size_t window) {
    Scanned scanned;
    const TraceListener listener = scanned.Listener();
    EventSequence events(listener);
    TextStream bytes(BytesSource(trace));
    ScanPerfetto(bytes, events, window);
    events.Finish();
    CHECK(scanned.events.size() == 16);
    CHECK(std::ranges::is_sorted(scanned.events, {}, &KernelEvent::time));
    return events.notes().misplaced_events;
  };
  CHECK(misplaced(7) == 0);
  CHECK(misplaced(2) > 0);
}

TEST_CASE("Perfetto gives the kernel, and neither its hz nor its CPUs off line count") {
  const std::string events = Bundle(0, SwitchEvent(0s, 0, 0, 1) + SwitchEvent(2s, 1, 1, 0)) +
                             Bundle(2, SwitchEvent(1s, 0, 0, 2));
  const Workload workload = Ok(ReadBytes(events + SystemInfo("5.10.43-android12", 4)));
  CHECK(ModelOf(workload) == "cfs");
  CHECK(workload.hz != 100);
  CHECK(workload.machine.cpus == 2);
  CHECK(Ok(ReadBytes(SystemInfo("6.6.0", 4) + CompactBundle())).machine.cpus == 4);

  const std::string bit_64 = Bundle(0, SwitchEvent(0s, 1, 64, 0));
  CHECK(Scan(SystemInfo("4.9.0", 1) + bit_64).events.at(0).state == KernelEvent::State::kDead);
  CHECK(Scan(SystemInfo("4.14.0", 1) + bit_64).events.at(0).state == KernelEvent::State::kAsleep);
}

TEST_CASE("Perfetto gives forks once, and threads, names, execs and exits") {
  using enum KernelEvent::Kind;
  const Scanned scanned =
      Scan(Bundle(0, SwitchEvent(1ms, 0, 0, 5) +
                         FtraceEvent(2ms, 5, 235, Int(1, 6) + Nested(2, "t5") + Int(3, 0x10000)) +
                         FtraceEvent(3ms, 5, 239,
                                     Nested(1, "t5") + Int(2, 5) + Nested(3, "t5") + Int(4, 6)) +
                         FtraceEvent(4ms, 5, 114, Nested(1, "t5") + Int(2, 6) + Int(5, 1)) +
                         SwitchEvent(5ms, 5, 1, 6) +
                         FtraceEvent(6ms, 6, 236, Int(1, 6) + Nested(3, "pool")) +
                         Nested(4, Nested(5, "t5") + Column(1, {7'000'000}) + Column(2, {1}) +
                                       Column(3, {5}) + Column(4, {120}) + Column(6, {0})) +
                         FtraceEvent(8ms, 5, 237, Nested(1, "/bin/ls") + Int(2, 5) + Int(3, 5)) +
                         FtraceEvent(9ms, 5, 238, Nested(1, "ls") + Int(2, 5))) +
           Packet(Nested(2, Nested(2, Int(1, 5) + Int(3, 4)))));
  CHECK(scanned.OfKind(kFork).size() == 1);
  CHECK(scanned.OfKind(kFork).at(0).task.tid == 5);
  CHECK(scanned.OfKind(kNew).at(0).target == 1);
  CHECK(scanned.OfKind(kSwitch).at(2).task.name == "pool");
  CHECK(scanned.OfKind(kSwitch).at(2).process == 4);
  CHECK(scanned.OfKind(kExec).at(0).task.name == "ls");
  CHECK(scanned.OfKind(kExit).at(0).task.tid == 5);
}

TEST_CASE("a loss or damage in a Perfetto trace is reported, and nobody is charged for the gap") {
  const std::string before =
      Bundle(0, SwitchEvent(0ms, 0, 0, 1) + SwitchEvent(3ms, 1, 0, 2) + SwitchEvent(4ms, 2, 1, 1));
  const std::string last = SwitchEvent(50ms, 1, 1, 0);
  const std::vector<std::pair<std::string, std::string>> endings{
      {Bundle(0, Int(3, 1) + last), "lost_events"},
      {Packet(Int(42, 1)) + Bundle(0, last), "lost_events"},
      {Bundle(0, "\x12\x7f") + Bundle(0, last), "damaged_packets"},
      {Bundle(0, Nested(4, Column(1, {5}))) + Bundle(0, last), "damaged_packets"},
      {Packet(Nested(50, "junk")) + Bundle(0, last), "damaged_packets"},
      {Bundle(0, last).substr(0, 9), "truncated"},
      {Packet(Nested(1, last) + Int(98, 3)), "other_machines"}};
  for (const auto& ending : endings) {
    const Workload workload = Ok(ReadBytes(before + ending.first));
    CHECK_MESSAGE(CountOf(workload, ending.second) == 1, ending.second);
    CHECK(RunTimeOf(workload, "t1") == 3ms);
  }
  CHECK(ErrorOf(ReadBytes(SystemInfo("6.1", 2))) == Has{"Perfetto trace with no scheduler events"});
}

}  // namespace
}  // namespace plugsched
