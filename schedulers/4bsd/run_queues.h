// 4BSD's run queues: one global queue for the whole machine, and a private queue on each CPU for
// threads with a restricted CPU set. The private queues are never balanced.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/4bsd/thread.h"
#include "schedulers/freebsd/bucket_queue.h"

namespace plugsched::bsd {

class RunQueues {
 public:
  using Queue = freebsd::BucketQueue<Thread>;

  explicit RunQueues(int cpus) : private_(cpus) {}

  int size() const { return size_; }
  bool has_global_work() const { return !global_.empty(); }

  void Insert(Thread& thread, freebsd::End end) {
    thread.private_queue = thread.restricted() ? ShortestAllowed(thread) : sdk::kNoCpu;
    QueueOf(thread).Insert(thread, end);
    ++size_;
  }

  void Remove(Thread& thread) {
    QueueOf(thread).Remove(thread);
    --size_;
  }

  Thread* Choose(sdk::Cpu cpu, int64_t fuzz) const {
    Thread* shared = ChooseGlobal(cpu, fuzz);
    Thread* own = private_[cpu].First();
    return own != nullptr && (shared == nullptr || own->priority < shared->priority) ? own : shared;
  }

  std::string Describe() const {
    std::string text = global_.empty() ? "" : "all CPUs" + global_.Describe("queue") + "\n";
    for (sdk::Cpu cpu = 0; cpu < std::ssize(private_); ++cpu) {
      if (private_[cpu].empty()) continue;
      text += sdk::Text("CPU ", cpu, private_[cpu].Describe("queue"), "\n");
    }
    return text;
  }

 private:
  Queue& QueueOf(const Thread& thread) {
    return thread.private_queue == sdk::kNoCpu ? global_ : private_[thread.private_queue];
  }

  // Running threads are not counted, so a busy CPU looks as good as an idle one.
  sdk::Cpu ShortestAllowed(const Thread& thread) const {
    const sdk::CpuSpan allowed = thread.allowed();
    sdk::Cpu shortest = allowed.Contains(thread.last_cpu) ? thread.last_cpu : allowed.First();
    for (const sdk::Cpu cpu : allowed) {
      if (private_[cpu].size() < private_[shortest].size()) shortest = cpu;
    }
    return shortest;
  }

  Thread* ChooseGlobal(sdk::Cpu cpu, int64_t fuzz) const {
    Thread* head = global_.First();
    for (Thread* thread = head; thread != nullptr && fuzz > 0; --fuzz) {
      if (thread->last_cpu == cpu) return thread;
      thread = sdk::Queue<Thread>::Next(*thread);
    }
    return head;
  }

  Queue global_;
  std::vector<Queue> private_;
  int size_ = 0;
};

}  // namespace plugsched::bsd
