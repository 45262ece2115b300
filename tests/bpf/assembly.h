// Writes and runs a few BPF instructions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/bpf/fake_kernel.h"

namespace plugsched::bpf {

using Code = std::vector<bpf_insn>;

inline constexpr int64_t kHigh = int64_t{1} << 32;

inline bpf_insn Raw(int opcode, int dst = 0, int src = 0, int offset = 0, int32_t imm = 0) {
  return {static_cast<uint8_t>(opcode), static_cast<uint8_t>(dst & 15),
          static_cast<uint8_t>(src & 15), static_cast<int16_t>(offset), imm};
}
inline bpf_insn Move(int dst, int src) { return Raw(BPF_ALU64 | BPF_MOV | BPF_X, dst, src); }
inline bpf_insn Set(int dst, int32_t value) { return Raw(BPF_ALU64 | BPF_MOV, dst, 0, 0, value); }
inline bpf_insn Exit() { return Raw(BPF_JMP | BPF_EXIT); }
inline bpf_insn CallAhead(int32_t distance) { return Raw(BPF_JMP | BPF_CALL, 0, 1, 0, distance); }
inline bpf_insn Spill(int src) { return Raw(BPF_STX | BPF_MEM | BPF_DW, 10, src, -8); }
inline bpf_insn Fill(int dst) { return Raw(BPF_LDX | BPF_MEM | BPF_DW, dst, 10, -8); }

// Runs the code with these values in r1 and r2, and returns r0.
inline int64_t Result(Code code, uint64_t first = 0, uint64_t second = 0, bool setting_up = false) {
  code.push_back(Exit());
  Object object;
  Assemble(code, object);
  FakeKernel kernel;
  Vm vm(object, kernel, kTestCpus, kTestLimits);
  vm.set_setting_up(setting_up);
  return vm.Call(AddressOf(kCodeRegion), {first, second});
}

inline std::string FaultIn(const Code& code, uint64_t first = 0) {
  return FaultOf([&] { Result(code, first); });
}

}  // namespace plugsched::bpf
