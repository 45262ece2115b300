// Gives the files of tools/templates and the LICENSE, which the build embeds in the program.
#pragma once

#include <string_view>

namespace plugsched {

// `name` is the file's name, without any folder.
std::string_view TemplateFile(std::string_view name);

}  // namespace plugsched
