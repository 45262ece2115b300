// A filter that streams one string out of a JSON file. A JSON library would hold the whole string
// in memory, and the string may be a trace of gigabytes.
#pragma once

#include <string>

#include "framework/os/byte_source.h"

namespace plugsched {

// Returns the text of the string that the outermost object has under `key`, with its escapes
// decoded. It returns no bytes if there is no such string. The rest of the JSON is not checked.
Source JsonStringMember(Source json, std::string key);

}  // namespace plugsched
