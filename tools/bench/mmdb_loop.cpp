// The yardstick for joins on networks: libmaxminddb looks up each address, and reads one field.
//
//   mmdb_loop DATABASE FIELD ADDRESSES RESULTS
//
// ADDRESSES has one on each line. RESULTS gets an int64 for each, which is -1 for a miss. It prints
// the seconds of opening the database, and those of the loop, which touches neither of these files.

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <arpa/inet.h>
#include <maxminddb.h>

namespace {

using Clock = std::chrono::steady_clock;

void check(int status) {
  if (status != MMDB_SUCCESS) {
    throw std::runtime_error(MMDB_strerror(status));
  }
}

/// The texts lie end to end, as in a column, and each ends in a zero.
struct Addresses {
  std::string text;
  std::vector<size_t> starts;
};

Addresses read_addresses(const char* path) {
  Addresses addresses;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    addresses.starts.push_back(addresses.text.size());
    addresses.text.append(line).push_back('\0');
  }
  if (!file.eof()) {
    throw std::runtime_error(std::string("cannot read ") + path);
  }
  return addresses;
}

/// MMDB_lookup_string would go through getaddrinfo, which is slower.
MMDB_lookup_result_s look_up(const MMDB_s& database, const char* text) {
  sockaddr_in ipv4{.sin_family = AF_INET};
  sockaddr_in6 ipv6{.sin6_family = AF_INET6};
  const bool is_ipv6 = std::strchr(text, ':') != nullptr;
  if ((is_ipv6 ? inet_pton(AF_INET6, text, &ipv6.sin6_addr)
               : inet_pton(AF_INET, text, &ipv4.sin_addr)) != 1) {
    throw std::runtime_error(std::string(text) + " is no address");
  }
  const auto* address =
      is_ipv6 ? reinterpret_cast<const sockaddr*>(&ipv6) : reinterpret_cast<const sockaddr*>(&ipv4);
  int status = MMDB_SUCCESS;
  const MMDB_lookup_result_s found = MMDB_lookup_sockaddr(&database, address, &status);
  check(status);
  return found;
}

int64_t field_of(MMDB_entry_s record, const char* field) {
  const std::array<const char*, 2> path = {field, nullptr};
  MMDB_entry_data_s value;
  check(MMDB_aget_value(&record, &value, path.data()));
  return value.uint32;
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void run(const char* database_path, const char* field, const char* input, const char* output) {
  const Addresses addresses = read_addresses(input);
  std::vector<int64_t> results(addresses.starts.size());

  Clock::time_point start = Clock::now();
  MMDB_s database;
  check(MMDB_open(database_path, MMDB_MODE_MMAP, &database));
  const double opening = seconds_since(start);

  start = Clock::now();
  for (size_t i = 0; i < results.size(); ++i) {
    const MMDB_lookup_result_s found = look_up(database, &addresses.text[addresses.starts[i]]);
    results[i] = found.found_entry ? field_of(found.entry, field) : -1;
  }
  std::printf("%f %f\n", opening, seconds_since(start));
  MMDB_close(&database);

  std::ofstream file(output, std::ios::binary);
  file.write(reinterpret_cast<const char*>(results.data()), results.size() * sizeof(int64_t));
  if (!file.flush()) {
    throw std::runtime_error(std::string("cannot write ") + output);
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 5) {
    std::fputs("usage: mmdb_loop DATABASE FIELD ADDRESSES RESULTS\n", stderr);
    return 2;
  }
  try {
    run(arguments[1], arguments[2], arguments[3], arguments[4]);
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "mmdb_loop: %s\n", failure.what());
    return 1;
  }
}
