add_executable(kafka_copy kafka_copy.cpp)
target_link_libraries(kafka_copy PRIVATE tenon_options PkgConfig::RDKAFKA)

add_executable(mmdb_loop mmdb_loop.cpp)
target_link_libraries(mmdb_loop PRIVATE tenon_options PkgConfig::MAXMINDDB)

add_executable(disk_probes disk_probes.cpp)
target_link_libraries(disk_probes PRIVATE tenon_driver tenon_connectors PkgConfig::ROCKSDB)
