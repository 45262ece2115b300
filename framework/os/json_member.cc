#include "framework/os/json_member.h"

#include <rapidjson/stringbuffer.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "framework/os/text_stream.h"

namespace plugsched {
namespace {

constexpr size_t kJsonChunk = size_t{1} << 16;

// Consumes the four hexadecimal digits that follow "\u".
std::optional<unsigned> TakeCodeUnit(TextStream& json) {
  constexpr size_t kDigits = 4;
  const std::string_view digits = json.Peek(kDigits);
  const char* const first = digits.data();
  unsigned unit = 0;
  if (std::from_chars(first, first + digits.size(), unit, 16).ptr - first != kDigits)
    return std::nullopt;
  json.Take(kDigits);
  return unit;
}

// Consumes what follows "\u", which may be a surrogate pair, and returns it in UTF-8.
std::string TakeUnicodeEscape(TextStream& json) {
  constexpr unsigned kReplacement = 0xfffd;
  constexpr unsigned kHighSurrogates = 0xd800;
  constexpr unsigned kLowSurrogates = 0xdc00;
  constexpr unsigned kSurrogatesOfEachKind = 0x400;
  constexpr unsigned kFirstPairedCode = 0x10000;
  unsigned code = TakeCodeUnit(json).value_or(kReplacement);
  if (code - kHighSurrogates < kSurrogatesOfEachKind && json.Peek(2) == "\\u") {
    json.Take(2);
    const unsigned low = TakeCodeUnit(json).value_or(0) - kLowSurrogates;
    code = low < kSurrogatesOfEachKind
               ? kFirstPairedCode + (code - kHighSurrogates) * kSurrogatesOfEachKind + low
               : kReplacement;
  }
  rapidjson::StringBuffer encoded;
  rapidjson::UTF8<>::Encode(encoded, code);
  return {encoded.GetString(), encoded.GetSize()};
}

// Consumes what follows a backslash, and returns the text that it stands for.
std::string TakeEscape(TextStream& json) {
  constexpr std::string_view kLetters = "bfnrt";
  constexpr std::string_view kMeanings = "\b\f\n\r\t";
  const std::string_view letter = json.Take(1);
  if (letter.empty()) return "";
  if (letter == "u") return TakeUnicodeEscape(json);
  const size_t known = kLetters.find(letter);
  return std::string(known == std::string_view::npos ? letter : kMeanings.substr(known, 1));
}

class StringMember final : public ByteSource {
 public:
  StringMember(Source json, std::string key) : json_(std::move(json)), key_(std::move(key)) {
    FindValue();
  }

  size_t Read(std::span<char> buffer) override {
    while (in_string_ && text_.size() < kJsonChunk) DecodePiece();
    const size_t count = text_.copy(buffer.data(), buffer.size());
    text_.erase(0, count);
    return count;
  }
  std::string fault() const override {
    const std::string cause = json_.fault();
    return cause.empty() && cut_short_ ? "its JSON is cut short" : cause;
  }

 private:
  // Consumes the JSON up to the first character of the wanted string.
  void FindValue() {
    int64_t depth = 0;
    bool after_key = false;
    for (std::string_view next = json_.Take(1); !next.empty(); next = json_.Take(1)) {
      const char mark = next.front();
      if (mark == '{' || mark == '[') ++depth;
      if (mark == '}' || mark == ']') --depth;
      if (mark == ',' || mark == '{' || mark == '[') after_key = false;
      if (mark != '"') continue;
      in_string_ = true;
      if (after_key) return;
      while (in_string_) {
        DecodePiece();
        if (text_.size() > key_.size()) text_.resize(key_.size() + 1);
      }
      after_key = depth == 1 && text_ == key_;
      text_.clear();
    }
  }

  // Adds the next stretch of the current string to `text_`.
  void DecodePiece() {
    const std::string_view ahead = json_.Peek(kJsonChunk);
    size_t plain = 0;
    while (plain < ahead.size() && ahead[plain] != '"' && ahead[plain] != '\\') ++plain;
    cut_short_ = ahead.empty();
    const bool at_mark = plain < ahead.size();
    text_ += json_.Take(plain);
    if (cut_short_ || (at_mark && json_.Take(1) == "\"")) {
      in_string_ = false;
    } else if (at_mark) {
      text_ += TakeEscape(json_);
    }
  }

  TextStream json_;
  std::string key_;
  std::string text_;  // decoded, but not yet returned
  bool in_string_ = false;
  bool cut_short_ = false;
};

}  // namespace

Source JsonStringMember(Source json, std::string key) {
  return std::make_unique<StringMember>(std::move(json), std::move(key));
}

}  // namespace plugsched
