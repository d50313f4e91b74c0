#include "connectors/files/folder/folder_output.h"

#include <gmock/gmock.h>

#include "common/error.h"
#include "connectors/filesystems/local/local_filesystem.h"
#include "tests/unit/connectors/scratch_files.h"

namespace tenon::test {
namespace {

/// Local files that, like the objects of a bucket, can only be made.
class OnlyCreating : public io::FileSystem {
 public:
  std::optional<io::FileStatus> status(const std::string& path) const override {
    return io::local_filesystem().status(path);
  }
  io::Listing list(const std::string& pattern) const override {
    return io::local_filesystem().list(pattern);
  }
  std::shared_ptr<const io::ReadableFile> open(const std::string& path) const override {
    return io::local_filesystem().open(path);
  }
  std::unique_ptr<io::WritableFile> create(const io::WriteRequest& request) const override {
    std::filesystem::create_directories(std::filesystem::path(request.path).parent_path());
    return io::local_filesystem().create(request);
  }
};

class AlsoRemoving final : public OnlyCreating {
 public:
  void remove(const std::string& path) const override { io::local_filesystem().remove(path); }
};

class FolderWithoutRename : public ScratchFiles {
 protected:
  /// Has ended one file in each of two partitions.
  std::unique_ptr<io::FolderSink> write_two_files(const io::FileSystem& filesystem) {
    ColumnBuilder numbers(Storage::Int64);
    numbers.append<int64_t>(1);
    numbers.append<int64_t>(2);
    const Column column = numbers.finish();
    auto sink = io::open_folder_output(request, filesystem);
    sink->write({2, {column, column}});
    sink->sync();
    return sink;
  }

  size_t files_shown() const { return io::local_filesystem().list(path("out/**")).files.size(); }
  bool is_marked() const { return std::filesystem::exists(path("out/_SUCCESS")); }

  std::string warnings;
  io::FolderRequest request{
      .output = {.path = path("out"),
                 .columns = {{"k", TypeId::BigInt}, {"v", TypeId::BigInt}},
                 .host = {.warn = [this](std::string_view message) { warnings += message; }}},
      .options = {.partition_by = {"k"}}};
};

TEST_F(FolderWithoutRename, AMarkerSaysThatAllFilesAreThere) {
  const OnlyCreating filesystem;
  auto sink = write_two_files(filesystem);
  EXPECT_FALSE(is_marked());
  sink->finish();
  sink.reset();
  EXPECT_TRUE(is_marked());
  EXPECT_EQ(files_shown(), 2);
  EXPECT_EQ(warnings, "");
  EXPECT_THROW(io::check_folder_output(request, filesystem), Error);
}

TEST_F(FolderWithoutRename, AFailedRunRemovesItsFilesOrTellsOfThem) {
  const AlsoRemoving removing;
  const OnlyCreating creating;
  write_two_files(removing);
  EXPECT_EQ(files_shown(), 0);
  EXPECT_EQ(warnings, "");
  write_two_files(creating);
  EXPECT_EQ(files_shown(), 2);
  EXPECT_FALSE(is_marked());
  EXPECT_THAT(warnings, testing::HasSubstr("holds a part of the result"));
}

TEST_F(FolderWithoutRename, CheckpointsAreRefused) {
  request.owner.name = "0123";
  EXPECT_THAT([&] { io::check_folder_output(request, OnlyCreating()); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("cannot be renamed")));
}

}  // namespace
}  // namespace tenon::test
