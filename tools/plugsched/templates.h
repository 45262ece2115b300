// Gives the files of tools/templates, which the build embeds in the program.
#pragma once

#include <string_view>

namespace plugsched {

// `path` is relative to that folder.
std::string_view TemplateFile(std::string_view path);

}  // namespace plugsched
