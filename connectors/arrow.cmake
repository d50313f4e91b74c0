# What the Parquet and Arrow readers and the sinks link.
find_package(Arrow REQUIRED CONFIG)
find_package(Parquet REQUIRED CONFIG)
find_package(zstd REQUIRED CONFIG)
find_package(Threads REQUIRED)

target_link_libraries(tenon_connectors PRIVATE
  Parquet::parquet_shared Arrow::arrow_shared zstd::libzstd_shared Threads::Threads
  ${TENON_UTF8PROC})
