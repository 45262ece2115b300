// Runs instructions, as RFC 9669 defines them.
#include <linux/bpf.h>

#include <cstring>

#include "framework/bpf/vm.h"

namespace plugsched::bpf {
namespace {

// A null pointer to a kernel struct, plus the offset of any of its fields, is below this.
constexpr Address kNullStructBytes = 1 << 16;

using Word = uint64_t;

uint32_t Low(uint64_t value) { return static_cast<uint32_t>(value); }
int64_t Signed(uint64_t value) { return static_cast<int64_t>(value); }
int32_t Signed32(uint64_t value) { return static_cast<int32_t>(value); }

// Division by 0 gives 0, and leaves the whole dividend as the remainder.
template <class Integer>
Integer Quotient(Integer dividend, Integer divisor) {
  // The lowest signed number divided by -1 would overflow.
  if (std::is_signed_v<Integer> && divisor == static_cast<Integer>(-1))
    return static_cast<Integer>(0 - static_cast<uint64_t>(dividend));
  return divisor != 0 ? dividend / divisor : 0;
}

template <class Integer>
Integer Remainder(Integer dividend, Integer divisor) {
  if (std::is_signed_v<Integer> && divisor == static_cast<Integer>(-1)) return 0;
  return divisor != 0 ? dividend % divisor : dividend;
}

uint64_t SignExtended(uint64_t value, int bits) {
  return Signed(value << (64 - bits)) >> (64 - bits);
}

// Programs and their loaders see an arena at the same address here, so both casts do the same.
Address InArena(uint64_t pointer) {
  return Low(pointer) != 0 ? AddressOf(kArenaRegion) + Low(pointer) : 0;
}

// Only Vm::Resize moves such a region, and it forgets all actions.
bool IsPermanent(Address address) { return RegionOf(address) < kArenaRegion; }

bool IsWithinFrame(int base, int64_t offset, int64_t size) {
  return base == kFramePointer && offset >= -kFrameBytes && offset <= -size;
}

template <class Value>
uint64_t ValueAt(const uint8_t* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof(value));
  return static_cast<uint64_t>(value);
}

}  // namespace

// The handlers of actions. In the lambdas, `a` is the destination register and `b` is the operand.
class Vm::Handlers {
 public:
  static Handler For(Vm& vm, Action& action) {
    const Instruction& in = action.instruction;
    using enum Op;
    switch (in.op) {
      case kAdd: return Arithmetic(in, [](Word a, Word b) { return a + b; });
      case kSub: return Arithmetic(in, [](Word a, Word b) { return a - b; });
      case kMul: return Arithmetic(in, [](Word a, Word b) { return a * b; });
      case kDiv: return Arithmetic(in, [](Word a, Word b) { return Quotient(a, b); });
      case kMod: return Arithmetic(in, [](Word a, Word b) { return Remainder(a, b); });
      case kSdiv:
        return Arithmetic(in, [](Word a, Word b) { return Quotient(Signed(a), Signed(b)); });
      case kSmod:
        return Arithmetic(in, [](Word a, Word b) { return Remainder(Signed(a), Signed(b)); });
      case kOr: return Arithmetic(in, [](Word a, Word b) { return a | b; });
      case kAnd: return Arithmetic(in, [](Word a, Word b) { return a & b; });
      case kXor: return Arithmetic(in, [](Word a, Word b) { return a ^ b; });
      case kLsh: return Arithmetic(in, [](Word a, Word b) { return a << (b & 63); });
      case kRsh: return Arithmetic(in, [](Word a, Word b) { return a >> (b & 63); });
      case kArsh: return Arithmetic(in, [](Word a, Word b) { return Signed(a) >> (b & 63); });
      case kNeg: return Arithmetic(in, [](Word a, Word) { return -a; });

      case kAdd32: return Arithmetic(in, [](Word a, Word b) { return Low(a + b); });
      case kSub32: return Arithmetic(in, [](Word a, Word b) { return Low(a - b); });
      case kMul32: return Arithmetic(in, [](Word a, Word b) { return Low(a * b); });
      case kDiv32: return Arithmetic(in, [](Word a, Word b) { return Quotient(Low(a), Low(b)); });
      case kMod32: return Arithmetic(in, [](Word a, Word b) { return Remainder(Low(a), Low(b)); });
      case kSdiv32:
        return Arithmetic(in,
                          [](Word a, Word b) { return Low(Quotient(Signed32(a), Signed32(b))); });
      case kSmod32:
        return Arithmetic(in,
                          [](Word a, Word b) { return Low(Remainder(Signed32(a), Signed32(b))); });
      case kOr32: return Arithmetic(in, [](Word a, Word b) { return Low(a | b); });
      case kAnd32: return Arithmetic(in, [](Word a, Word b) { return Low(a & b); });
      case kXor32: return Arithmetic(in, [](Word a, Word b) { return Low(a ^ b); });
      case kLsh32: return Arithmetic(in, [](Word a, Word b) { return Low(a << (b & 31)); });
      case kRsh32: return Arithmetic(in, [](Word a, Word b) { return Low(a) >> (b & 31); });
      case kArsh32:
        return Arithmetic(in, [](Word a, Word b) { return Low(Signed32(a) >> (b & 31)); });
      case kNeg32: return Arithmetic(in, [](Word a, Word) { return Low(-a); });

      case kJeq: return Branch(in, [](Word a, Word b) { return a == b; });
      case kJne: return Branch(in, [](Word a, Word b) { return a != b; });
      case kJset: return Branch(in, [](Word a, Word b) { return (a & b) != 0; });
      case kJgt: return Branch(in, [](Word a, Word b) { return a > b; });
      case kJge: return Branch(in, [](Word a, Word b) { return a >= b; });
      case kJlt: return Branch(in, [](Word a, Word b) { return a < b; });
      case kJle: return Branch(in, [](Word a, Word b) { return a <= b; });
      case kJsgt: return Branch(in, [](Word a, Word b) { return Signed(a) > Signed(b); });
      case kJsge: return Branch(in, [](Word a, Word b) { return Signed(a) >= Signed(b); });
      case kJslt: return Branch(in, [](Word a, Word b) { return Signed(a) < Signed(b); });
      case kJsle: return Branch(in, [](Word a, Word b) { return Signed(a) <= Signed(b); });

      case kJeq32: return Branch(in, [](Word a, Word b) { return Low(a) == Low(b); });
      case kJne32: return Branch(in, [](Word a, Word b) { return Low(a) != Low(b); });
      case kJset32: return Branch(in, [](Word a, Word b) { return Low(a & b) != 0; });
      case kJgt32: return Branch(in, [](Word a, Word b) { return Low(a) > Low(b); });
      case kJge32: return Branch(in, [](Word a, Word b) { return Low(a) >= Low(b); });
      case kJlt32: return Branch(in, [](Word a, Word b) { return Low(a) < Low(b); });
      case kJle32: return Branch(in, [](Word a, Word b) { return Low(a) <= Low(b); });
      case kJsgt32: return Branch(in, [](Word a, Word b) { return Signed32(a) > Signed32(b); });
      case kJsge32: return Branch(in, [](Word a, Word b) { return Signed32(a) >= Signed32(b); });
      case kJslt32: return Branch(in, [](Word a, Word b) { return Signed32(a) < Signed32(b); });
      case kJsle32: return Branch(in, [](Word a, Word b) { return Signed32(a) <= Signed32(b); });

      case kMov:
      case kMovWide:
        if (in.src == kZeroRegister) return Assign<Constant>;
        return in.imm == 0 ? Assign<Source> : Assign<Operand>;
      case kMov32: return Assign<LowOfOperand>;
      case kSignExtend: return in.offset == 32 ? Assign<SignedLowOfOperand> : Assign<Extended>;
      case kSignExtend32: return Assign<Extended32>;
      case kSwapBytes: return Assign<Swapped>;
      case kArenaCast: return Assign<ArenaPointer>;
      case kMovUnmodelled: return MoveUnmodelled;

      case kLoad8: return LoadFor<uint8_t>(vm, action);
      case kLoad16: return LoadFor<uint16_t>(vm, action);
      case kLoad32: return LoadFor<uint32_t>(vm, action);
      case kLoad64: return LoadFor<uint64_t>(vm, action);
      case kLoadSigned8: return Load<int8_t>;
      case kLoadSigned16: return Load<int16_t>;
      case kLoadSigned32: return Load<int32_t>;

      case kStore8: return StoreFor<uint8_t>(vm, action);
      case kStore16: return StoreFor<uint16_t>(vm, action);
      case kStore32: return StoreFor<uint32_t>(vm, action);
      case kStore64: return StoreFor<uint64_t>(vm, action);
      case kAtomic32: return in.imm == BPF_ADD ? AtomicAdd<uint32_t> : Atomic<uint32_t>;
      case kAtomic64: return in.imm == BPF_ADD ? AtomicAdd<uint64_t> : Atomic<uint64_t>;

      case kJump: return Jump;
      case kCall: return CallFunction;
      case kCallKernel: return action.function == ReturnZero ? SkipKernel : CallKernel;
      case kExit: return Exit;
      case kCallHelper:
      case kTrap:
      case kInvalid: break;
    }
    return Stop;
  }

 private:
  static Action* Run(Vm& vm, Action* action) { return action->handler(vm, *action); }
  static Word& Dst(Vm& vm, const Instruction& in) { return vm.state_.registers[in.dst]; }

  // ---- Moves and arithmetic ----

  // Constant and Source are the quicker forms of Operand, for when one of its two parts is 0.
  // That is always so for arithmetic and for jumps.
  using Getter = Word (*)(Vm& vm, const Instruction& in);
  static Word Constant(Vm& /*vm*/, const Instruction& in) { return in.imm; }
  static Word Source(Vm& vm, const Instruction& in) { return vm.state_.registers[in.src]; }
  static Word Operand(Vm& vm, const Instruction& in) { return Source(vm, in) + in.imm; }

  static Word LowOfOperand(Vm& vm, const Instruction& in) { return Low(Operand(vm, in)); }
  static Word SignedLowOfOperand(Vm& vm, const Instruction& in) {
    return Signed32(Operand(vm, in));
  }
  static Word Extended(Vm& vm, const Instruction& in) {
    return SignExtended(Operand(vm, in), in.offset);
  }
  static Word Extended32(Vm& vm, const Instruction& in) { return Low(Extended(vm, in)); }
  static Word Swapped(Vm& vm, const Instruction& in) {
    return __builtin_bswap64(Dst(vm, in)) >> (64 - in.offset);
  }
  static Word ArenaPointer(Vm& vm, const Instruction& in) { return InArena(Operand(vm, in)); }

  template <Getter kValue>
  static Action* Assign(Vm& vm, Action& action) {
    Dst(vm, action.instruction) = kValue(vm, action.instruction);
    return Run(vm, action.next);
  }

  template <class Operation, Getter kOperand>
  static Action* Compute(Vm& vm, Action& action) {
    Word& dst = Dst(vm, action.instruction);
    dst = Operation()(dst, kOperand(vm, action.instruction));
    return Run(vm, action.next);
  }

  template <class Operation>
  static Handler Arithmetic(const Instruction& in, Operation /*operation*/) {
    return in.src == kZeroRegister ? Compute<Operation, Constant> : Compute<Operation, Source>;
  }

  static Action* MoveUnmodelled(Vm& vm, Action& action) {
    const int32_t remark = action.instruction.offset;
    if (!vm.reported_remarks_[remark]) {
      vm.reported_remarks_[remark] = true;
      vm.site_ = action.site;
      vm.kernel_.OnUnmodelled(vm.object_.remarks[remark]);
    }
    return Assign<Operand>(vm, action);
  }

  // ---- Memory ----

  // Two kinds of access are checked here once, instead of each time that they run. One kind stays
  // within the function's own frame. The other is about to reach a region that never moves or ends,
  // such as a hook's context or a global variable, and will probably always use that same address.
  template <class Value>
  static Handler LoadFor(Vm& vm, Action& action) {
    const Instruction& in = action.instruction;
    if (vm.has_fixed_frame_pointer_ && IsWithinFrame(in.src, in.imm, sizeof(Value)))
      return Assign<InFrame<Value>>;
    const Address address = Operand(vm, in);
    if (!IsPermanent(address) || !vm.memory_.CanRead(address, sizeof(Value))) return Load<Value>;
    action.checked_base = Source(vm, in);
    action.bytes = vm.memory_.Unchecked(address);
    return in.src == kZeroRegister ? LoadChecked<Value> : LoadIfSame<Value>;
  }

  template <class Value>
  static Handler StoreFor(Vm& vm, Action& action) {
    const Instruction& in = action.instruction;
    if (vm.has_fixed_frame_pointer_ && IsWithinFrame(in.dst, in.offset, sizeof(Value)))
      return StoreInFrame<Value>;
    const Address address = Dst(vm, in) + in.offset;
    if (!IsPermanent(address) || !vm.memory_.CanWrite(address, sizeof(Value))) return Store<Value>;
    action.checked_base = Dst(vm, in);
    action.bytes = vm.memory_.Unchecked(address);
    return StoreIfSame<Value>;
  }

  // An access whose address has changed is checked every time from then on.
  template <class Value>
  static Action* LoadIfSame(Vm& vm, Action& action) {
    if (Source(vm, action.instruction) == action.checked_base)
      return LoadChecked<Value>(vm, action);
    action.handler = Load<Value>;
    return &action;
  }

  template <class Value>
  static Action* StoreIfSame(Vm& vm, Action& action) {
    if (Dst(vm, action.instruction) == action.checked_base)
      return StoreAt<Value>(action.bytes, vm, action);
    action.handler = Store<Value>;
    return &action;
  }

  template <class Value>
  static Word InFrame(Vm& vm, const Instruction& in) {
    return ValueAt<Value>(vm.state_.frame_top + in.imm);
  }

  template <class Value>
  static Action* LoadChecked(Vm& vm, Action& action) {
    Dst(vm, action.instruction) = ValueAt<Value>(action.bytes);
    return Run(vm, action.next);
  }

  template <class Value>
  static Action* Load(Vm& vm, Action& action) {
    const Address address = Operand(vm, action.instruction);
    if (!vm.memory_.CanRead(address, sizeof(Value))) [[unlikely]]
      return LoadUnreadable(vm, action, sizeof(Value));
    Dst(vm, action.instruction) = ValueAt<Value>(vm.memory_.Unchecked(address));
    return Run(vm, action.next);
  }

  [[gnu::noinline]] static Action* LoadUnreadable(Vm& vm, Action& action, uint64_t size) {
    CheckReadsAsZero(vm, action, Operand(vm, action.instruction), size);
    Dst(vm, action.instruction) = 0;
    return Run(vm, action.next);
  }

  static void CheckReadsAsZero(Vm& vm, const Action& action, Address address, uint64_t size) {
    const bool is_near_null = (address & ~Address{kUnmodelledOffset}) < kNullStructBytes;
    if ((action.instruction.reads_kernel && is_near_null) || vm.memory_.IsUnmodelled(address))
      return;
    vm.site_ = action.site;
    vm.memory_.RefuseAccess("read", address, size);
  }

  template <class Value>
  static Action* StoreAt(uint8_t* bytes, Vm& vm, Action& action) {
    const Word value = Operand(vm, action.instruction);
    std::memcpy(bytes, &value, sizeof(Value));
    return Run(vm, action.next);
  }

  template <class Value>
  static Action* StoreInFrame(Vm& vm, Action& action) {
    return StoreAt<Value>(vm.state_.frame_top + action.instruction.offset, vm, action);
  }

  template <class Value>
  static Action* Store(Vm& vm, Action& action) {
    const Instruction& in = action.instruction;
    const Address address = Dst(vm, in) + in.offset;
    if (!vm.memory_.CanWrite(address, sizeof(Value))) [[unlikely]]
      RefuseStore(vm, action, address, sizeof(Value));
    return StoreAt<Value>(vm.memory_.Unchecked(address), vm, action);
  }

  [[noreturn, gnu::noinline]] static void RefuseStore(Vm& vm, const Action& action, Address address,
                                                      uint64_t size) {
    vm.site_ = action.site;
    vm.memory_.RefuseAccess("write", address, size);
  }

  // Nearly every atomic adds to a counter.
  template <class Value>
  static Action* AtomicAdd(Vm& vm, Action& action) {
    const Instruction& in = action.instruction;
    const Address address = Dst(vm, in) + in.offset;
    if (!vm.memory_.CanWrite(address, sizeof(Value))) [[unlikely]]
      return Atomic<Value>(vm, action);
    uint8_t* bytes = vm.memory_.Unchecked(address);
    const Word sum = ValueAt<Value>(bytes) + Source(vm, in);
    std::memcpy(bytes, &sum, sizeof(Value));
    return Run(vm, action.next);
  }

  // Programs never overlap, so an atomic is a load followed by a store.
  template <class Value>
  [[gnu::noinline]] static Action* Atomic(Vm& vm, Action& action) {
    const Instruction& in = action.instruction;
    Registers& registers = vm.state_.registers;
    const Address address = registers[in.dst] + in.offset;
    const bool is_writable = vm.memory_.CanWrite(address, sizeof(Value));
    if (!is_writable && !vm.memory_.CanRead(address, sizeof(Value))) [[unlikely]]
      CheckReadsAsZero(vm, action, address, sizeof(Value));
    const Word old = is_writable ? ValueAt<Value>(vm.memory_.Unchecked(address)) : 0;
    Word value = registers[in.src];
    switch (in.imm & ~BPF_FETCH) {
      case BPF_ADD: value += old; break;
      case BPF_OR: value |= old; break;
      case BPF_AND: value &= old; break;
      case BPF_XOR: value ^= old; break;
      case BPF_XCHG & ~BPF_FETCH: break;
      case BPF_CMPXCHG & ~BPF_FETCH:
        value = static_cast<Value>(registers[0]) == old ? value : old;
        break;
      default: return Stop(vm, action);
    }
    if (!is_writable) RefuseStore(vm, action, address, sizeof(Value));
    std::memcpy(vm.memory_.Unchecked(address), &value, sizeof(Value));
    if ((in.imm & BPF_FETCH) != 0) registers[in.imm == BPF_CMPXCHG ? 0 : in.src] = old;
    return Run(vm, action.next);
  }

  // ---- Jumps and calls ----

  static Action* Jump(Vm& vm, Action& action) { return Run(vm, action.target); }

  template <class Condition, Getter kOperand>
  static Action* JumpIf(Vm& vm, Action& action) {
    const Instruction& in = action.instruction;
    if (Condition()(Dst(vm, in), kOperand(vm, in))) return Run(vm, action.target);
    return Run(vm, action.next);
  }

  template <class Condition>
  static Handler Branch(const Instruction& in, Condition /*condition*/) {
    return in.src == kZeroRegister ? JumpIf<Condition, Constant> : JumpIf<Condition, Source>;
  }

  static Action* CallFunction(Vm& vm, Action& action) {
    vm.site_ = action.site;
    vm.CountSteps(1);
    vm.state_.registers[0] = vm.ExecuteNested(action.instruction.offset);
    return Run(vm, action.next);
  }

  static Action* CallKernel(Vm& vm, Action& action) {
    vm.site_ = action.site;
    vm.CountSteps(1);
    vm.state_.registers[0] = action.function(vm, &vm.state_.registers[1]);
    return Run(vm, action.next);
  }

  static Action* SkipKernel(Vm& vm, Action& action) {
    vm.site_ = action.site;
    vm.CountSteps(1);
    vm.state_.registers[0] = 0;
    return Run(vm, action.next);
  }

  static Action* Exit(Vm& vm, Action& action) {
    vm.site_ = action.site;
    return nullptr;
  }

  [[gnu::cold, gnu::noinline]] static Action* Stop(Vm& vm, Action& action) {
    vm.site_ = action.site;
    if (action.instruction.op == Op::kTrap)
      throw Fault(vm.object_.remarks[action.instruction.offset]);
    throw Fault("it reached an instruction that is invalid or not modelled");
  }
};

Handler Vm::ChooseHandler(Action& action) { return Handlers::For(*this, action); }

Action* Vm::EndChain(Vm& vm, Action& action) {
  vm.site_ = action.site;
  vm.CountSteps(action.instruction.imm);
  return action.next;
}

}  // namespace plugsched::bpf
