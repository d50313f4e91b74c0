#include "runtime/program.h"

#include <algorithm>

#include "common/invariant.h"

namespace tenon::runtime {

Wiring::Wiring(Program compiled, const EngineSpec& spec, Streams& streams, const Options& options)
    : program(std::move(compiled)) {
  std::vector<std::vector<Pipeline>> from_port(spec.ports.size());
  std::vector<std::vector<Pipeline>> from_expired(spec.streams.size());
  for (const RouteCode& route : program.code->routes) {
    const Pipeline pipeline{route.pipeline, outputs.emplace_back(route, program.tables, options)};
    if (route.source.kind == SourceCode::Kind::Driving) {
      from_port[0].push_back(pipeline);
      continue;
    }
    const auto stream = std::ranges::find(spec.streams, route.source.side, &StreamSpec::side);
    invariant(stream != spec.streams.end(), "a route reads a side that a stream feeds");
    if (route.source.kind == SourceCode::Kind::Arriving) {
      from_port[stream->port].push_back(pipeline);
    } else {
      invariant(stream->expiry && stream->expiry->is_scanned, "only rows that expire are scanned");
      from_expired[stream - spec.streams.begin()].push_back(pipeline);
    }
  }
  for (size_t port = 0; port < from_port.size(); ++port) {
    invariant(from_port[port].size() == (spec.ports[port].port.kind == Port::Kind::Build ? 0 : 1),
              "the rows of a port reach the output by one pipeline, unless they only build");
  }
  for (StreamSide& side : streams.sides) {
    from_port[side.spec().port].push_back(side.pipeline());
  }

  for (std::vector<Pipeline>& pipelines : from_port) {
    of_port.emplace_back(std::move(pipelines), program.tables, options);
  }
  for (std::vector<Pipeline>& pipelines : from_expired) {
    of_expired.emplace_back(std::move(pipelines), program.tables, options);
  }
}

}  // namespace tenon::runtime
