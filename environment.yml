channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx_linux-64=14
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - lld=21.1.8
  - clang=21.1.8
  - clang-tools=21.1.8
  - pkg-config=0.29.2
  - patchelf=0.19.2
  - antlr=4.13.1
  - openjdk=21
  # The library
  - antlr-cpp-runtime=4.13.1
  - llvmdev=21.1.8
  - fmt=12.2
  - fast_float=8.1.0
  - libutf8proc=2.11.3
  - openssl=3.6.5
  - re2=2025.11.05
  - simdjson=4.6.11
  - xxhash=0.8.3
  - zlib=1.3.2
  - zstd=1.5.7
  # The command line
  - aws-sdk-cpp=1.11.833
  - cli11=2.7.2
  - cpp-httplib=0.43.2
  - libarrow=25.0.0
  - libparquet=25.0.0
  - libhwy=1.4.0
  - libmaxminddb=1.12.2
  - libcurl=8.23.0
  - libpq=18.6
  - librdkafka=2.14.1
  - rocksdb=11.8.1=*default
  # The Python package
  - python=3.12
  - pip=26.2.1
  - nanobind=2.12.0
  - scikit-build-core=1.1.1
  - pyarrow=25.0.0
  # Tests, checks and the benchmark's peers
  - gtest=1.17
  - gmock=1.17
  - fastavro=1.12.1
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - prometheus_client=0.26.0
  - ruff=0.16.9
  - mypy=1.20.0
  - numpy=2.5.4
  - pandas=3.0.6
  - polars=1.44.2
  - python-duckdb=1.5.1
