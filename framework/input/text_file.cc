#include "framework/input/text_file.h"

#include <string_view>

#include "absl/strings/str_replace.h"
#include "framework/model/status.h"
#include "framework/model/text.h"

namespace plugsched {

absl::StatusOr<std::string> ReadWholeText(TextStream& stream, const std::string& file,
                                          size_t largest) {
  const std::string_view bytes = stream.Peek(largest + 1);
  if (!stream.fault().empty()) return At({file}, BadInput(stream.fault()));
  if (bytes.size() > largest) {
    return At({file}, BadInput("it is over the limit of ", largest >> 20, " MiB"));
  }
  std::string text =
      absl::StrReplaceAll({bytes.data(), bytes.size()}, {{"\r\n", "\n"}, {"\r", "\n"}});

  int line = 1;
  for (std::string_view rest = text; !rest.empty();) {
    const std::optional<char32_t> code = TakeCodePoint(rest);
    if (code == U'\0') return At({file}, BadInput("this is not a text file"));
    if (!code) return At({file, line}, BadInput("this is not UTF-8; save the file as UTF-8"));
    if (code == U'\n') ++line;
  }
  return text;
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path, size_t largest) {
  PS_ASSIGN_OR_RETURN(TextStream stream, TextStream::Open(path));
  return ReadWholeText(stream, path, largest);
}

}  // namespace plugsched
