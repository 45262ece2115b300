// The interpreter's shortcuts change no result: joined instructions, and accesses checked only
// once.
#include "framework/bpf/fusion.h"
#include "tests/bpf/assembly.h"

namespace plugsched::bpf {
namespace {

constexpr Address kData = AddressOf(kFirstObjectRegion);
constexpr Address kConstants = AddressOf(kFirstObjectRegion + 1);

bpf_insn Add(int dst, int32_t value) { return Raw(BPF_ALU64 | BPF_ADD, dst, 0, 0, value); }
bpf_insn Shift(int how, int dst) { return Raw(BPF_ALU64 | how, dst, 0, 0, 32); }
bpf_insn Skip(int distance) { return Raw(BPF_JMP | BPF_JA, 0, 0, distance); }
bpf_insn SkipIf(int condition, int dst, int32_t value, int distance) {
  return Raw(BPF_JMP | condition, dst, 0, distance, value);
}
bpf_insn Read(int dst, int src, int offset) {
  return Raw(BPF_LDX | BPF_MEM | BPF_DW, dst, src, offset);
}
bpf_insn Write(int dst, int offset, int src) {
  return Raw(BPF_STX | BPF_MEM | BPF_DW, dst, src, offset);
}

Code ReadOfConstantAddress(Address address, int offset) {
  return {Raw(BPF_LD | BPF_DW, 0, 0, 0, static_cast<int32_t>(OffsetOf(address))),
          Raw(0, 0, 0, 0, static_cast<int32_t>(RegionOf(address))), Read(0, 0, offset)};
}

// One machine, which runs the same code many times. It has 16 bytes of data and 8 of constants.
class Repeater {
 public:
  explicit Repeater(Code code) : object_(ObjectWith(std::move(code))) {}

  int64_t operator()(uint64_t first = 0, uint64_t second = 0) {
    return vm.Call(AddressOf(kCodeRegion), {first, second});
  }
  std::string FaultWith(uint64_t first = 0) {
    return FaultOf([&] { (*this)(first); });
  }
  void ResizeData(uint64_t size) { vm.Resize(object_.sections.front(), size); }

 private:
  static Object ObjectWith(Code code) {
    code.push_back(Exit());
    Object object{.sections = {{.name = "data", .address = kData, .size = 16, .is_writable = true},
                               {.name = "constants", .address = kConstants, .size = 8}}};
    Assemble(code, object);
    return object;
  }

  Object object_;
  FakeKernel kernel_;

 public:
  Vm vm{object_, kernel_, kTestCpus, kTestLimits};
};

TEST_CASE("a move is joined with the additions and the load that follow it") {
  Object object;
  Assemble({Move(2, 10), Add(2, -24), Add(2, 4), Read(2, 2, 12), Set(3, 0), Exit()}, object);
  const FusedInstruction fused = Fuse(object.code, 0);
  CHECK(fused.instruction.op == Op::kLoad64);
  CHECK(fused.instruction.src == 10);
  CHECK(fused.instruction.imm == -24 + 4 + 12);
  CHECK(fused.site == 3);
  CHECK(fused.next == 4);
}

TEST_CASE("joined instructions compute what they would one by one") {
  CHECK(Result({Move(0, 1), Add(0, 5), Add(0, -7)}, 100) == 98);
  CHECK(Result({Move(0, 1), Add(0, 1)}, INT64_MAX) == INT64_MIN);
  CHECK(Result({Move(0, 1), Move(0, 2)}, 100, 3) == 3);
  CHECK(Result({Add(1, 5), Move(0, 1)}, 100) == 105);
  CHECK(Result({Move(0, 1), Add(0, 3), Raw(BPF_ALU | BPF_MOV | BPF_X, 0, 0)}, kHigh - 1) == 2);
  CHECK(Result({Raw(BPF_ALU | BPF_MOV, 0, 0, 0, -1), Add(0, 1)}) == kHigh);
  CHECK(Result({Spill(1), Move(0, 10), Add(0, -16), Read(0, 0, 8)}, 7) == 7);
  CHECK(Result(Code(1000, Add(0, 3))) == 3000);
}

TEST_CASE("a pair of shifts by 32 widens the low half") {
  const auto shifted = [](bpf_insn second) {
    return Result({Move(0, 1), Add(0, -3), Shift(BPF_LSH, 0), second}, 5 * kHigh + 1);
  };
  CHECK(shifted(Shift(BPF_ARSH, 0)) == -2);
  CHECK(shifted(Shift(BPF_RSH, 0)) == kHigh - 2);
  CHECK(shifted(Shift(BPF_RSH, 1)) == -2 * kHigh);
  CHECK(shifted(Raw(BPF_ALU64 | BPF_ARSH, 0, 0, 0, 31)) == -4);
}

TEST_CASE("a jump may lead into the middle of joined instructions") {
  Repeater run({SkipIf(BPF_JEQ, 1, 0, 2), Set(0, 100), Add(0, 20), Add(0, 3)});
  CHECK(run(1) == 123);
  CHECK(run(0) == 3);
  CHECK(run(1) == 123);
}

TEST_CASE("a comparison of constants keeps the move, and is counted if it jumps back") {
  for (const int condition : {BPF_JEQ, BPF_JNE}) {
    for (const int value : {4, 5}) {
      const bool jumps = (value == 5) == (condition == BPF_JEQ);
      CHECK(Result({Set(0, 5), SkipIf(condition, 0, value, 1), Add(0, 10)}) == (jumps ? 5 : 15));
    }
  }
  CHECK(FaultIn({Set(0, 5), SkipIf(BPF_JEQ, 0, 5, -2)}) == Has("an endless loop"));
  CHECK(FaultIn({Skip(0), Skip(-2)}) == Has("an endless loop"));
}

TEST_CASE("a fault in joined instructions is blamed on the load") {
  Repeater run({Skip(1), Exit(), Move(0, 1), Add(0, 8), Read(0, 0, 0)});
  CHECK(run.FaultWith(kData + 8) == Has("read 8 bytes at offset 16 of data"));
  CHECK(run.vm.site() == 4U);
}

TEST_CASE("an access is checked again when its address changes") {
  Repeater read({Read(0, 1, 0)});
  read.vm.memory().Store(kData, std::array<int64_t, 2>{11, 22});
  CHECK(read(kData) == 11);
  CHECK(read(kData) == 11);
  CHECK(read(kData + 8) == 22);
  CHECK(read.FaultWith(kData + 9) == Has("at offset 9 of data, which has 16 bytes"));

  Repeater write({Write(1, 0, 2)});
  write(kData, 1);
  write(kData, 2);
  CHECK(write.FaultWith(kConstants) == Has("which is read-only"));
  write(kData + 8, 3);
  CHECK(write.vm.memory().Load<int64_t>(kData) == 2);
  CHECK(write.vm.memory().Load<int64_t>(kData + 8) == 3);

  CHECK(Repeater({Write(1, 0, 2)}).FaultWith(kConstants) == Has("which is read-only"));
  CHECK(Repeater({Raw(BPF_STX | BPF_ATOMIC | BPF_DW, 1, 2)}).FaultWith(kConstants) ==
        Has("which is read-only"));
}

TEST_CASE("an access to a region that can end is checked every time") {
  for (const bpf_insn access : {Read(0, 1, 0), Write(1, 0, 2)}) {
    Repeater run({access});
    const Address box = run.vm.memory().Allocate({"a box", 8});
    run(box);
    run.vm.memory().Free(box);
    run.vm.Reclaim();
    CHECK(run.FaultWith(box) == Has("which is freed"));
  }
}

TEST_CASE("a load of a global variable sees its new value, and its section's new size") {
  Repeater run(ReadOfConstantAddress(kData, 8));
  CHECK(run() == 0);
  run.ResizeData(1 << 19);
  run.vm.memory().Store(kData + 8, int64_t{7});
  CHECK(run() == 7);
  run.ResizeData(15);
  CHECK(run.FaultWith() == Has("which has 15 bytes"));
}

TEST_CASE("an access through the frame pointer follows a program that moves it") {
  CHECK(Result({Write(10, -16, 1), Spill(2), Add(10, -8), Fill(0)}, 11, 22) == 11);
  CHECK(FaultIn({Set(10, 8), Fill(0)}) == Has("at a null pointer"));
  CHECK(FaultIn({Raw(BPF_STX | BPF_ATOMIC | BPF_DW, 10, 10, -8, BPF_XCHG), Spill(1)}) ==
        Has("a stray pointer"));
}

TEST_CASE("the longest straight code does not exhaust the host's stack") {
  Object object;
  Code code(kMaxInstructions - 2, Raw(BPF_ALU64 | BPF_SUB, 0, 0, 0, 2));
  code.push_back(Exit());
  Assemble(code, object);
  FakeKernel kernel;
  Vm vm(object, kernel, kTestCpus);
  // Only the second run finds the instructions already linked to each other.
  for (int run = 0; run < 2; ++run)
    CHECK(static_cast<int64_t>(vm.Call(AddressOf(kCodeRegion), {})) == -2 * 999'998);
}

}  // namespace
}  // namespace plugsched::bpf
