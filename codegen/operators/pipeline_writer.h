#pragma once

#include <span>

#include "codegen/operators/kernel_writer.h"
#include "codegen/operators/table_facts.h"

namespace tenon::codegen {

/// Writes the kernels of a pipeline's steps, for the layouts that its tables have.
struct PipelineWriter {
  Unit& unit;
  const TupleScope& scope;
  const Facts& facts;
  std::string alias;
  std::optional<uint64_t> max_fan_out;

  /// `sides_read` marks the sides that the end of the pipeline reads.
  void write_steps(std::span<const plan::Step> steps, std::vector<bool> sides_read,
                   runtime::PipelineCode& code) const;
  void write_route(const plan::Pipeline& route, runtime::RouteCode& code) const;

 private:
  /// The plan's steps for each step of the code. A sieve has none.
  using Groups = std::span<const std::span<const plan::Step>>;

  std::vector<runtime::StepCode::Sifted> sifted_among(Groups groups) const;
  void write_step(std::span<const plan::Step> group, size_t& limits, runtime::StepCode& code) const;
  void carry_sides(Groups groups, std::vector<bool> sides_read, runtime::PipelineCode& code) const;
  void write_filter(std::span<const plan::Step> filters, runtime::StepCode& code) const;
  /// A kernel that leaves the values in Call::values.
  void write_projection(std::string_view job, const std::vector<const Expr*>& computed,
                        runtime::Kernel& code) const;
  /// The side that the step adds to its tuples, in the sense of TupleScope::Place.
  std::optional<size_t> side_added_by(const plan::Step& step) const;
  void forget_side_added_by(const plan::Step& step, std::vector<bool>& sides) const;
  void write_unnest(const plan::Unnest& unnest, runtime::StepCode& code) const;
  void write_await(const plan::Await& await, runtime::StepCode& code) const;
  void write_probe(plan::Join join, runtime::ProbeCode& code) const;
  void write_diagnosis(const plan::Join& join, runtime::ProbeCode::Diagnosis& code) const;
};

}  // namespace tenon::codegen
