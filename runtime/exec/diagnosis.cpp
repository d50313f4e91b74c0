#include "runtime/exec/diagnosis.h"

#include <array>
#include <memory>

#include "runtime/exec/gather.h"
#include "runtime/exec/kernel_call.h"

namespace tenon::runtime {
namespace {

/// Looks up the first `count` tuples among the rows that filters removed.
std::unique_ptr<ProbeScratch> find_in_shadow(const ProbeCode::Diagnosis& diagnosis, Call call,
                                             uint32_t count, size_t keys) {
  auto shadow = std::make_unique_for_overwrite<ProbeScratch>();
  // It computes the keys again, and the probe's own must outlive that.
  const Buffer values(keys * sizeof(ValueArray));
  call.values = values.data<ValueArray>();
  call.count = count;
  call.scratch = shadow.get();
  call.string_limit = SIZE_MAX;
  diagnosis.find_filtered(&call);
  // These keys have been computed once, so only memory can be lacking.
  if (call.context->has_failed) {
    throw_failure(*call.context);
  }
  return shadow;
}

/// Lays the miss to a filter if one removed a row of its key.
void blame_filter(const ProbeCode::Diagnosis& diagnosis, const Call& call, uint32_t shadow_row,
                  Miss& miss) {
  if (shadow_row != 0) {
    const char* row =
        call.tables[diagnosis.shadow]->rows + (size_t{shadow_row} * diagnosis.shadow_stride);
    miss.reason = MissReason::Filtered;
    miss.conjunct = diagnosis.filters[load<int32_t>(row + diagnosis.filter_index.offset)];
  }
}

void word_verdict(const ProbeCode::Diagnosis& diagnosis, Verdict verdict, Miss& miss) {
  if (verdict == Verdict::NullKey) {
    miss.reason = MissReason::NullKey;
  } else if (verdict == Verdict::NoVersion) {
    miss.reason = MissReason::NoVersion;
  } else if (verdict == Verdict::NoRange) {
    miss.reason = MissReason::Residual;
    miss.conjunct = diagnosis.range;
  } else if (verdict >= Verdict::FirstResidual) {
    const auto& residual =
        diagnosis
            .residuals[std::to_underlying(verdict) - std::to_underlying(Verdict::FirstResidual)];
    miss.reason = residual.is_filter ? MissReason::Filtered : MissReason::Residual;
    miss.conjunct = residual.text;
  }
}

}  // namespace

std::string_view name_of(MissReason reason) {
  constexpr std::array kNames{"null_key", "no_such_key", "filtered", "residual", "no_version"};
  return kNames[std::to_underlying(reason)];
}

std::vector<Value> keys_of(const ProbeCode& probe, const Call& call, uint32_t tuple) {
  std::vector<Value> values;
  values.reserve(probe.keys.size());
  for (size_t key = 0; key < probe.keys.size(); ++key) {
    values.push_back(value_in(call.values[key], probe.keys[key].type, tuple));
  }
  return values;
}

void diagnose_misses(const ProbeCode& probe, const Call& call, uint32_t begin, uint32_t end,
                     MissList& misses) {
  const ProbeCode::Diagnosis& diagnosis = *probe.diagnosis;
  std::unique_ptr<ProbeScratch> shadow;
  for (uint32_t tuple = begin; tuple < end; ++tuple) {
    const Verdict verdict = call.scratch->verdicts[tuple];
    if (verdict == Verdict::Matched) {
      continue;
    }
    Miss miss{.join = probe.alias, .key = keys_of(probe, call, tuple), .row = call.ids[0][tuple]};
    word_verdict(diagnosis, verdict, miss);
    if (verdict == Verdict::NoKey && diagnosis.find_filtered != nullptr) {
      if (shadow == nullptr) {
        shadow = find_in_shadow(diagnosis, call, end, probe.keys.size());
      }
      blame_filter(diagnosis, call, shadow->heads[tuple], miss);
    }
    misses.add(std::move(miss));
  }
}

}  // namespace tenon::runtime
