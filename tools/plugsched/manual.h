// Generates the man page and the shell completion from the same tables as --help.
#pragma once

#include <string>
#include <vector>

#include "tools/plugsched/verb.h"

namespace plugsched {

std::string ManPage(const std::vector<Verb>& verbs);
std::string BashCompletion(const std::vector<Verb>& verbs);

}  // namespace plugsched
