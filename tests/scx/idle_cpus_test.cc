// Searches for idle CPUs, on a machine whose masks have several words.
#include "framework/scx/idle_cpus.h"

#include <array>

#include "tests/support/testing.h"

namespace plugsched::scx {
namespace {

// CPUs n and n + 100 share a core. The first 50 cores are node 0, and the others are node 1.
struct WideMachine {
  static constexpr int kCpus = 200;

  WideMachine() {
    for (Cpu cpu = 0; cpu < kCpus; ++cpu) {
      cpus[cpu].id = cpu;
      cpus[cpu].core = cpu % 100;
      cpus[cpu].cache = cpus[cpu].node = cpu % 100 / 50;
      pointers[cpu] = &cpus[cpu];
    }
    services.cpu_count = kCpus;
    services.cpus = pointers.data();
  }

  std::array<ps_cpu, kCpus> cpus{};
  std::array<const ps_cpu*, kCpus> pointers{};
  ps_services services{};
  bpf::Memory memory{1 << 20};
};

TEST_CASE("a core is idle only while both its CPUs are, although they lie in different words") {
  WideMachine machine;
  IdleCpus idle(machine.memory, machine.services);
  idle.SetIdle(170, false);
  idle.SetIdle(170, false);
  CHECK(idle.masks().cpus.span().Count() == 199);
  CHECK(idle.masks(1).cores.span().Count() == 98);
  CHECK_FALSE(idle.masks().cores.Contains(70));
  idle.SetIdle(170, true);
  CHECK(idle.masks().cores.span().Count() == 200);
}

TEST_CASE("each search of a node goes on from the last, and then wraps round") {
  WideMachine machine;
  IdleCpus idle(machine.memory, machine.services);
  const auto pick = [&] { return idle.Pick(0, idle.all_cpus().span(), 1, kPickIdleInNode); };
  for (Cpu cpu = 50; cpu < 100; ++cpu) CHECK(pick() == cpu);
  for (Cpu cpu = 150; cpu < 200; ++cpu) CHECK(pick() == cpu);
  CHECK(pick() == kNoCpu);
  idle.SetIdle(63, true);
  CHECK(pick() == 63);
}

}  // namespace
}  // namespace plugsched::scx
