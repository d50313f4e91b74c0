#include <filesystem>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/connectors/text_inputs.h"

namespace tenon::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Schema kKeyAndValue = {{"k", TypeId::BigInt}, {"v", TypeId::Varchar}};

class TextSources : public TextInputs {
 protected:
  std::unique_ptr<runtime::Source> source(const std::string& name, io::ReadRequest request = {},
                                          const Options& options = {}) const {
    request.columns = kKeyAndValue;
    return open(name, options)->read(request);
  }
  static Lines events(const std::unique_ptr<runtime::Source>& source) {
    return drain(*source, kKeyAndValue);
  }
  static Lines rows(const std::unique_ptr<runtime::Source>& source) {
    return drain_rows(*source, kKeyAndValue);
  }
  void rename(const std::string& from, const std::string& to) const {
    std::filesystem::rename(path(from), path(to));
  }

  /// Several chunks of rows, of which every 1,000th is bad.
  static std::string long_file(std::string_view header, std::string_view row_format) {
    std::string bytes(header);
    const std::string filler(200, '.');
    for (int i = 0; i < 20'000; ++i) {
      const std::string key = i % 1000 == 999 ? "true" : std::to_string(i);
      bytes += fmt::format(fmt::runtime(row_format), key, filler);
    }
    return bytes;
  }
  static std::vector<std::pair<std::string, std::string>> long_files() {
    const std::string csv = long_file("Title\r\n\r\nk,v\r\n", "{},\"\n{}\"\r\n");
    return {{"t.csv", csv},
            {"t.csv.zst", zstd(csv)},
            {"latin.csv", long_file("k,v\n", "{},\xe9{}\n")},
            {"t.ndjson", long_file("", "{{\"k\":{},\"v\":\"{}\"}}\n")},
            {"t.json", long_file("[", "{{\"k\":{},\n\"v\":\"{}\"}},") + "{}]"}};
  }
};

TEST_F(TextSources, AFileIsItsContentsWhenOpened) {
  put("t.csv", "k,v\n1,a\n");
  const auto file = source("t.csv");
  append("t.csv", "2,b\n");
  EXPECT_THAT(events(file), ElementsAre("<history_start>", "1|a", "<history_end>", "<end>"));
  EXPECT_THAT(events(source("t.csv", {.skip_history = true})), ElementsAre("<heartbeat>", "<end>"));
  EXPECT_THAT(rows(source("t.csv", {.wanted = {false, true}})), ElementsAre("a", "b"));
}

TEST_F(TextSources, EachFileOfAGlobHasItsOwnLayout) {
  put("a.csv", "k,v\n1,a\n");
  put("b.csv", "");
  put("c.csv.gz", gzip("V;K\nc;3\n"));
  const auto input = open("*.csv*");
  EXPECT_EQ(input->files().size(), 3);
  EXPECT_EQ(input->infer_columns(true), kKeyAndValue);
  EXPECT_THAT(rows(input->read({.columns = kKeyAndValue, .inferred = true})),
              ElementsAre("1|a", "3|c"));
  EXPECT_THAT(error_of([&] { open("*.tsv"); }), HasSubstr("error[io]: no file matches"));
  EXPECT_THAT(error_of([&] { open("d.csv"); }), HasSubstr("No such file"));
  EXPECT_EQ(open("")->files(), input->files());
}

TEST_F(TextSources, AnOriginGivesFileLineAndText) {
  put("t.csv", "k,v\r\n1,\"a\nb\"\r\n\r\n2,c\r\n");
  const auto file = source("t.csv");
  file->poll();
  const runtime::Place place = file->poll()->origin->place_of(1);
  EXPECT_EQ(place.source, path("t.csv"));
  EXPECT_EQ(place.position, "line 5");
  EXPECT_EQ(place.raw, "2,c");
}

TEST_F(TextSources, AnOpColumnFillsTheOps) {
  put("t.csv", "op,k,v\n-D,1,a\n,2,b\nnew,3,c\n");
  put("t.ndjson", "{\"op\":\"-D\",\"k\":1,\"v\":\"a\"}\n{\"k\":2,\"v\":\"b\"}\n{\"op\":\"new\"}\n");
  for (const char* name : {"t.csv", "t.ndjson"}) {
    EXPECT_EQ(open(name, {{"op_column", "op"}})->infer_columns(true), kKeyAndValue);
    EXPECT_THAT(rows(source(name, {}, {{"op_column", "op"}})),
                ElementsAre("-D 1|a", "+I 2|b", HasSubstr("'new' is not an op")));
  }
}

TEST_F(TextSources, ThreadsChangeNothing) {
  for (const auto& [name, bytes] : long_files()) {
    put(name, bytes);
    const Lines alone = events(source(name));
    EXPECT_GE(alone.size(), 20'003) << name;
    EXPECT_TRUE(events(source(name, {.threads = 4})) == alone) << name;
  }
}

TEST_F(TextSources, ALongRunOfBadRecordsIsReportedInFull) {
  std::string bytes = "k,v\n";
  for (int i = 0; i < 2000; ++i) {
    bytes += "x,y\r\n";
  }
  const Lines lines = read(bytes + "1,a", kKeyAndValue);
  ASSERT_EQ(lines.size(), 2001);
  EXPECT_THAT(lines[1999], HasSubstr("line 2001:"));
  EXPECT_EQ(lines[2000], "1|a");
}

TEST_F(TextSources, APositionResumesAtItsRow) {
  for (const auto& [name, bytes] : long_files()) {
    SCOPED_TRACE(name);
    put(name, bytes);
    Lines all;
    std::vector<std::pair<size_t, std::string>> positions;
    const auto file = source(name, {.threads = 2});
    for (size_t count = 0; const auto event = file->poll(); ++count) {
      if (event->origin && count % 17 == 1) {
        const size_t row = event->batch.rows / 2;
        positions.emplace_back(all.size() + row, event->origin->position_before(row));
      }
      if (event->origin) {
        std::ranges::copy(text_of(*event, kKeyAndValue), std::back_inserter(all));
      }
      if (count == 30 || event->kind == runtime::EventKind::End) {
        positions.emplace_back(all.size(), *file->position());
      }
    }
    for (const auto& [done, position] : positions) {
      EXPECT_TRUE(rows(source(name, {.position = position})) ==
                  Lines(all.begin() + done, all.end()))
          << "after row " << done;
    }
  }
}

TEST_F(TextSources, AResumedInputMayHaveGrownButNotChanged) {
  put("a.csv", "k,v\n1,a\n");
  put("b.csv", "k,v\n2,b\n3,c");
  const auto first = source("*.csv");
  events(first);
  const auto resume = [&] { return rows(source("*.csv", {.position = first->position()})); };
  EXPECT_THAT(resume(), IsEmpty());

  append("a.csv", "4,d\n");
  put("c.csv", "k,v\n5,e\n");
  EXPECT_THAT(resume(), ElementsAre("4|d", "5|e"));

  const auto names_it = AllOf(HasSubstr("error[checkpoint]"), HasSubstr("b.csv"));
  for (const char* changed : {"k,v\n2,b\n", "k,v\n2,x\n3,c\n", "k,v\n2,b\n3,cut\n", ""}) {
    put("b.csv", changed);
    EXPECT_THAT(error_of(resume), names_it) << changed;
  }
  std::filesystem::remove(path("b.csv"));
  EXPECT_THAT(resume(), ElementsAre("4|d", "5|e"));
  EXPECT_THAT(error_of([&] { source("a.csv", {.position = "?"}); }),
              HasSubstr("error[checkpoint]"));
}

TEST_F(TextSources, FollowWaitsForWholeLines) {
  put("t.csv", "k,v\n1,a\r\n2,");
  const auto file = source("t.csv", {.follow = true});
  EXPECT_THAT(events(file), ElementsAre("<history_start>", "1|a", "<history_end>"));
  append("t.csv", "\"b\n");
  EXPECT_THAT(events(file), IsEmpty());
  append("t.csv", "\"\r");
  EXPECT_THAT(events(file), ElementsAre("2|b\n"));
  append("t.csv", "\nx,c\r\n");
  EXPECT_THAT(events(file), ElementsAre(HasSubstr("line 5")));
}

TEST_F(TextSources, FollowMaySkipHistoryOrBeginEmpty) {
  put("t.csv", "k,v\n1,a\n2,");
  put("t.ndjson", "");
  const auto latest = source("t.csv", {.follow = true, .skip_history = true});
  const auto empty = source("t.ndjson", {.follow = true});
  EXPECT_THAT(events(empty), ElementsAre("<history_start>", "<history_end>"));
  append("t.csv", "b\n");
  append("t.ndjson", "{\"k\":1}\n");
  EXPECT_THAT(events(latest), ElementsAre("<heartbeat>", "2|b"));
  EXPECT_THAT(events(empty), ElementsAre("1|NULL"));
}

TEST_F(TextSources, FollowSurvivesRotation) {
  put("t.csv", "k,v\n1,a\n");
  const auto file = source("t.csv", {.follow = true});
  events(file);
  rename("t.csv", "old");
  EXPECT_THAT(events(file), IsEmpty());
  put("t.csv", "");
  append("old", "2,b\n");
  EXPECT_THAT(events(file), ElementsAre("2|b"));
  append("old", "3,c");
  append("t.csv", "v,k\nd,4\n");
  Lines after_the_wait;
  for (int tries = 0; tries < 6000 && after_the_wait.size() < 2; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::ranges::copy(events(file), std::back_inserter(after_the_wait));
  }
  EXPECT_THAT(after_the_wait, ElementsAre("3|c", "4|d"));
  append("t.csv", "e,5\n");
  EXPECT_THAT(rows(source("t.csv", {.position = file->position()})), ElementsAre("5|e"));
}

TEST_F(TextSources, FollowSurvivesTruncation) {
  put("t.csv", "v,k\na,1\n");
  const auto file = source("t.csv", {.follow = true});
  events(file);
  put("t.csv", "longer than before,2\n");
  EXPECT_THAT(events(file), ElementsAre("2|longer than before"));
  append("t.csv", "c,3\nhalf");
  EXPECT_THAT(rows(source("t.csv", {.follow = true, .position = file->position()})),
              ElementsAre("3|c"));
  EXPECT_THAT(events(file), ElementsAre("3|c"));
  put("t.csv", "k,v\n4,d\n");
  EXPECT_THAT(events(file), ElementsAre(HasSubstr("half written"), "4|d"));
}

TEST_F(TextSources, AFollowedGlobReadsNewFilesButNotRenamedOnes) {
  put("log", "k,v\n1,a\n");
  const auto files = source("log*", {.follow = true});
  events(files);
  rename("log", "log.1");
  put("log", "k,v\n2,b\n");
  EXPECT_THAT(events(files), ElementsAre("2|b"));
  append("log.1", "3,c\n");
  EXPECT_THAT(events(files), ElementsAre("3|c"));
  EXPECT_THAT(rows(source("log*", {.position = files->position()})), IsEmpty());
}

class TextPipes : public TextSources {
 protected:
  TextPipes() { EXPECT_EQ(mkfifo(path("fifo").c_str(), 0600), 0); }
  ~TextPipes() override { hang_up(); }

  void send(std::string_view bytes) {
    if (writer_ < 0) {
      writer_ = ::open(path("fifo").c_str(), O_WRONLY);
    }
    ASSERT_EQ(write(writer_, bytes.data(), bytes.size()), std::ssize(bytes));
  }
  void hang_up() { close(std::exchange(writer_, -1)); }

  static bool is_awake(const runtime::Source& source) {
    pollfd request{.fd = source.wake_descriptor(), .events = POLLIN};
    return poll(&request, 1, 0) > 0;
  }

 private:
  int writer_ = -1;
};

TEST_F(TextPipes, ARowComesOutAsSoonAsItIsWritten) {
  const auto pipe = source("fifo");
  EXPECT_THAT(events(pipe), ElementsAre("<heartbeat>"));
  EXPECT_FALSE(is_awake(*pipe));
  send("k,v\n");
  EXPECT_THAT(events(pipe), IsEmpty());
  send("1,a\n2,");
  EXPECT_TRUE(is_awake(*pipe));
  EXPECT_THAT(events(pipe), ElementsAre("1|a"));
  EXPECT_FALSE(is_awake(*pipe));
  hang_up();
  EXPECT_THAT(events(pipe), ElementsAre("2|NULL", "<end>"));
  EXPECT_EQ(pipe->position(), std::nullopt);
}

TEST_F(TextPipes, BytesMayComeOneByOne) {
  const std::string wide(
      "\xff\xfek\0,\0v\0\n\0"
      "1\0,\0\xe9\0\n\0",
      18);
  for (const std::string& bytes :
       Lines{"1,é\n", "Title\r\n\r\nv;k\r\né;1\r", "k,v\n1,\xe9\n", "{\"k\":1,\"v\":\"é\"}\n",
             "[{\"k\":1,\"v\":\"é\"}", wide, gzip("k,v\n1,é\n"), zstd("k,v\n1,é\n")}) {
    const auto pipe = source("fifo");
    Lines all;
    for (const char byte : bytes) {
      send({&byte, 1});
      std::ranges::copy(rows(pipe), std::back_inserter(all));
    }
    EXPECT_THAT(all, ElementsAre("1|é")) << bytes;
    hang_up();
  }
}

TEST_F(TextPipes, BytesReadForInferenceAreNotLost) {
  const auto input = open("fifo");
  EXPECT_TRUE(input->is_live());
  send("k,v\n1,a\n2,");
  EXPECT_EQ(input->infer_columns(false), kKeyAndValue);
  const auto pipe = input->read({.columns = kKeyAndValue, .inferred = true});
  send("b\n");
  EXPECT_THAT(events(pipe), ElementsAre("<heartbeat>", "1|a", "2|b"));
  EXPECT_THAT(error_of([&] { input->read({.columns = kKeyAndValue}); }), HasSubstr("only once"));
}

TEST_F(TextPipes, AllOfALongPipeCanBeSurveyed) {
  const auto input = open("fifo");
  const std::jthread writer([&] {
    send("k,v\n");
    for (int i = 0; i < 20; ++i) {
      send("1," + std::string(1 << 20, 'a' + i) + "\n");
    }
    send("x,end\n");
    hang_up();
  });
  const Schema columns = input->infer_columns(true);
  EXPECT_EQ(text_of(columns), "k VARCHAR, v VARCHAR");
  const Lines lines = drain_rows(*input->read({.columns = columns, .inferred = true}), columns);
  ASSERT_EQ(lines.size(), 21);
  EXPECT_TRUE(lines[19] == "1|" + std::string(1 << 20, 't'));
}

}  // namespace
}  // namespace tenon::test
