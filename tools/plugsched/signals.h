// What the program says when a signal ends it.
#pragma once

#include <csignal>
#include <string>

#include "tools/plugsched/verb.h"

namespace plugsched {

// A closed pipe and a limit on file size become errors that can be reported.
void SurviveFailedWrites();

// Unless the verb runs a command, which has its own say, Ctrl-C and its like get a last word.
void HandleSignals(const Verb& verb);

// Adds to that last word.
void SayIfInterrupted(const std::string& advice);

// From now on, a crash of this process is put down to the plugin files so named. A built-in
// plugin is passed over.
void SuspectOfCrashes(const std::string& selector);

// While one exists, Ctrl-C and its like wait.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();

 private:
  sigset_t before_{};
};

}  // namespace plugsched
