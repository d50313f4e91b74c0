# What HTTP and S3 link. libarrow loads both already, so they add nothing to the start of a job.
find_package(CURL 7.87 REQUIRED)
find_package(AWSSDK REQUIRED CONFIG COMPONENTS s3)

target_link_libraries(tenon_connectors PRIVATE CURL::libcurl aws-cpp-sdk-s3 aws-cpp-sdk-core)
