find_package(simdjson REQUIRED CONFIG)

tenon_layer(job tenon_driver tenon_connectors tenon_cache)
target_link_libraries(tenon_job PRIVATE simdjson::simdjson)
