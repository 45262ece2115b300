// The periodic load balancer. About once a second, the boot CPU pairs the most loaded CPUs with the
// least loaded CPUs, and pushes a thread across each pair.
#pragma once

#include <cstdint>
#include <vector>

#include "schedulers/ule/cpus.h"
#include "schedulers/ule/topology.h"

namespace plugsched::ule {

class Balancer {
 public:
  explicit Balancer(Cpus& cpus);

  void Start();

  // Called for the tick of any CPU. The first call of an instant stands for the boot CPU's, which
  // therefore need not tick while it is idle.
  void Tick();

 private:
  bool IsDue(int64_t& due_tick, int64_t interval);
  void Balance();
  bool Relieve(Cpu donor);
  void AskToChooseAgain(Cpu cpu);
  void PushAtRandom();
  void Move(Thread& thread, Cpu receiver, const char* mover);

  Cpus& cpus_;
  Group flat_machine_;
  std::vector<uint8_t> candidates_;  // by CPU: it has neither given nor received in this pass
  int64_t balance_tick_ = 0;
  int64_t push_tick_ = 0;
};

}  // namespace plugsched::ule
