// First come, first served, but it does what $HAZARD says, such as "pick:abort". Before the colon
// is the place: load, unload, create or pick. After it is one of the actions in Misbehave.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "plugsched/sdk.h"

namespace {

namespace sdk = plugsched::sdk;

void Misbehave(const std::string& place) {
  const char* given = std::getenv("HAZARD");
  const std::string hazard = given != nullptr ? given : "";
  if (!hazard.starts_with(place + ":")) return;
  const std::string action = hazard.substr(place.size() + 1);
  if (action == "exit") std::exit(0);
  if (action == "abort") std::abort();
  if (action == "segv") static_cast<void>(std::raise(SIGSEGV));
  if (action == "print" || action == "print_and_abort") std::printf("chatter");
  if (action == "print_and_abort") std::abort();
  if (action == "dawdle") usleep(100'000);
  if (action == "mark") std::ofstream("LOADED") << "yes";
  while (action == "hang") pause();
}

[[gnu::constructor]] void OnLoad() { Misbehave("load"); }
[[gnu::destructor]] void OnUnload() { Misbehave("unload"); }

struct Hazard final : sdk::Scheduler<sdk::Task> {
  static constexpr sdk::About kAbout{"hazard", "misbehaves on request"};

  explicit Hazard(const ps_services& services) : Scheduler(services) { Misbehave("create"); }

  void Enqueue(sdk::Task& task, const ps_enqueue_event& /*event*/) override {
    queue.PushBack(task);
    WakeIdleCpu(task);
  }
  void Dequeue(sdk::Task& task, const ps_dequeue_event& event) override {
    if (event.was_running == 0) queue.Remove(task);
  }
  sdk::Task* Pick(sdk::Cpu cpu, sdk::Task* current, uint32_t /*reasons*/) override {
    Misbehave("pick");
    return current != nullptr ? current : queue.PopFirstAllowed(cpu);
  }

  sdk::Queue<sdk::Task> queue;
  sdk::Tunable knob{*this, {.name = "knob", .help = "does nothing", .max = 9}};
};

}  // namespace

const ps_plugin* plugsched_entry() { return sdk::TableOf<Hazard>(); }
