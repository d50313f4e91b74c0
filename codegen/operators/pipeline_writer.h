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
  void write_projection(const std::vector<const Expr*>& computed, runtime::Kernel& code) const;
  void write_await(const plan::Await& await, runtime::StepCode& code) const;
  void write_probe(const plan::Join& join, runtime::ProbeCode& code) const;
  void write_diagnosis(const plan::Join& join, runtime::ProbeCode::Diagnosis& code) const;
};

}  // namespace tenon::codegen
