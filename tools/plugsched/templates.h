// The files of tools/templates, which the build embeds.
#pragma once

#include <string_view>

namespace plugsched {

// `path` is from that folder.
std::string_view TemplateFile(std::string_view path);

}  // namespace plugsched
