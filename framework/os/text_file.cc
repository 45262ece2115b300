#include "framework/os/text_file.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "framework/model/status.h"
#include "framework/model/text.h"

namespace plugsched {

absl::StatusOr<std::string> ReadWholeText(TextStream& stream, const std::string& file,
                                          size_t largest) {
  const size_t size = stream.Peek(largest + 1).size();
  if (!stream.fault().empty()) return At({file}, BadInput(stream.fault()));
  if (size > largest) {
    return At({file}, BadInput("it is over the limit of ", largest >> 20, " MiB"));
  }
  std::string text = stream.TakeText(size);
  if (text.find('\0') != std::string::npos) return At({file}, BadInput("this is not a text file"));
  for (std::string_view rest = text; !rest.empty();) {
    if (absl::ascii_isascii(rest.front())) {
      rest.remove_prefix(1);
    } else if (!TakeCodePoint(rest)) {
      const auto line = 1 + std::count(text.begin(), text.end() - std::ssize(rest), '\n');
      return At({file, static_cast<int>(line)},
                BadInput("this is not UTF-8; save the file as UTF-8"));
    }
  }
  return text;
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path, size_t largest) {
  PS_ASSIGN_OR_RETURN(TextStream stream, TextStream::Open(path));
  return ReadWholeText(stream, path, largest);
}

}  // namespace plugsched
