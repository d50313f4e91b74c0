#include "connectors/formats/messages/messages.h"

#include <algorithm>

namespace tenon::io {

void Messages::add(const Message& message) {
  const auto key_begin = static_cast<uint32_t>(keys_.size());
  keys_ += message.key.value_or("");
  entries_.push_back(
      {.offset = message.offset,
       .partition = message.partition,
       .key = {key_begin, static_cast<uint32_t>(keys_.size())},
       .former_key_size = static_cast<uint32_t>(message.former_key.value_or("").size()),
       .has_key = message.key.has_value(),
       .has_value = message.value.has_value(),
       .time = message.time,
       .first_header = static_cast<uint32_t>(headers_.size())});

  keys_ += message.former_key.value_or("");

  // Each value is followed by a line feed, at which the readers of JSON stop.
  const std::string_view value = message.value.value_or("");
  const size_t begin = entries_.size() == 1 ? 0 : values_.size + 1;
  values_.size = begin + value.size();
  values_.bytes.reserve(values_.size + 1, begin);
  *std::ranges::copy(value, values_.bytes.data() + begin).out = '\n';

  const size_t index_bytes = values_.index_size * sizeof(uint32_t);
  values_.index_bytes.reserve(index_bytes + sizeof(RecordSpan), index_bytes);
  auto* index = values_.index_bytes.data<uint32_t>();
  index[values_.index_size++] = static_cast<uint32_t>(begin);
  index[values_.index_size++] = static_cast<uint32_t>(values_.size);
}

void Messages::add_header(Header header) {
  header_bytes_ += sizeof header + header.name.size() + (header.value ? header.value->size() : 0);
  headers_.push_back(std::move(header));
}

std::span<const Header> Messages::headers_of(size_t index) const {
  const size_t end = index + 1 < size() ? entries_[index + 1].first_header : headers_.size();
  return std::span(headers_).first(end).subspan(entries_[index].first_header);
}

Message Messages::operator[](size_t index) const {
  const Entry& entry = entries_[index];
  Message message{.partition = entry.partition, .offset = entry.offset, .time = entry.time};
  if (entry.has_key) {
    message.key = std::string_view(keys_).substr(entry.key.begin, entry.key.end - entry.key.begin);
  }
  if (entry.former_key_size > 0) {
    message.former_key = std::string_view(keys_).substr(entry.key.end, entry.former_key_size);
  }
  if (entry.has_value) {
    const auto span = values_.index().subspan(2 * index);
    message.value = values_.text().substr(span[0], span[1] - span[0]);
  }
  return message;
}

}  // namespace tenon::io
