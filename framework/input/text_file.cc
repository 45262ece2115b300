#include "framework/input/text_file.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/str_replace.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// Without a mark, UTF-16 shows in the zero byte of the first character, which is ASCII.
const char* Utf16Flavour(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xff\xfe") || (bytes[0] != '\0' && bytes[1] == '\0')) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || (bytes[0] == '\0' && bytes[1] != '\0')) return "UTF-16BE";
  return nullptr;
}

bool ConvertToUtf8(const char* encoding, std::string& bytes) {
  std::string converted(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = converted.data();
  size_t in_left = bytes.size();
  size_t out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return false;
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  converted.resize(converted.size() - out_left);
  bytes = std::move(converted);
  return in_left == 0;
}

}  // namespace

absl::StatusOr<std::string> DecodeText(std::string bytes, const std::string& file) {
  if (const char* encoding = Utf16Flavour(bytes);
      encoding != nullptr && !ConvertToUtf8(encoding, bytes)) {
    return At({file}, BadInput("this is not a text file"));
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  std::string text = absl::StrReplaceAll(bytes, {{"\r\n", "\n"}, {"\r", "\n"}});

  int line = 1;
  for (std::string_view rest = text; !rest.empty();) {
    const std::optional<char32_t> code = TakeCodePoint(rest);
    if (code == U'\0') return At({file}, BadInput("this is not a text file"));
    if (!code) return At({file, line}, BadInput("this is not UTF-8; save the file as UTF-8"));
    if (code == U'\n') ++line;
  }
  return text;
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path) {
  const auto failure = [&] {
    return At({path}, BadInput("cannot read it: ", std::generic_category().message(errno)));
  };
  const auto close = [](std::FILE* stream) { static_cast<void>(std::fclose(stream)); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(path.c_str(), "rb"), close);
  if (stream == nullptr) return failure();

  std::string bytes;
  std::array<char, 1 << 16> buffer{};
  while (std::feof(stream.get()) == 0) {
    bytes.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), stream.get()));
    if (std::ferror(stream.get()) != 0) return failure();
    if (bytes.size() > kLargestTextFile) {
      return At({path}, BadInput("it is over the limit of ", kLargestTextFile >> 20, " MiB"));
    }
  }
  return DecodeText(std::move(bytes), path);
}

}  // namespace plugsched
