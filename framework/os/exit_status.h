// Turns the way in which a child command ended into this process's exit status, as a shell would.
#pragma once

namespace plugsched {

// Turns a status from waitpid into a shell's: 128 + N for death by signal N.
int ExitStatusOf(int wait_status);

// Records that the user pressed Ctrl-C while this process was holding signals back.
void NoteTerminalInterrupt();

// If Ctrl-C ended the command, this process dies of SIGINT too, since a calling script stops only
// then.
void EndIfInterrupted(int exit_status);

}  // namespace plugsched
