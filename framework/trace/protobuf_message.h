// Two ways to read a protobuf message through protozero. Both throw protozero::exception if the
// message is malformed.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <string_view>

namespace plugsched {

// A varint has a `number`, and a string or nested message has `bytes`.
struct ProtoField {
  uint32_t id = 0;
  uint64_t number = 0;
  std::string_view bytes;
};

template <class Visit>
void ForEachField(std::string_view message, const Visit& visit) {
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next()) {
    ProtoField field{.id = reader.tag()};
    if (reader.wire_type() == protozero::pbf_wire_type::varint) {
      field.number = reader.get_uint64();
    } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view view = reader.get_view();
      field.bytes = {view.data(), view.size()};
    } else {
      reader.skip();
    }
    visit(field);
  }
}

// The fields of a message whose ids are all low, for access by id. A missing field is 0 or empty.
class SmallMessage {
 public:
  explicit SmallMessage(std::string_view message) {
    ForEachField(message, [&](const ProtoField& field) {
      if (field.id < fields_.size()) fields_[field.id] = field;
    });
  }

  bool Has(uint32_t id) const { return fields_[id].id != 0; }
  uint64_t Number(uint32_t id) const { return fields_[id].number; }
  int32_t Int32(uint32_t id) const { return static_cast<int32_t>(Number(id)); }
  std::string_view Bytes(uint32_t id) const { return fields_[id].bytes; }

 private:
  std::array<ProtoField, 9> fields_{};
};

}  // namespace plugsched
