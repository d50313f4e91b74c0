find_package(Threads REQUIRED)
find_path(TENON_XXHASH xxhash.h REQUIRED)

# It links no other layer, since the Python module holds it beside libtenon.
tenon_layer(cache Threads::Threads)
target_include_directories(tenon_cache SYSTEM PRIVATE ${TENON_XXHASH})
