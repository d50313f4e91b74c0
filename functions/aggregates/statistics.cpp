// Aggregates of a few running numbers.

#include <cmath>

#include "common/text/calendar.h"
#include "functions/aggregates/states.h"

namespace tenon::functions {
namespace {

using Statistic = std::optional<double>;

double finite(double value, std::string_view what) {
  if (!std::isfinite(value)) {
    fail_range(what);
  }
  return value;
}

/// Welford's running mean, and the sum of squared distances from it.
struct Spread {
  double count;
  double mean;
  double squares;

  void add(const Call& call) { take(call.arguments[0].as<double>()); }
  void take(double value) {
    const double before = std::exchange(mean, mean + ((value - mean) / ++count));
    squares += (value - mean) * (value - before);
  }
  double variance() const { return finite(count > 1 ? squares / count : 0, "a variance"); }
};

Statistic var_pop(const Spread& spread) {
  return spread.count > 0 ? Statistic(spread.variance()) : std::nullopt;
}

Statistic var_samp(const Spread& spread) {
  return spread.count > 1 ? Statistic(finite(spread.squares / (spread.count - 1), "a variance"))
                          : std::nullopt;
}

template <auto Variance>
Statistic root_of(const Spread& spread) {
  return Variance(spread).transform([](double variance) { return std::sqrt(variance); });
}

Statistic error_of_mean(const Spread& spread) {
  if (spread.count == 0) {
    return std::nullopt;
  }
  return finite(std::sqrt(spread.squares / spread.count) / std::sqrt(spread.count),
                "a standard error");
}

/// Of pairs, which are written (y, x).
struct Pairs {
  Spread y;
  Spread x;
  double sum_y;
  double sum_x;
  double products;

  void add(const Call& call) {
    const auto next_y = call.arguments[0].as<double>();
    const auto next_x = call.arguments[1].as<double>();
    const double from_mean = next_x - x.mean;
    y.take(next_y);
    x.take(next_x);
    sum_y += next_y;
    sum_x += next_x;
    products += from_mean * (next_y - y.mean);
  }
};

/// NULL without a pair.
template <auto Formula>
Statistic of_pairs(const Pairs& pairs) {
  return pairs.x.count > 0 ? Statistic(Formula(pairs)) : std::nullopt;
}

double covar_pop(const Pairs& pairs) {
  return pairs.products / pairs.x.count;
}

Statistic covar_samp(const Pairs& pairs) {
  return pairs.x.count > 1 ? Statistic(pairs.products / (pairs.x.count - 1)) : std::nullopt;
}

double correlation(const Pairs& pairs) {
  const double scale = std::sqrt(pairs.x.variance()) * std::sqrt(pairs.y.variance());
  return scale != 0 ? covar_pop(pairs) / scale : NAN;
}

double slope(const Pairs& pairs) {
  return pairs.x.variance() != 0 ? covar_pop(pairs) / pairs.x.variance() : NAN;
}

double mean_x(const Pairs& pairs) {
  return pairs.sum_x / pairs.x.count;
}
double mean_y(const Pairs& pairs) {
  return pairs.sum_y / pairs.x.count;
}
double squares_x(const Pairs& pairs) {
  return pairs.x.count * pairs.x.variance();
}
double squares_y(const Pairs& pairs) {
  return pairs.x.count * pairs.y.variance();
}
double products_xy(const Pairs& pairs) {
  return pairs.x.count * covar_pop(pairs);
}
uint32_t count_pairs(const Pairs& pairs) {
  return static_cast<uint32_t>(static_cast<uint64_t>(pairs.x.count));
}

Statistic intercept(const Pairs& pairs) {
  return pairs.x.variance() != 0 ? Statistic(mean_y(pairs) - (slope(pairs) * mean_x(pairs)))
                                 : std::nullopt;
}

Statistic determination(const Pairs& pairs) {
  if (pairs.x.variance() == 0) {
    return std::nullopt;
  }
  return pairs.y.variance() == 0 ? 1 : std::pow(correlation(pairs), 2);
}

/// The sums of the powers 0 to 4.
struct Powers {
  std::array<double, 5> sums;

  void add(const Call& call) {
    for (size_t power = 0; power < sums.size(); ++power) {
      sums[power] += std::pow(call.arguments[0].as<double>(), static_cast<double>(power));
    }
  }
};

Statistic skewness(const Powers& powers) {
  const auto [n, s1, s2, s3, s4] = powers.sums;
  if (n <= 2) {
    return std::nullopt;
  }
  const double share = 1 / n;
  const double scale = std::sqrt(std::max(std::pow(share * (s2 - (s1 * s1 * share)), 3), 0.0));
  if (scale == 0) {
    return NAN;
  }
  const double third = s3 - (3 * s2 * s1 * share) + (2 * std::pow(s1, 3) * share * share);
  return finite(std::sqrt(n * (n - 1)) / (n - 2) * share * third / scale, "a skewness");
}

template <bool OfSample>
Statistic kurtosis(const Powers& powers) {
  const auto [n, s1, s2, s3, s4] = powers.sums;
  const double share = 1 / n;
  const double second = share * (s2 - (s1 * s1 * share));
  if (n <= (OfSample ? 3 : 1) || second <= 0) {
    return std::nullopt;
  }
  const double fourth = share * (s4 - (4 * s3 * s1 * share) + (6 * s2 * s1 * s1 * share * share) -
                                 (3 * std::pow(s1, 4) * std::pow(share, 3)));
  const double ratio = fourth / (second * second);
  return finite(
      OfSample ? (n - 1) * (((n + 1) * ratio) - (3 * (n - 1))) / ((n - 2) * (n - 3)) : ratio - 3,
      "a kurtosis");
}

struct Product {
  int64_t count;
  double value;

  void add(const Call& call) {
    value = (count++ == 0 ? 1 : value) * call.arguments[0].as<double>();
  }
};

Statistic product_of(const Product& product) {
  return product.count > 0 ? Statistic(product.value) : std::nullopt;
}

/// Kahan's sum, which carries what each addition loses.
struct CarefulSum {
  double count;
  double sum;
  double excess;

  void add(const Call& call) {
    const double step = call.arguments[0].as<double>() - excess;
    const double before = std::exchange(sum, sum + step);
    excess = (sum - before) - step;
    ++count;
  }
};

Statistic careful_sum(const CarefulSum& state) {
  return state.count > 0 ? Statistic(state.sum) : std::nullopt;
}

Statistic careful_mean(const CarefulSum& state) {
  return state.count > 0 ? Statistic((state.sum / state.count) + (state.excess / state.count))
                         : std::nullopt;
}

struct IntervalSum {
  int64_t count;
  int64_t months;
  int64_t days;
  int64_t micros;
  int64_t overflows;

  void add(const Call& call) {
    const auto interval = call.arguments[0].as<Interval>();
    ++count;
    months += interval.months;
    days += interval.days;
    const bool is_wide =
        months != static_cast<int32_t>(months) || days != static_cast<int32_t>(days);
    overflows += __builtin_add_overflow(micros, interval.micros, &micros) || is_wide ? 1 : 0;
  }
};

/// What is left of the months goes to the days, and what is left of those to the time.
std::optional<Interval> mean_interval(const IntervalSum& sum) {
  const auto [count, months, days, micros, overflows] = sum;
  if (overflows > 0) {
    fail_range("a sum of intervals");
  }
  if (count == 0) {
    return std::nullopt;
  }
  const int64_t spare_days = months % count * kDaysPerIntervalMonth;
  const Int128 spare_micros = (Int128{spare_days % count} * kMicrosPerDay / count) +
                              (Int128{days % count} * kMicrosPerDay / count);
  return Interval{static_cast<int32_t>(months / count),
                  static_cast<int32_t>((days / count) + (spare_days / count)),
                  static_cast<int64_t>((micros / count) + spare_micros)};
}

}  // namespace

void add_statistics(Table& table) {
  using enum TypeId;
  const TypeList one = {Double};
  table.add("var_pop", native<Spread, var_pop>(), one, Double);
  table.add("var_samp variance", native<Spread, var_samp>(), one, Double);
  table.add("stddev_pop", native<Spread, root_of<var_pop>>(), one, Double);
  table.add("stddev_samp stddev", native<Spread, root_of<var_samp>>(), one, Double);
  table.add("sem", native<Spread, error_of_mean>(), one, Double);
  table.add("skewness", native<Powers, skewness>(), one, Double);
  table.add("kurtosis", native<Powers, kurtosis<true>>(), one, Double);
  table.add("kurtosis_pop", native<Powers, kurtosis<false>>(), one, Double);
  table.add("product", native<Product, product_of>(), one, Double);
  table.add("fsum kahan_sum sumkahan", native<CarefulSum, careful_sum>(), one, Double);
  table.add("favg", native<CarefulSum, careful_mean>(), one, Double);
  table.add("avg mean", native<IntervalSum, mean_interval>(), {Interval}, Interval);

  const TypeList two = {Double, Double};
  table.add("covar_pop", native<Pairs, of_pairs<covar_pop>>(), two, Double);
  table.add("covar_samp", native<Pairs, covar_samp>(), two, Double);
  table.add("corr", native<Pairs, of_pairs<correlation>>(), two, Double);
  table.add("regr_count", native<Pairs, count_pairs>(), two, UInteger);
  table.add("regr_avgx", native<Pairs, of_pairs<mean_x>>(), two, Double);
  table.add("regr_avgy", native<Pairs, of_pairs<mean_y>>(), two, Double);
  table.add("regr_sxx", native<Pairs, of_pairs<squares_x>>(), two, Double);
  table.add("regr_syy", native<Pairs, of_pairs<squares_y>>(), two, Double);
  table.add("regr_sxy", native<Pairs, of_pairs<products_xy>>(), two, Double);
  table.add("regr_slope", native<Pairs, of_pairs<slope>>(), two, Double);
  table.add("regr_intercept", native<Pairs, intercept>(), two, Double);
  table.add("regr_r2", native<Pairs, determination>(), two, Double);
}

}  // namespace tenon::functions
