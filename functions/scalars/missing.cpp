// The overloads that only DuckDB has. They take part in the choice of an overload, so that a call
// is refused, or is ambiguous, where it would otherwise fall to another form.

#include "functions/table.h"

namespace tenon::functions {

void add_missing(Table& table) {
  using enum TypeId;
  table.lacks("date_sub datesub", {Varchar, TimestampTz, TimestampTz}, "of a TIMESTAMPTZ");
  table.lacks("date_sub datesub", {Varchar, Time, Time}, "of a TIME");
  table.lacks("date_part datepart", {AnyList, kAnyType}, "of a list of parts");
  table.lacks("make_date", {AnyStruct}, "of a STRUCT");
  table.lacks("strptime try_strptime", {Varchar, AnyList}, "with a list of formats");
  table.lacks("week weekofyear dayofweek weekday isodow dayofyear isoyear yearweek era", {Interval},
              "of an INTERVAL");
  table.lacks("timezone", {Varchar, Time}, "of a TIME");
  table.lacks("range generate_series", {Timestamp, Timestamp, Interval}, "of times");
  table.lacks("range generate_series", {TimestampTz, TimestampTz, Interval}, "of times");
  table.lacks("decode", {Blob, Varchar}, "with an option");
  table.lacks("hex to_hex", {Double}, "of a floating-point number");
  table.lacks("hex to_hex", {HugeInt}, "of a HUGEINT");
  table.lacks("gcd greatest_common_divisor lcm least_common_multiple", {HugeInt, HugeInt},
              "of a HUGEINT");
  table.lacks("octet_length", {Bit}, "of a BIT");
  table.lacks("<< >>", {Bit, Integer}, "of a BIT");
  table.lacks("regexp_extract", {Varchar, Varchar, AnyList}, "with a list of names");
  table.lacks("array_slice list_slice", {kAnyType, BigInt, BigInt, BigInt}, "with a step");
  table.lacks("array_length", {AnyList, BigInt}, "with a dimension");
  table.lacks("min max", {kAnyType, BigInt}, "that gives a list");
  table.lacks("arg_min argmin min_by arg_max argmax max_by", {kAnyType, kAnyType, BigInt},
              "that gives a list");
  table.lacks("quantile_cont quantile_disc quantile", {kAnyType, AnyList}, "that gives a list");
  for (const TypeId type : {Date, Timestamp, TimestampTz, Time}) {
    table.lacks("mad", {type}, "of dates or times");
  }
  table.lacks("avg mean", {Time}, "of a TIME");
}

}  // namespace tenon::functions
