#include "tests/unit/connectors/text_inputs.h"

namespace tenon::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using CsvForms = TextInputs;

const Schema kColumns = {
    {"id", TypeId::BigInt}, {"name", TypeId::Varchar}, {"price", TypeId::Double}};
const std::string kClean = "id,name,price\n1,Zoë,2.5\n2,Bob €,1234.75\n";
const Lines kRows = {"1|Zoë|2.5", "2|Bob €|1234.75"};

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

std::vector<std::pair<std::string, std::string>> untidy_forms() {
  const std::u16string wide = u"id,name,price\r\n1,Zoë,2.5\r\n2,Bob €,1234.75\r\n";
  return {
      {"clean", kClean},
      {"semicolons", "id;name;price\n1;Zoë;2.5\n2;Bob €;1234.75\n"},
      {"tabs", "id\tname\tprice\n1\tZoë\t2.5\n2\tBob €\t1234.75\n"},
      {"bars", "id|name|price\n1|Zoë|2.5\n2|Bob €|1234.75\n"},
      {"sep line", "sep=^\r\nid^name^price\n1^Zoë^2.5\n2^Bob €^1234.75\n"},
      {"BOM", "\xef\xbb\xbf" + kClean},
      {"UTF-16LE", utf16(u"\ufeff" + wide, false)},
      {"UTF-16BE", utf16(u"\ufeff" + wide, true)},
      {"UTF-16 without BOM", utf16(wide, false)},
      {"Windows-1252", "id,name,price\n1,Zo\xeb,2.5\n2,Bob \x80,1234.75\n"},
      {"CRLF", "id,name,price\r\n1,Zoë,2.5\r\n2,Bob €,1234.75\r\n"},
      {"CR", "id,name,price\r1,Zoë,2.5\r2,Bob €,1234.75\r"},
      {"mixed line ends", "id,name,price\r\n1,Zoë,2.5\n2,Bob €,1234.75\r"},
      {"no last newline", kClean.substr(0, kClean.size() - 1)},
      {"empty rows", "\n\nid,name,price\n\n1,Zoë,2.5\n  \n,,\n2,Bob €,1234.75\n,,\n\n"},
      {"title", "Price list\n" + kClean},
      {"title and gap", "Prices, as of today\n\n" + kClean},
      {"padded title", "Price list,,\n,,\n" + kClean},
      {"export details", "Exported,2026-01-31\nBy,me\n\n" + kClean},
      {"comments", "# Exported: today\n# Source: shop, north\n" + kClean},
      {"padded names", " id ,name ,  price\n1,Zoë,2.5\n2,Bob €,1234.75\n"},
      {"space after delimiter", "id, name, price\n1, Zoë, 2.5\n2, \"Bob €\", 1234.75\n"},
      {"no space before a quote", "id, name, price\n1, Zoë, 2.5\n2,\"Bob €\", 1234.75\n"},
      {"trailing delimiter", "id,name,price,\n1,Zoë,2.5,\n2,Bob €,1234.75,\n"},
      {"trailing delimiter in rows", "id,name,price\n1,Zoë,2.5,\n2,Bob €,1234.75,\n"},
      {"all quoted",
       "\"id\",\"name\",\"price\"\n\"1\",\"Zoë\",\"2.5\"\n\"2\",\"Bob €\",\"1234.75\""},
      {"decimal commas", "id;name;price\n1;Zoë;2,5\n2;Bob €;1.234,75\n"},
      {"quoted decimal commas", "id,name,price\n1,Zoë,\"2,5\"\n2,Bob €,\"1234,75\"\n"},
      {"grouped thousands", "id,name,price\n1,Zoë,2.5\n2,Bob €,\"1,234.75\"\n"},
      {"thousands with spaces", "id;name;price\n1;Zoë;2,5\n2;Bob €;1\u00a0234,75\n"},
      {"gzip", gzip(kClean)},
      {"two gzip members", gzip(kClean.substr(0, 20)) + gzip(kClean.substr(20))},
      {"zstd", zstd(kClean)},
  };
}

TEST_F(CsvForms, UntidyFilesReadAsTheCleanOne) {
  for (const auto& [form, bytes] : untidy_forms()) {
    SCOPED_TRACE(form);
    EXPECT_THAT(infer(bytes), ElementsAre(text_of(kColumns), kRows[0], kRows[1]));
    EXPECT_EQ(read(bytes, kColumns), kRows);
  }
}

TEST_F(CsvForms, DeclaredColumnsAreFoundByName) {
  EXPECT_EQ(read("PRICE,extra,Name,ID\n2.5,x,Zoë,1\n1234.75,y,Bob €,2\n", kColumns), kRows);
  EXPECT_THAT(read("User ID,x\n7,8\n", {{"user_id", TypeId::Integer}}), ElementsAre("7"));
  EXPECT_THAT(error_of([&] { read("id,nmae,price\n1,a,2\n", kColumns); }),
              AllOf(HasSubstr("error[input]"), HasSubstr("no column \"name\""), HasSubstr("nmae")));
}

TEST_F(CsvForms, WithoutAHeaderColumnsGoByPosition) {
  EXPECT_EQ(read("1,Zoë,2.5\n2,Bob €,1234.75\n", kColumns), kRows);
  EXPECT_THAT(infer("1,a\n2,b\n"), ElementsAre("column0 BIGINT, column1 VARCHAR", "1|a", "2|b"));
  EXPECT_THAT(infer("1,5;2,5\n3,5;4,5\n"),
              ElementsAre("column0 DOUBLE, column1 DOUBLE", "1.5|2.5", "3.5|4.5"));
  const Schema words = {{"a", TypeId::Varchar}, {"b", TypeId::Varchar}};
  EXPECT_THAT(error_of([&] { read("x,y\nz,w\n", words); }), HasSubstr("header = false"));
  EXPECT_THAT(read("x,y\nz,w\n", words, {{"header", "false"}}), ElementsAre("x|y", "z|w"));
  EXPECT_THAT(error_of([&] { read("key,label,cost\n1,a,2\n", kColumns); }),
              HasSubstr("no column \"id\""));
}

TEST_F(CsvForms, RepeatedAndEmptyNamesAreRenamedAsInDuckDB) {
  EXPECT_THAT(infer("a,,a,A\n1,2,3,4\n"),
              ElementsAre("a BIGINT, column1 BIGINT, a_1 BIGINT, A_2 BIGINT", "1|2|3|4"));
  EXPECT_THAT(infer(",name\n0,x\n"), ElementsAre("column0 BIGINT, name VARCHAR", "0|x"));
}

TEST_F(CsvForms, Quotes) {
  EXPECT_THAT(
      infer("a,b\n\"x,\r\ny\",\"say \"\"hi\"\"\"\n5\" pipe,\"\"\n,a\"\"b\n"),
      ElementsAre("a VARCHAR, b VARCHAR", "x,\r\ny|say \"hi\"", "5\" pipe|", "NULL|a\"\"b"));
  EXPECT_THAT(infer("\"a\",\"b\"\n\"1\",\"\"\n"), ElementsAre("a BIGINT, b VARCHAR", "1|NULL"));
  EXPECT_THAT(infer("a,b\n\"x,y\n", {{"quote", ""}}), ElementsAre("a VARCHAR, b VARCHAR", "\"x|y"));
}

TEST_F(CsvForms, AnOpenQuoteInTheHeaderSwallowsNothingSilently) {
  EXPECT_THAT(error_of([&] { infer("a,\"b\n1,2\n"); }), HasSubstr("line 1: a quote is opened"));
}

TEST_F(CsvForms, DataAboveAHeaderIsNotTakenForTitles) {
  EXPECT_THAT(read("0,a,1\nid,name,price\n", kColumns),
              ElementsAre("0|a|1.0", HasSubstr("line 2: column \"id\"")));
  EXPECT_THAT(read("Exported,2026-01-31\nid,name\n1,a\n", {kColumns[0], kColumns[1]}),
              ElementsAre("1|a"));
}

TEST_F(CsvForms, ASpreadsheetIsNotText) {
  EXPECT_THAT(error_of([&] { infer(std::string("PK\3\4\x14\0\0\0\n", 9)); }),
              HasSubstr("is not a text file"));
}

TEST_F(CsvForms, EmptyRowsCanBeKept) {
  EXPECT_THAT(infer("a,b\n1,2\n,\n\n", {{"keep_empty_rows", "true"}}),
              ElementsAre("a BIGINT, b BIGINT", "1|2", "NULL|NULL"));
  EXPECT_THAT(infer("a\r\n1\r\n\r\n2\r\n"), ElementsAre("a BIGINT", "1", "NULL", "2"));
}

TEST_F(CsvForms, AnEmptyFileAndAHeaderAlone) {
  EXPECT_THAT(read("", kColumns), ElementsAre());
  EXPECT_THAT(read("\n,,\n", kColumns), ElementsAre());
  EXPECT_THAT(read("id,name,price", kColumns), ElementsAre());
  EXPECT_THAT(infer("a,b\n"), ElementsAre("a VARCHAR, b VARCHAR"));
  EXPECT_THAT(error_of([&] { infer(""); }), AllOf(HasSubstr("is empty"), HasSubstr("CREATE")));
}

TEST_F(CsvForms, AmbiguityNamesTheOptionThatSettlesIt) {
  const std::string two_delimiters = "a,b;c\nd,e;g\n";
  EXPECT_THAT(error_of([&] { infer(two_delimiters); }), HasSubstr("delimiter = ';'"));
  EXPECT_THAT(infer(two_delimiters, {{"delimiter", ";"}}),
              ElementsAre("a,b VARCHAR, c VARCHAR", "d,e|g"));

  const std::string title_or_header = "People\nfirst,last\nAda,Byron\n";
  EXPECT_THAT(error_of([&] { infer(title_or_header); }), HasSubstr("skip = 1"));
  EXPECT_THAT(infer(title_or_header, {{"skip", "1"}}),
              ElementsAre("first VARCHAR, last VARCHAR", "Ada|Byron"));
}

TEST_F(CsvForms, OptionsOverrideGuesses) {
  EXPECT_THAT(infer("k,2025\nx,1\n", {{"header", "true"}}),
              ElementsAre("k VARCHAR, 2025 BIGINT", "x|1"));
  EXPECT_THAT(infer("a,b\n-9,NA\n1,-9\n", {{"null", "-9"}}),
              ElementsAre("a BIGINT, b VARCHAR", "NULL|NA", "1|NULL"));
  EXPECT_THAT(infer("a\n\xc3\xa9\n", {{"encoding", "latin1"}}), ElementsAre("a VARCHAR", "Ã©"));
  EXPECT_THAT(infer("a, b\nx, y\n", {{"trim", "false"}}),
              ElementsAre("a VARCHAR, b VARCHAR", "x| y"));
  EXPECT_THAT(error_of([&] { infer(kClean, {{"delimeter", ";"}}); }),
              AllOf(HasSubstr("error[usage]"), HasSubstr("\"delimiter\"")));
  EXPECT_THAT(error_of([&] { infer(kClean, {{"skip", "many"}}); }), HasSubstr("error[usage]"));
}

TEST_F(CsvForms, DescribesWhatWasDetected) {
  put("t.csv.gz", gzip("Report\n\nn;d\n1,5;31/01/2026\n\n2,5;01/02/2026\nZo\xeb\n"));
  EXPECT_EQ(open("t.csv.gz")->describe(),
            "csv, delimiter ';', header on line 3, windows-1252, gzip, decimal comma, "
            "day first in \"d\"");
}

TEST_F(CsvForms, TheFirstAccentMayComeLate) {
  std::string bytes = "a\n";
  for (int i = 0; i < 30'000; ++i) {
    bytes += std::string(50, 'x') + "\n";
  }
  EXPECT_EQ(read(bytes + "caf\xe9\n", {{"a", TypeId::Varchar}}).back(), "café");
}

TEST_F(CsvForms, InvalidUtf8NeverReachesAVarchar) {
  const Schema one = {{"a", TypeId::Varchar}};
  const auto refused = AllOf(HasSubstr("not valid UTF-8"), HasSubstr("encoding ="));
  EXPECT_THAT(read("a\né\n\xe9\nz\n", one), ElementsAre("é", refused, "z"));
  EXPECT_THAT(read("a\n\xcf\xf0\xe8\xe2\xe5\xf2\n", one), ElementsAre(refused));
  EXPECT_THAT(read(utf16(u"\ufeffa\n\xd800x\n😀\n", false), one), ElementsAre(refused, "😀"));
}

TEST_F(CsvForms, BadRecordsStandInTheirPlace) {
  EXPECT_THAT(read("id,name,price\r\n1,\"a\nb\",1\r\nx,c,2\r\n3,d\r\n\r\n4,e,5,6\r\n5,\"f\"g,7\r\n"
                   "6,h,8\r\n7,\"i,9\r\n8,j,1\r\n",
                   kColumns),
              ElementsAre("1|a\nb|1.0", "line 4: column \"id\": 'x' is not a valid BIGINT",
                          AllOf(HasSubstr("line 5"), HasSubstr("2 fields, not 3")),
                          AllOf(HasSubstr("line 7"), HasSubstr("4 fields, not 3")),
                          HasSubstr("line 8: column \"name\""), "6|h|8.0",
                          AllOf(HasSubstr("line 10"), HasSubstr("opens a quote"))));
}

TEST_F(CsvForms, DamagedCompressionIsAnError) {
  for (const std::string& packed : {gzip(kClean), zstd(kClean)}) {
    EXPECT_THAT(error_of([&] { read(packed.substr(0, packed.size() - 3), kColumns); }),
                AllOf(HasSubstr("error[input]"), HasSubstr("cut short")));
    EXPECT_THAT(error_of([&] { read(packed + "rubbish", kColumns); }), HasSubstr("damaged"));
  }
}

TEST_F(CsvForms, Limits) {
  const std::string huge(size_t{65} << 20, 'x');
  EXPECT_THAT(error_of([&] { read(zstd(kClean + "3,\"" + huge + "\",1\n"), kColumns); }),
              AllOf(HasSubstr("error[limit]"), HasSubstr("line 4")));
  EXPECT_THAT(error_of([&] { infer(zstd(huge)); }), HasSubstr("error[limit]"));
  EXPECT_THAT(error_of([&] { infer("a" + std::string(4096, ',') + "\n"); }),
              AllOf(HasSubstr("error[limit]"), HasSubstr("4096")));
  EXPECT_THAT(error_of([&] { read(kClean + std::string(3'000'000, ','), kColumns); }),
              HasSubstr("error[limit]"));
}

}  // namespace
}  // namespace tenon::test
