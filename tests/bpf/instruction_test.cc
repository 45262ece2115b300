// The instructions of RFC 9669, from their encoding to their result.
#include "tests/bpf/assembly.h"

namespace plugsched::bpf {
namespace {

constexpr int64_t kMin32 = 0x8000'0000;  // the lowest 32-bit number, with zeros above it
constexpr int kSigned = 1;               // the offset of a signed division
constexpr int kSignExtending = 0x80;

TEST_CASE("arithmetic wraps, and a 32-bit operation clears the upper half") {
  struct Case {
    const char* name;
    int operation;
    int64_t left;
    int32_t right;
    int64_t in_64_bits, in_32_bits;
    int offset = 0;
  };
  const Case cases[] = {
      {"add", BPF_ADD, 0xffff'ffff, 2, kHigh + 1, 1},
      {"subtract", BPF_SUB, 1, 2, -1, 0xffff'ffff},
      {"multiply", BPF_MUL, 0x1'0001, 0x1'0000, kHigh + 0x1'0000, 0x1'0000},
      {"divide", BPF_DIV, kHigh + 6, 2, kHigh / 2 + 3, 3},
      {"divide by a large number", BPF_DIV, -1, -2, 1, 1},
      {"divide by 0", BPF_DIV, 7, 0, 0, 0},
      {"remainder", BPF_MOD, kHigh + 7, 5, 3, 2},
      {"remainder by 0", BPF_MOD, kHigh + 7, 0, kHigh + 7, 7},
      {"signed division truncates", BPF_DIV, -13, 3, -4, kHigh - 4, kSigned},
      {"signed division by 0", BPF_DIV, -13, 0, 0, 0, kSigned},
      {"the lowest number by -1", BPF_DIV, INT64_MIN, -1, INT64_MIN, 0, kSigned},
      {"the lowest 32-bit number by -1", BPF_DIV, kMin32, -1, -kMin32, kMin32, kSigned},
      {"signed remainder", BPF_MOD, -13, 3, -1, kHigh - 1, kSigned},
      {"signed remainder by 0", BPF_MOD, -13, 0, -13, kHigh - 13, kSigned},
      {"remainder of the lowest number", BPF_MOD, INT64_MIN, -1, 0, 0, kSigned},
      {"or", BPF_OR, kHigh + 0b1100, 0b1010, kHigh + 0b1110, 0b1110},
      {"and", BPF_AND, kHigh + 0b1101, -2, kHigh + 0b1100, 0b1100},
      {"xor", BPF_XOR, kHigh + 0b1100, 0b1010, kHigh + 0b0110, 0b0110},
      {"left shift", BPF_LSH, 1, 64 + 33, 2 * kHigh, 2},
      {"right shift", BPF_RSH, -1, 64 + 60, 0xf, 0xf},
      {"arithmetic shift", BPF_ARSH, kMin32, 64 + 4, 0x0800'0000, 0xf800'0000},
      {"arithmetic shift keeps the sign", BPF_ARSH, INT64_MIN, 63, -1, 0},
      {"move", BPF_MOV, 5, -1, -1, 0xffff'ffff}};
  for (const Case& test : cases) {
    INFO(std::string(test.name));
    for (const int width : {BPF_ALU64, BPF_ALU}) {
      const int64_t expected = width == BPF_ALU64 ? test.in_64_bits : test.in_32_bits;
      const bpf_insn by_register = Raw(width | test.operation | BPF_X, 0, 2, test.offset);
      const bpf_insn by_constant = Raw(width | test.operation, 0, 0, test.offset, test.right);
      CHECK(Result({Move(0, 1), by_register}, test.left, test.right) == expected);
      CHECK(Result({Move(0, 1), by_constant}, test.left) == expected);
    }
  }
}

TEST_CASE("negation, sign extension, byte order and wide constants") {
  const auto of = [](uint64_t value, bpf_insn operation) {
    return Result({Move(0, 1), operation}, value);
  };
  CHECK(of(1, Raw(BPF_ALU64 | BPF_NEG)) == -1);
  CHECK(of(1, Raw(BPF_ALU | BPF_NEG)) == 0xffff'ffff);
  CHECK(of(0x180, Raw(BPF_ALU64 | BPF_MOV | BPF_X, 0, 1, 8)) == -0x80);
  CHECK(of(0x1'7fff, Raw(BPF_ALU64 | BPF_MOV | BPF_X, 0, 1, 16)) == 0x7fff);
  CHECK(of(kMin32, Raw(BPF_ALU64 | BPF_MOV | BPF_X, 0, 1, 32)) == -kMin32);
  CHECK(of(0x80, Raw(BPF_ALU | BPF_MOV | BPF_X, 0, 1, 8)) == 0xffff'ff80);

  constexpr int64_t kBytes = 0x0102'0304'0506'0708;
  CHECK(of(kBytes, Raw(BPF_ALU | BPF_END | BPF_TO_LE, 0, 0, 0, 16)) == 0x0708);
  CHECK(of(kBytes, Raw(BPF_ALU | BPF_END | BPF_TO_LE, 0, 0, 0, 64)) == kBytes);
  CHECK(of(kBytes, Raw(BPF_ALU | BPF_END | BPF_TO_BE, 0, 0, 0, 32)) == 0x0807'0605);
  CHECK(of(kBytes, Raw(BPF_ALU64 | BPF_END, 0, 0, 0, 16)) == 0x0807);
  CHECK(of(kBytes, Raw(BPF_ALU64 | BPF_END, 0, 0, 0, 64)) == 0x0807'0605'0403'0201);
  CHECK(Result({Raw(BPF_LD | BPF_DW, 0, 0, 0, -1), Raw(0, 0, 0, 0, 2)}) == 0x2'ffff'ffff);
}

TEST_CASE("each conditional jump compares as C++ does") {
  const auto holds = []<class Signed>(int condition, Signed left, Signed right) {
    const auto order = std::make_unsigned_t<Signed>(left) <=> std::make_unsigned_t<Signed>(right);
    switch (condition) {
      case BPF_JEQ: return left == right;
      case BPF_JNE: return left != right;
      case BPF_JSET: return (left & right) != 0;
      case BPF_JGT: return std::is_gt(order);
      case BPF_JGE: return std::is_gteq(order);
      case BPF_JLT: return std::is_lt(order);
      case BPF_JLE: return std::is_lteq(order);
      case BPF_JSGT: return left > right;
      case BPF_JSGE: return left >= right;
      case BPF_JSLT: return left < right;
      default: return left <= right;
    }
  };
  const auto jumps = [](bpf_insn jump, int64_t left, int64_t right) {
    return Result({Set(0, 1), jump, Set(0, 0)}, left, right) == 1;
  };
  const std::pair<int64_t, int32_t> pairs[] = {{1, 2}, {-1, -1}, {-1, 1}, {kMin32, 1}, {kHigh, -1}};
  for (const int condition : {BPF_JEQ, BPF_JNE, BPF_JSET, BPF_JGT, BPF_JGE, BPF_JLT, BPF_JLE,
                              BPF_JSGT, BPF_JSGE, BPF_JSLT, BPF_JSLE}) {
    for (const auto& pair : pairs) {
      const int64_t left = pair.first;
      const int32_t right = pair.second;
      INFO("condition ", condition, " on ", left, " and ", right);
      CHECK(jumps(Raw(BPF_JMP | condition, 1, 0, 1, right), left, 0) ==
            holds(condition, left, int64_t{right}));
      CHECK(jumps(Raw(BPF_JMP32 | condition | BPF_X, 1, 2, 1), left, right) ==
            holds(condition, static_cast<int32_t>(left), right));
    }
  }
  CHECK(jumps(Raw(BPF_JMP | BPF_JA, 0, 0, 1), 0, 0));
  CHECK(jumps(Raw(BPF_JMP32 | BPF_JA, 0, 0, 0, 1), 0, 0));
  CHECK_FALSE(jumps(Raw(BPF_JMP | 0xe0, 0, 0, 1), 0, 0));  // may_goto
}

TEST_CASE("loads and stores touch only their own bytes") {
  const auto loaded = [](int how) {
    return Result({Spill(1), Raw(BPF_LDX | how, 0, 10, -8)}, 0x1'8000'8080);
  };
  CHECK(loaded(BPF_MEM | BPF_B) == 0x80);
  CHECK(loaded(BPF_MEM | BPF_H) == 0x8080);
  CHECK(loaded(BPF_MEM | BPF_W) == 0x8000'8080);
  CHECK(loaded(kSignExtending | BPF_B) == -0x80);
  CHECK(loaded(kSignExtending | BPF_H) == 0x8080 - 0x1'0000);
  CHECK(loaded(kSignExtending | BPF_W) == 0x8000'8080 - kHigh);
  const auto stored = [](int size) {
    return Result({Raw(BPF_ST | BPF_MEM | size, 10, 0, -8, -1), Fill(0)});
  };
  CHECK(stored(BPF_B) == 0xff);
  CHECK(stored(BPF_H) == 0xffff);
  CHECK(stored(BPF_W) == 0xffff'ffff);
  CHECK(stored(BPF_DW) == -1);
}

TEST_CASE("an atomic changes memory, and may fetch the old value") {
  // The memory starts as 2^32 + 12, r2 as 10, and r0 as 12.
  const auto after = [](int size, int operation, bpf_insn look) {
    const bpf_insn atomic = Raw(BPF_STX | BPF_ATOMIC | size, 10, 2, -8, operation);
    return Result({Spill(1), Set(0, 12), atomic, look}, kHigh + 12, 10);
  };
  CHECK(after(BPF_DW, BPF_ADD, Fill(0)) == kHigh + 22);
  CHECK(after(BPF_DW, BPF_OR, Fill(0)) == kHigh + 14);
  CHECK(after(BPF_DW, BPF_XOR, Fill(0)) == kHigh + 6);
  CHECK(after(BPF_DW, BPF_AND, Fill(0)) == 8);
  CHECK(after(BPF_W, BPF_AND, Fill(0)) == kHigh + 8);
  CHECK(after(BPF_DW, BPF_ADD, Move(0, 2)) == 10);
  CHECK(after(BPF_W, BPF_ADD | BPF_FETCH, Move(0, 2)) == 12);
  CHECK(after(BPF_DW, BPF_XCHG, Fill(0)) == 10);
  CHECK(after(BPF_DW, BPF_XCHG, Move(0, 2)) == kHigh + 12);
  CHECK(after(BPF_W, BPF_CMPXCHG, Fill(0)) == kHigh + 10);
  CHECK(after(BPF_DW, BPF_CMPXCHG, Fill(0)) == kHigh + 12);
  CHECK(after(BPF_DW, BPF_CMPXCHG, Move(0, 0)) == kHigh + 12);
}

TEST_CASE("a cast puts the low half of a pointer in the arena, and keeps null") {
  const bpf_insn cast = Raw(BPF_ALU64 | BPF_MOV | BPF_X, 0, 1, 1, 1);
  CHECK(Result({cast}, 7 * kHigh + 0x1234) == (int64_t{1} << 44) + 0x1234);
  CHECK(Result({cast}, 0) == 0);
}

TEST_CASE("a function has its own stack frame, and preserves r6 to r9") {
  const Code caller{Set(6, 20), Spill(1), CallAhead(4), Fill(1), Raw(BPF_ALU64 | BPF_X, 0, 1),
                    Raw(BPF_ALU64 | BPF_X, 0, 6), Exit(),
                    // This is the function, which returns its second argument.
                    Set(6, 0), Spill(6), Move(0, 2)};
  CHECK(Result(caller, 100, 3) == 123);
  CHECK(FaultIn({CallAhead(-1)}) == "its calls nest more than 32 deep");
}

TEST_CASE("an instruction that is invalid or unknown stops the program") {
  for (const bpf_insn bad :
       {Raw(0xff), Move(11, 0), Raw(BPF_ALU64 | BPF_ADD, 0, 0, 1), Raw(BPF_ALU | BPF_END),
        Raw(BPF_LD | BPF_ABS), Raw(BPF_STX | BPF_ATOMIC | BPF_DW, 10, 0, -8, BPF_MUL),
        Raw(BPF_JMP | BPF_JA, 0, 0, 1), Raw(BPF_JMP | BPF_JA, 0, 0, -2), CallAhead(100),
        Raw(BPF_JMP | BPF_JA | BPF_X), Raw(BPF_LD | BPF_DW, 0, BPF_PSEUDO_MAP_FD)}) {
    INFO("opcode ", int{bad.code});
    const bool is_wide = bad.code == (BPF_LD | BPF_DW);
    CHECK(FaultIn(is_wide ? Code{bad, Raw(0)} : Code{bad}) == Has("invalid or not modelled"));
  }
}

TEST_CASE("a loop has a budget, which is larger during set-up") {
  const auto countdown = [](int padding) {
    Code code(padding, Set(0, 0));
    code.push_back(Raw(BPF_ALU64 | BPF_SUB, 1, 0, 0, 1));
    code.push_back(Raw(BPF_JMP | BPF_JSGE, 1, 0, -padding - 2));
    return code;
  };
  CHECK(FaultIn(countdown(1), 1000) == "no fault");
  CHECK(FaultIn(countdown(1), 1001) == Has("an endless loop: it made more than 1000 backward"));
  CHECK(Result(countdown(1), 5000, 0, true) == 0);
  // Otherwise a loop round a million instructions could run for hours.
  CHECK(FaultIn(countdown(640), 100) == Has("an endless loop"));
}

}  // namespace
}  // namespace plugsched::bpf
