#include "runtime/checkpoint/succession.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/names.h"

namespace tenon::runtime {
namespace {

class SuccessionPlanner {
 public:
  SuccessionPlanner(const Outline& then, const Outline& now)
      : then_(then), now_(now), means_the_same_(then.meaning == now.meaning) {
    plan_.streams.resize(now.streams.size());
    plan_.sides.resize(now.sides.size());
  }

  Succession plan(const std::vector<bool>& can_read_again) {
    plan_driving_stream();
    for (size_t side = 0; side < now_.sides.size(); ++side) {
      find_rows_for(side);
    }
    for (size_t stream = 0; stream < now_.streams.size(); ++stream) {
      plan_stream(stream, can_read_again[stream]);
    }
    plan_dropped_sides();
    plan_limits();
    plan_summary();

    const bool has_structure = !then_.meaning.empty();
    const std::optional<Difference> difference = first_difference(
        has_structure ? then_.meaning : then_.printed, has_structure ? now_.meaning : now_.printed);
    plan_.changes_nothing = means_the_same_ && keeps_every_side_;
    plan_.difference = difference ? difference->text() : "its sides are planned in another way";
    return std::move(plan_);
  }

 private:
  template <typename... Arguments>
  void say(std::vector<std::string>& steps, fmt::format_string<Arguments...> format,
           Arguments&&... arguments) {
    steps.push_back(printable(fmt::format(format, std::forward<Arguments>(arguments)...)));
  }

  /// A stream can be both the driving one and a build side.
  static std::optional<size_t> find_build_stream(const Outline& outline, const std::string& name) {
    const auto found = std::ranges::find(outline.streams.begin() + 1, outline.streams.end(), name,
                                         &Outline::Stream::name);
    return found == outline.streams.end() ? std::nullopt
                                          : std::optional<size_t>(found - outline.streams.begin());
  }

  std::optional<size_t> earlier_stream(size_t stream) const {
    return stream == 0 ? 0 : find_build_stream(then_, now_.streams[stream].name);
  }

  void plan_driving_stream() {
    const std::string& before = then_.streams[0].name;
    const std::string& name = now_.streams[0].name;
    if (before == name) {
      say(plan_.steps, "keep its place in \"{}\"", name);
    } else if (find_build_stream(then_, name) || find_build_stream(now_, before)) {
      plan_.obstacle =
          printable(fmt::format("\"{}\" drove the job, and now \"{}\" does", before, name));
    } else {
      say(plan_.steps, "go on in \"{}\" from its place in \"{}\"", name, before);
    }
  }

  /// A column that `side` reads and `earlier` did not keep.
  std::optional<std::string> lacking_column(const Outline::Side& earlier,
                                            const Outline::Side& side) const {
    const auto kept = [&](uint64_t column) {
      return then_.streams[earlier.stream].columns[column];
    };
    for (const uint64_t column : side.columns) {
      const std::string& text = now_.streams[side.stream].columns[column];
      if (!std::ranges::contains(earlier.columns, text, kept)) {
        return text;
      }
    }
    return std::nullopt;
  }

  bool is_taken(size_t earlier) const {
    return std::ranges::contains(plan_.sides, std::optional(earlier), &Succession::Side::from);
  }

  /// The earlier sides of its stream, the likeliest to be the same first.
  std::vector<size_t> relatives_of(const Outline::Side& side) const {
    std::vector<size_t> relatives;
    for (size_t index = 0; index < then_.sides.size(); ++index) {
      const Outline::Side& earlier = then_.sides[index];
      if (earlier.stream == earlier_stream(side.stream) && earlier.optional == side.optional) {
        relatives.push_back(index);
      }
    }
    // In a query that means the same, the order decides: two aliases may have changed places.
    std::ranges::stable_sort(relatives, {}, [&](size_t index) {
      return std::pair(is_taken(index), !means_the_same_ && then_.sides[index].name != side.name);
    });
    return relatives;
  }

  void find_rows_for(size_t index) {
    const Outline::Side& side = now_.sides[index];
    for (const size_t relative : relatives_of(side)) {
      const Outline::Side& earlier = then_.sides[relative];
      if (earlier.traits == side.traits && !lacking_column(earlier, side) &&
          !(side.has_ttl && is_taken(relative))) {
        plan_.sides[index] = {relative, places_now(earlier, now_.streams[side.stream])};
        return;
      }
    }
  }

  std::vector<std::optional<size_t>> places_now(const Outline::Side& earlier,
                                                const Outline::Stream& stream) const {
    std::vector<std::optional<size_t>> places(earlier.columns.size());
    for (size_t index = 0; index < places.size(); ++index) {
      const auto found = std::ranges::find(
          stream.columns, then_.streams[earlier.stream].columns[earlier.columns[index]]);
      if (found != stream.columns.end()) {
        places[index] = found - stream.columns.begin();
      }
    }
    return places;
  }

  std::string why_not_kept(const Outline::Side& side) const {
    const std::vector<size_t> relatives = relatives_of(side);
    if (relatives.empty() || is_taken(relatives[0])) {
      return "it is new";
    }
    const Outline::Side& earlier = then_.sides[relatives[0]];
    if (earlier.traits.empty()) {
      return "the checkpoint is too old to say what it holds";
    }
    if (const auto difference = first_difference(earlier.traits, side.traits)) {
      return difference->text();
    }
    return "it now reads " + lacking_column(earlier, side).value_or("other keys");
  }

  /// A stream has one place, so either all its sides go on from there, or all begin at its start.
  void plan_stream(size_t index, bool can_read_again) {
    const Outline::Stream& stream = now_.streams[index];
    const std::optional<size_t> earlier = earlier_stream(index);
    std::vector<size_t> sides;
    std::optional<size_t> unkept;
    for (size_t side = 0; side < now_.sides.size(); ++side) {
      if (now_.sides[side].stream == index && !now_.sides[side].optional) {
        sides.push_back(side);
        unkept = plan_.sides[side].from ? unkept : side;
      }
    }
    keeps_every_side_ &= !unkept;
    plan_.forgets_ends |= unkept && stream.gives_output;
    const bool has_given_output = earlier && then_.streams[*earlier].gives_output;
    const bool would_repeat_output = stream.gives_output && has_given_output;
    if (!earlier || (unkept && can_read_again && !would_repeat_output)) {
      load(index, sides, unkept.value_or(0));
      return;
    }
    plan_.streams[index] = {earlier, then_.streams[*earlier].time == stream.time};
    for (const size_t side : sides) {
      const std::string& name = now_.sides[side].name;
      if (plan_.sides[side].from) {
        say(plan_.steps, "keep {}", name);
      } else {
        say(then_.streams[*earlier].rows > 0 ? plan_.losses : plan_.steps,
            "begin {} without the earlier rows of \"{}\", which {} ({})", name, stream.name,
            stream.gives_output ? "a two-way join cannot read again" : "cannot be read again",
            why_not_kept(now_.sides[side]));
      }
    }
  }

  void load(size_t stream, const std::vector<size_t>& sides, size_t unkept) {
    for (const size_t side : sides) {
      say(plan_.steps, "load {} from the start of \"{}\" ({})", now_.sides[side].name,
          now_.streams[stream].name,
          plan_.sides[side].from ? "it shares that with " + now_.sides[unkept].name
                                 : why_not_kept(now_.sides[side]));
    }
    for (size_t side = 0; side < now_.sides.size(); ++side) {
      if (now_.sides[side].stream == stream) {
        plan_.sides[side] = {};
      }
    }
    plan_.streams[stream].rows_before =
        earlier_stream(stream).transform([&](size_t from) { return then_.streams[from].rows; });
  }

  void plan_dropped_sides() {
    for (size_t index = 0; index < then_.sides.size(); ++index) {
      const Outline::Side& side = then_.sides[index];
      if (side.optional || is_taken(index)) {
        continue;
      }
      const Outline::Stream& stream = then_.streams[side.stream];
      const bool is_replaced = std::ranges::any_of(now_.sides, [&](const Outline::Side& other) {
        return other.name == side.name && earlier_stream(other.stream) == side.stream &&
               now_.streams[other.stream].gives_output == stream.gives_output;
      });
      plan_.forgets_ends |= stream.gives_output;
      if (is_replaced) {
        continue;
      }
      if (stream.gives_output && side.rows > 0) {
        say(plan_.losses, "drop the rows that wait in {} for their matches", side.name);
      } else {
        say(plan_.steps, "drop {}", side.name);
      }
    }
  }

  void plan_limits() {
    plan_.earlier_limits = then_.limits.size();
    plan_.keeps_limits = then_.limits == now_.limits;
    if (!plan_.keeps_limits && then_.is_limit_reached) {
      say(plan_.losses, "skip the rows that were read together with the last that LIMIT took");
    }
    if (!plan_.keeps_limits && !now_.limits.empty()) {
      say(plan_.steps, "count LIMIT and OFFSET from here");
    }
  }

  void plan_summary() {
    using enum Outline::Summary;
    plan_.keeps_summary =
        then_.summary == now_.summary && (means_the_same_ || then_.windows == now_.windows);
    plan_.forgets_ends |= !plan_.keeps_summary;
    if (!means_the_same_ && (then_.summary == WholeInput || now_.summary == WholeInput)) {
      plan_.obstacle = "a summary of the whole input cannot go on from a place within it";
    } else if (then_.summary == Windows && plan_.keeps_summary) {
      say(plan_.steps, "keep the open windows");
    } else if (then_.summary == Windows) {
      say(plan_.losses, "drop what the open windows hold, since the groups are other ones");
    } else if (now_.summary == Windows) {
      say(plan_.steps, "begin its windows here, so that the first lack the earlier rows");
    }
  }

  const Outline& then_;
  const Outline& now_;
  bool means_the_same_;
  bool keeps_every_side_ = true;
  Succession plan_;
};

}  // namespace

Succession plan_succession(const Outline& then, const Outline& now,
                           const std::vector<bool>& can_read_again) {
  return SuccessionPlanner(then, now).plan(can_read_again);
}

Error another_query_error(const std::string& difference, std::string hint) {
  return {ErrorKind::Checkpoint,
          "the checkpoint is of another query: " + difference,
          {},
          std::move(hint)};
}

}  // namespace tenon::runtime
