#include "framework/study/codec.h"

namespace plugsched {

void Codec::Write(std::string_view text) {
  written_.append(std::to_string(text.size())).append(1, ':').append(text);
}

std::string_view Codec::Read() {
  size_t length = 0;
  const char* colon = std::from_chars(source_.data(), source_.data() + source_.size(), length).ptr;
  const std::string_view rest = source_.substr(colon - source_.data());
  if (!rest.starts_with(':') || length >= rest.size()) {
    damaged_ = true;
    return {};
  }
  source_ = rest.substr(1 + length);
  return rest.substr(1, length);
}

}  // namespace plugsched
