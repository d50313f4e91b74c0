find_package(simdjson REQUIRED CONFIG)

tenon_layer(job tenon_driver tenon_connectors)
target_link_libraries(tenon_job PRIVATE simdjson::simdjson)
