find_package(httplib REQUIRED CONFIG)
find_package(simdjson REQUIRED CONFIG)

tenon_layer(job tenon_driver tenon_connectors tenon_cache)
target_link_libraries(tenon_job PRIVATE simdjson::simdjson)

# Only its header: its target would add TLS and compression, which the status server has no use for.
target_include_directories(tenon_job SYSTEM PRIVATE
  $<TARGET_PROPERTY:httplib::httplib,INTERFACE_INCLUDE_DIRECTORIES>)
