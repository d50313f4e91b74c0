// Tells a function of DuckDB's that tenon lacks from a misspelling.

#include <ranges>

#include <fmt/format.h>

#include "binder/typing/node.h"
#include "common/names.h"

namespace tenon::typing {
namespace {

// Each name has a space on both sides.
constexpr std::string_view kOtherAggregates =
    " approx_count_distinct approx_quantile approx_top_k arg_max_nulls_last arg_min_nulls_last "
    "bitstring_agg fill histogram histogram_exact reservoir_quantile sum_no_overflow ";

constexpr std::string_view kOtherFunctions =
    " !__postfix <-> <=> age aggregate ago alias array_cosine_distance array_cosine_similarity "
    "array_cross_product array_distance array_dot_product array_grade_up array_inner_product "
    "array_intersect array_negative_dot_product array_negative_inner_product array_reduce "
    "array_resize array_select array_to_string_comma_default array_value array_where array_zip "
    "bar bin bit_position bitstring can_cast_implicitly cast_to_type col_description combine "
    "constant_or_null create_sort_key current_catalog current_connection_id current_database "
    "current_query current_query_id current_role current_schema current_schemas current_setting "
    "current_time current_transaction_id current_user currval damerau_levenshtein days_in_month "
    "element_at enum_code enum_first enum_last enum_range enum_range_boundary equi_width_bins "
    "error factorial finalize format_bytes format_pg_type format_type formatreadabledecimalsize "
    "formatreadablesize from_binary gamma gen_random_uuid get_bit get_block_size get_current_time "
    "get_type getvariable grade_up grouping grouping_id hamming has_any_column_privilege "
    "has_column_privilege has_database_privilege has_foreign_data_wrapper_privilege "
    "has_function_privilege has_language_privilege has_schema_privilege has_sequence_privilege "
    "has_server_privilege has_table_privilege has_tablespace_privilege hash icu_sort_key "
    "in_search_path inet_client_addr inet_client_port inet_server_addr inet_server_port "
    "is_histogram_other_bin jaccard jaro_similarity jaro_winkler_similarity json_deserialize_sql "
    "json_pretty json_serialize_plan json_serialize_sql json_structure left_grapheme "
    "length_grapheme lgamma list_approx_count_distinct list_bit_and list_bit_or list_bit_xor "
    "list_cosine_distance list_cosine_similarity list_distance list_dot_product list_entropy "
    "list_grade_up list_histogram list_inner_product list_intersect list_kurtosis "
    "list_kurtosis_pop list_mad list_median list_mode list_negative_dot_product "
    "list_negative_inner_product list_product list_reduce list_resize list_select list_sem "
    "list_skewness list_stddev_pop list_stddev_samp list_var_pop list_var_samp list_where "
    "list_zip make_type map map_concat map_contains_entry map_contains_value map_entries "
    "map_extract map_from_entries map_to_pg_oid md5_number md5_number_lower md5_number_upper "
    "mismatches nextafter nextval normalized_interval obj_description parse_dirname parse_dirpath "
    "parse_duckdb_log_message parse_filename parse_formatted_bytes parse_path "
    "pg_collation_is_visible pg_conf_load_time pg_conversion_is_visible pg_function_is_visible "
    "pg_get_constraintdef pg_get_expr pg_get_viewdef pg_has_role pg_is_other_temp_schema "
    "pg_my_temp_schema pg_opclass_is_visible pg_operator_is_visible pg_opfamily_is_visible "
    "pg_postmaster_start_time pg_size_pretty pg_sleep pg_table_is_visible pg_ts_config_is_visible "
    "pg_ts_dict_is_visible pg_ts_parser_is_visible pg_ts_template_is_visible pg_type_is_visible "
    "pg_typeof random reduce regexp_escape remap_struct replace_type right_grapheme row "
    "session_user set_bit setseed shobj_description sleep_ms st_asbinary st_astext st_aswkb "
    "st_aswkt st_crs st_geomfromwkb st_intersects_extent st_setcrs stats struct_contains "
    "struct_extract_at struct_has struct_indexof struct_keys struct_position struct_values "
    "substring_grapheme switch timetz_byte_comparable to_base to_binary txid_current unbin "
    "union_extract union_tag union_value unpivot_list user uuid uuid_extract_timestamp "
    "uuid_extract_version uuidv4 uuidv7 variant_bytes_to_variant variant_extract "
    "variant_normalize variant_to_parquet_variant variant_typeof vector_type version write_log ";

}  // namespace

void refuse_function(std::string_view name, Span span) {
  const std::string word = name.contains(' ') ? "  " : fmt::format(" {} ", name);
  if (kOtherAggregates.contains(word)) {
    throw Error(ErrorKind::Unsupported,
                fmt::format("the aggregate or window function {} is not supported", name), span,
                name.starts_with("approx") ? "count(DISTINCT x) and quantile_disc are exact"
                                           : "docs/sql.md lists the aggregates");
  }
  if (kOtherFunctions.contains(word)) {
    throw Error(ErrorKind::Unsupported, fmt::format("the function {} is not supported", name), span,
                "docs/sql.md lists the functions");
  }
  std::vector<std::string> known{"coalesce", "nullif", "ifnull"};
  for (const Function& function : all_functions()) {
    for (const auto alias : std::views::split(function.names, ' ')) {
      known.emplace_back(std::string_view(alias));
    }
  }
  throw Error(ErrorKind::Binder, fmt::format("there is no function \"{}\"", printable(name)), span,
              suggest_name(name, known));
}

}  // namespace tenon::typing
