#include "framework/bpf/fusion.h"

namespace plugsched::bpf {
namespace {

// Without a limit, a program could make each of a million jumps lead to a long search.
constexpr int kMaxJoins = 8;

constexpr Instruction kEmptyMove{.op = Op::kMov, .dst = 0, .src = 0};

bool IsEmptyMove(const Instruction& in) {
  return in.op == Op::kMov && in.src == in.dst && in.imm == 0;
}

bool IsShiftByHalf(const Instruction& in, Op op, int dst) {
  return in.op == op && in.dst == dst && in.src == kZeroRegister && in.imm == 32;
}

// Whether the instruction sets `dst` to something that depends only on its operand.
bool Overwrites(const Instruction& in) {
  return in.op == Op::kMov || in.op == Op::kMov32 || in.op == Op::kSignExtend || in.IsLoad();
}

// Rewrites one instruction as a move where it can, since moves are what can be joined.
FusedInstruction Simplified(std::span<const Instruction> code, uint32_t index) {
  const Instruction& in = code[index];
  const bool is_constant = in.src == kZeroRegister;
  const auto move = [&](uint8_t src, int64_t imm, uint32_t length) {
    return FusedInstruction{
        {.op = Op::kMov, .dst = in.dst, .src = src, .imm = imm}, index, index + length};
  };
  if (in.op == Op::kMovWide) return move(in.src, in.imm, 2);
  if (in.op == Op::kMov32 && is_constant) return move(in.src, static_cast<uint32_t>(in.imm), 1);
  if (in.op == Op::kAdd && is_constant) return move(in.dst, in.imm, 1);
  if (in.op == Op::kJump && static_cast<uint32_t>(in.offset) > index)
    return {kEmptyMove, index, static_cast<uint32_t>(in.offset)};
  // Compilers widen a 32-bit number with a pair of shifts.
  if (IsShiftByHalf(in, Op::kLsh, in.dst)) {
    if (IsShiftByHalf(code[index + 1], Op::kRsh, in.dst))
      return {{.op = Op::kMov32, .dst = in.dst, .src = in.dst}, index, index + 2};
    if (IsShiftByHalf(code[index + 1], Op::kArsh, in.dst))
      return {
          {.op = Op::kSignExtend, .dst = in.dst, .src = in.dst, .offset = 32}, index, index + 2};
  }
  return {in, index, index + 1};
}

// Makes `first` do the work of `second` too, and returns whether that was possible.
bool Join(FusedInstruction& first, const FusedInstruction& second) {
  const Instruction move = first.instruction;
  const Instruction& in = second.instruction;
  if (IsEmptyMove(in)) {
    first.next = second.next;
    return true;
  }
  if (move.op != Op::kMov) return false;
  if (IsEmptyMove(move)) {
    first = second;
    return true;
  }
  if (in.dst != move.dst) return false;
  if (Overwrites(in)) {
    first = second;
    if (in.src == move.dst) {
      first.instruction.src = move.src;
      first.instruction.imm = static_cast<int64_t>(static_cast<uint64_t>(in.imm) + move.imm);
    }
    return true;
  }
  // Once it is linked, a test of whether a kfunc exists compares two constants. A jump that leads
  // backwards is left alone, because it must be counted.
  const bool is_decided = (in.op == Op::kJeq || in.op == Op::kJne) && in.src == kZeroRegister &&
                          move.src == kZeroRegister &&
                          static_cast<uint32_t>(in.offset) > second.site;
  if (is_decided)
    first.next = (move.imm == in.imm) == (in.op == Op::kJeq) ? in.offset : second.next;
  return is_decided;
}

}  // namespace

FusedInstruction Fuse(std::span<const Instruction> code, uint32_t first) {
  FusedInstruction fused = Simplified(code, first);
  for (int joins = 0; joins < kMaxJoins && fused.instruction.MayGoOn(); ++joins) {
    if (!Join(fused, Simplified(code, fused.next))) break;
  }
  return fused;
}

}  // namespace plugsched::bpf
