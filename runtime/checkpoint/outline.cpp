#include "runtime/checkpoint/outline.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "common/names.h"

namespace tenon::runtime {
namespace {

/// It stands among the printed parts, and holds all else.
constexpr const char* kStructurePart = "structure 1";

/// Lists the members once, for `field` to write or to read.
void visit_outline(auto& outline, auto& field) {
  field(outline.meaning);
  field.each(outline.streams, [&](auto& stream) {
    field(stream.name);
    field(stream.gives_output);
    field.each(stream.columns, field);
    field(stream.time);
    field(stream.rows);
  });
  field.each(outline.sides, [&](auto& side) {
    field(side.name);
    field(side.stream);
    field(side.optional);
    field(side.has_ttl);
    field(side.traits);
    field.each(side.columns, field);
    field(side.rows);
  });
  field.each(outline.output, field);
  field.each(outline.limits, field);
  field(outline.is_limit_reached);
  field(outline.summary);
  field(outline.windows);
  field(outline.snapshot);
}

struct OutlineWriter {
  void operator()(std::integral auto number) const { writer.number(number); }
  void operator()(Outline::Summary summary) const { writer.number(std::to_underlying(summary)); }
  void operator()(const std::string& text) const { writer.text(text); }
  void operator()(const Traits& traits) const {
    each(traits, [this](const auto& trait) {
      writer.text(trait.first);
      writer.text(trait.second);
    });
  }
  void each(const auto& items, const auto& visit) const {
    writer.number<uint32_t>(items.size());
    std::ranges::for_each(items, visit);
  }

  CheckpointWriter& writer;
};

struct OutlineReader {
  template <std::integral T>
  void operator()(T& number) const {
    number = reader.number<T>();
  }
  void operator()(Outline::Summary& summary) const {
    summary = static_cast<Outline::Summary>(reader.number<uint8_t>());
  }
  void operator()(std::string& text) const { text = reader.text(); }
  void operator()(Traits& traits) const {
    for (auto count = reader.number<uint32_t>(); count > 0; --count) {
      std::string name = reader.text();
      traits[std::move(name)] = reader.text();
    }
  }
  void each(auto& items, const auto& visit) const {
    for (auto count = reader.number<uint32_t>(); count > 0; --count) {
      visit(items.emplace_back());
    }
  }

  CheckpointReader& reader;
};

void check_places(const Outline& outline) {
  const auto is_sound = [&](const Outline::Side& side) {
    return side.stream < outline.streams.size() &&
           std::ranges::all_of(
               side.columns,
               [&](uint64_t column) {
                 return column < outline.streams[side.stream].columns.size();
               });
  };
  if (outline.streams.empty() || !std::ranges::all_of(outline.sides, is_sound)) {
    throw damaged_checkpoint("it describes a side of a stream that it lacks");
  }
}

}  // namespace

void Outline::write(CheckpointWriter& writer) const {
  Traits parts = printed;
  const CheckpointSink sink = [&](std::string_view bytes) { parts[kStructurePart] += bytes; };
  CheckpointWriter inner(sink);
  const OutlineWriter field{inner};
  visit_outline(*this, field);
  inner.finish();
  OutlineWriter{writer}(parts);
}

Outline Outline::read(CheckpointReader& reader) {
  Outline outline;
  OutlineReader{reader}(outline.printed);
  if (const auto part = outline.printed.extract(kStructurePart)) {
    std::string_view rest = part.mapped();
    const CheckpointSource source = [&](std::span<char> buffer) {
      const size_t size = rest.copy(buffer.data(), buffer.size());
      rest.remove_prefix(size);
      return size;
    };
    CheckpointReader inner(source);
    const OutlineReader field{inner};
    visit_outline(outline, field);
    check_places(outline);
  }
  return outline;
}

std::string Difference::text() const {
  return printable(fmt::format("{} was {}, and is now {}", name, then, now));
}

std::optional<Difference> first_difference(const Traits& then, const Traits& now) {
  const auto text_in = [](const Traits& traits, const std::string& name) {
    return traits.contains(name) ? traits.at(name) : "absent";
  };
  for (const Traits* traits : {&then, &now}) {
    for (const auto& [name, text] : *traits) {
      if (!then.contains(name) || !now.contains(name) || then.at(name) != now.at(name)) {
        return Difference{name, text_in(then, name), text_in(now, name)};
      }
    }
  }
  return std::nullopt;
}

std::optional<Difference> first_difference(const Outline& then, const Outline& now) {
  return first_difference(then.printed, now.printed).or_else([&] {
    return then.meaning.empty() ? std::nullopt : first_difference(then.meaning, now.meaning);
  });
}

}  // namespace tenon::runtime
