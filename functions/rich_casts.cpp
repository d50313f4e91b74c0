#include "functions/rich_casts.h"

#include <algorithm>

#include "common/names.h"
#include "common/text/convert.h"
#include "common/text/json_shapes.h"
#include "common/text/nested_literal.h"
#include "common/text/opaque.h"
#include "functions/casts.h"
#include "functions/json_values.h"
#include "functions/moment.h"

namespace tenon::functions {
namespace {

template <auto Implementation>
constexpr Native kCast = &ThunkOf<Implementation>::run;

/// Among the moments, and from them to TIME.
Checked<int64_t> between_moments(const Call& call, Datum value) {
  const Type& to = call.site.result;
  const bool has_nanos = call.type(0).id == TypeId::TimestampNs;
  Moment moment(call.type(0), has_nanos ? Datum::of(micros_of_nanos(value.as<int64_t>())) : value);
  if (to.id == TypeId::Date) {
    return moment.infinity != 0 ? moment.infinity * kInfiniteDate : moment.days;
  }
  if (to.id == TypeId::Time) {
    return moment.infinity != 0 ? Checked<int64_t>(trap("an infinite timestamp")) : moment.time;
  }
  moment.zone = to.zone;
  const Checked<int64_t> micros = as_instant(moment);
  const std::optional<int64_t> nanos = micros ? checked_nanos(*micros) : std::nullopt;
  if (to.id == TypeId::TimestampNs) {
    return nanos ? Checked<int64_t>(*nanos) : trap(kOutOfRange);
  }
  return micros;
}

int64_t arrow_time_to_time(const Call& call, Text bytes) {
  return micros_of_arrow_time(call.type(0).nested->format, bytes);
}

Text any_to_text(const Call& call, Datum value) {
  return call.type(0).id == TypeId::LooseJson
             ? loose_text(value.bytes(), call.arena())
             : call.arena().copy(format_value(call.type(0), value));
}

Checked<Text> text_to_json(const Call& call, Text text) {
  if (JsonShapes::of_this_thread().match(text) != nullptr) {
    return text;
  }
  return parsed(call, text).transform([&](JsonNode /*root*/) { return text; });
}

Checked<Text> any_to_json(const Call& call, Datum value) {
  std::string json;
  if (const char* fault = append_as_json(call, call.type(0), value, json)) {
    return trap(fault);
  }
  return call.arena().copy(json);
}

Checked<Item> json_to_any(const Call& call, Text json) {
  return parsed(call, json).and_then([&](JsonNode root) {
    return call.prepared<JsonReader>()->read(call, root);
  });
}

Checked<Item> loose_to_any(const Call& call, Text json) {
  return call.prepared<Caster>()->apply(call.context,
                                        Datum::of_bytes(loose_text(json, call.arena())));
}

/// A list of JSON is written as a JSON array.
Item read_json_array(const Call& call, const Type& type, Text text) {
  const Checked<JsonNode> array = parsed(call, text);
  if (!array || !array->is_array()) {
    return std::nullopt;
  }
  const std::span<Item> items = new_items(array->size(), call.arena());
  size_t count = 0;
  array->for_each(
      [&](Text /*key*/, JsonNode item) { items[count++] = Datum::of_bytes(json_of(call, item)); });
  return Datum::of_bytes(encode_nested(*type.nested, items, call.arena()));
}

Item read_literal(const Call& call, const Type& type, Text text) {
  if (is_list(type) && element_of(type).id == TypeId::Json) {
    return read_json_array(call, type, text);
  }
  if (!type.nested) {
    return parse_value(type, text, call.arena());
  }
  const auto read_item = [&](const Type& own, Text written, Item& item) {
    item = read_literal(call, own, written);
    return item || call.site.tries;
  };
  return parse_nested_literal(*type.nested, text, call.arena(), read_item);
}

Checked<Datum> text_to_nested(const Call& call, Text text) {
  const Item value = read_literal(call, call.site.result, text);
  return value ? Checked<Datum>(*value) : trap("text that cannot be converted");
}

/// How a child of the result is made: of that child of the argument, or else it is NULL.
struct ChildCast {
  size_t source = 0;
  Caster cast;
};
using ChildCasts = std::vector<std::optional<ChildCast>>;

/// The fields of a STRUCT are found by name.
std::optional<size_t> source_of(const NestedType& from, const NestedType& to, size_t child) {
  if (to.kind != NestedType::Kind::Struct) {
    return child;
  }
  const auto found = std::ranges::find_if(from.children, [&](const Field& field) {
    return same_name(field.name, to.children[child].name);
  });
  return found == from.children.end() ? std::nullopt
                                      : std::optional<size_t>(found - from.children.begin());
}

bool has_child_casts(const NestedType& from, const NestedType& to) {
  bool has_any = false;
  for (size_t child = 0; from.kind == to.kind && child < to.children.size(); ++child) {
    if (const std::optional<size_t> source = source_of(from, to, child)) {
      if (find_cast(from.children[*source].type, to.children[child].type) == nullptr) {
        return false;
      }
      has_any = true;
    }
  }
  return has_any && to.kind != NestedType::Kind::Union;
}

void prepare_children(CallSite& site) {
  const NestedType& from = *site.arguments[0].type.nested;
  const NestedType& to = *site.result.nested;
  auto casts = std::make_shared<ChildCasts>(to.children.size());
  site.traps = false;
  for (size_t child = 0; child < casts->size(); ++child) {
    if (const std::optional<size_t> source = source_of(from, to, child)) {
      const Caster cast(from.children[*source].type, to.children[child].type, site.tries);
      site.traps |= cast.traps();
      (*casts)[child] = {*source, cast};
    }
  }
  site.prepared = std::move(casts);
}

Checked<Text> between_nested(const Call& call, Items source) {
  const ChildCasts& casts = *call.prepared<ChildCasts>();
  const bool by_name = is_struct(call.site.result);
  const std::span<Item> items = new_items(by_name ? casts.size() : source.size(), call.arena());
  for (size_t index = 0; index < items.size(); ++index) {
    const std::optional<ChildCast>& child = casts[index % casts.size()];
    if (const Item item = child ? source[by_name ? child->source : index] : Item()) {
      const Checked<Item> cast = child->cast.apply(call.context, *item);
      if (!cast && !call.site.tries) {
        return trap(cast.error());
      }
      items[index] = cast.value_or(Item());
    }
  }
  return result_of(call, items);
}

bool is_opaque(const Type& type) {
  return is_kind(type, NestedType::Kind::Other) || is_kind(type, NestedType::Kind::Union);
}

}  // namespace

bool is_rich_cast(const Type& from, const Type& to) {
  const auto is_rich = [](const Type& type) { return type.is_json() || type.nested; };
  const auto is_special = [](const Type& type) {
    return type.zone != nullptr || type.id == TypeId::TimestampNs || type.id == TypeId::Time;
  };
  return is_rich(from) || is_rich(to) || (from.id == TypeId::Inet && to.id == TypeId::Varchar) ||
         (from.is_moment() && (to.is_moment() || to.id == TypeId::Time) &&
          (is_special(from) || is_special(to)));
}

Native find_rich_cast(const Type& from, const Type& to) {
  if (from.is_moment() && !to.is_bytes()) {
    const bool exists =
        to.id != TypeId::Time || (from.id != TypeId::Date && from.id != TypeId::TimestampTz);
    return exists ? kCast<between_moments> : nullptr;
  }
  if (to.id == TypeId::Varchar) {
    return kCast<any_to_text>;
  }
  if (to.is_json()) {
    return from.id == TypeId::Varchar && to.id == TypeId::Json ? kCast<text_to_json>
                                                               : kCast<any_to_json>;
  }
  if (has_part(to, is_opaque) && !from.nested) {
    return nullptr;
  }
  if (from.is_json()) {
    return from.id == TypeId::Json ? kCast<json_to_any> : kCast<loose_to_any>;
  }
  if (from.id == TypeId::Varchar) {
    return kCast<text_to_nested>;
  }
  if (is_arrow_time(from) && to.id == TypeId::Time) {
    return kCast<arrow_time_to_time>;
  }
  return from.nested && to.nested && has_child_casts(*from.nested, *to.nested)
             ? kCast<between_nested>
             : nullptr;
}

void specialise_rich_cast(CallSite& site) {
  const Type& from = site.arguments[0].type;
  const Type& to = site.result;
  const Native native = find_rich_cast(from, to);
  if (native == kCast<between_nested>) {
    prepare_children(site);
  } else if (native == kCast<json_to_any>) {
    using enum JsonReader::Rules;
    site.prepared = std::make_shared<JsonReader>(to, site.tries ? TryCast : Cast);
  } else if (native == kCast<loose_to_any>) {
    site.prepared = std::make_shared<Caster>(TypeId::Varchar, to, site.tries);
  } else if (native == kCast<between_moments>) {
    site.traps = to.id != TypeId::Date && (from.id != TypeId::TimestampNs || to.id == TypeId::Time);
  } else {
    site.traps = native == kCast<text_to_json> || native == kCast<text_to_nested>;
  }
}

}  // namespace tenon::functions
