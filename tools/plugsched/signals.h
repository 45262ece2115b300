// Decides what the program does and says when it gets a signal.
#pragma once

#include <csignal>
#include <string>

#include "tools/plugsched/verb.h"

namespace plugsched {

// Turns a closed pipe and a limit on file size into write errors, which can be reported.
void SurviveFailedWrites();

// Makes SIGINT, SIGTERM and SIGHUP print a message before they end the program. A verb that runs a
// command is left alone, since it passes those signals on to the command.
void HandleSignals(const Verb& verb);

// Sets a line of advice to print after that message. An empty string removes the line.
void SayIfInterrupted(const std::string& advice);

// While one exists, SIGINT, SIGTERM and SIGHUP are held back.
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
