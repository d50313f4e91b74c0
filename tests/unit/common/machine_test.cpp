#include "common/machine.h"

#include <fstream>

#include <gtest/gtest.h>
#include <unistd.h>

namespace tenon {
namespace {

/// A folder that stands for the root of the file system.
class MachineTest : public ::testing::Test {
 protected:
  ~MachineTest() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, std::string_view text) {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }

  std::filesystem::path root_ = ::testing::TempDir() + "machine-" + std::to_string(getpid());
};

TEST_F(MachineTest, TheLeastLimitOfTheOwnGroupAndItsAncestorsCounts) {
  write("proc/self/cgroup", "0::/system.slice/job.service\n");
  write("sys/fs/cgroup/system.slice/other.service/memory.max", "1000\n");
  write("sys/fs/cgroup/system.slice/memory.max", "max\n");
  write("sys/fs/cgroup/system.slice/job.service/memory.max", "5000\n");
  EXPECT_EQ(usable_memory(root_), 5000U);
  write("sys/fs/cgroup/system.slice/memory.max", "4000\n");
  EXPECT_EQ(usable_memory(root_), 4000U);
}

TEST_F(MachineTest, TheFirstVersionHasAGroupForEachController) {
  write("proc/self/cgroup", "5:cpuset:/a\n4:memory:/b:c\n3:cpu,cpuacct:/d\n0::/\n");
  write("sys/fs/cgroup/memory/a/memory.limit_in_bytes", "1000\n");
  write("sys/fs/cgroup/memory/b:c/memory.limit_in_bytes", "3000\n");
  write("sys/fs/cgroup/cpu,cpuacct/d/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu,cpuacct/d/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(usable_memory(root_), 3000U);
  EXPECT_EQ(usable_processors(root_), 1U);
}

TEST_F(MachineTest, AContainerSeesItsGroupAtTheTop) {
  write("proc/self/cgroup", "4:memory:/docker/0123\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
  EXPECT_EQ(usable_memory(root_), 2000U);
}

TEST_F(MachineTest, AQuotaOfTheOwnGroupBoundsTheProcessors) {
  write("proc/self/cgroup", "0::/job\n");
  write("sys/fs/cgroup/job/cpu.max", "max 100000\n");
  EXPECT_EQ(usable_processors(root_), usable_processors(root_ / "nothing"));
  write("sys/fs/cgroup/job/cpu.max", "100000 100000\n");
  EXPECT_EQ(usable_processors(root_), 1U);
}

}  // namespace
}  // namespace tenon
