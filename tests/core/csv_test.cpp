#include "core/csv.h"

#include "tests/support.h"

namespace lupi {

TEST_CASE("a table reads the same however a spreadsheet saved it") {
  const std::string text = GENERATE(
      as<std::string>(), "id,x,y\na,1.5,2000.25\nb,-3,4\n", "ID;X;Y\r\na;1,5;2000,25\r\nb;-3;4",
      "id\tx\ty\ra\t1,5\t2.000,25\rb\t-3\t4\r", "My export\n\nid,x,y\na,1.5,\"2,000.25\"\n,,\nb,-3,4\n",
      "id;x;y\na;1,5;2\u202F000,25\nb;-3;4\n", "sep=;\n;Results;;\n;id;x;y;\n;a;1.5;2000.25;\n;id;x;y;\n;b;−3;4;\n",
      "\"id\", \"x\", \"y\"\n\"a\", \"1,5\", \"2000,25\"\nb , -3 , 4\n");
  CAPTURE(text);
  const Csv csv(text, "t.csv");
  REQUIRE(csv.rows() == 2);
  CHECK(csv.header().size() == 3);
  CHECK(csv.text(1, csv.column({"id"})) == "b");
  CHECK(csv.number(0, csv.required_column("x")) == 1.5);
  CHECK(csv.number(0, csv.required_column("y")) == 2000.25);
  CHECK(csv.number(1, csv.required_column("x")) == -3);
}

TEST_CASE("a table that could mean two things is an error with its line") {
  CHECK_THROWS_WITH(Csv("id;x\na;1,234\nb;7\n", "t.csv").number(0, 1),
                    ContainsSubstring("t.csv, line 2") && ContainsSubstring("ambiguous"));
  CHECK_THROWS_WITH(Csv("id,x\na,1\nb,1,5\nc,2\n", "t.csv"), ContainsSubstring("line 3"));
  CHECK_THROWS_WITH(Csv("id,x\na,1\n\"b,2\n", "t.csv"), ContainsSubstring("line 3: a quote is never closed"));
  CHECK_THROWS_WITH(Csv("id,x\na,NaN\n", "t.csv").finite_number(0, 1), ContainsSubstring("line 2, column 2 'x'"));
}

TEST_CASE("words are told from numbers in forms that are not read") {
  const auto holds_words = [](const std::string& cell) {
    return Csv("id,x\n" + csv_line({"a", cell}), "t.csv").holds_words(0, 1);
  };
  for (const char* const cell : {"seen twice", "A7", "7b", "7.jpg", "2024-01-02", "1.2.2024", "12:30", "#DIV/0!"}) {
    CAPTURE(cell);
    CHECK(holds_words(cell));
  }
  for (const char* const cell :
       {"", "NA", "true", "1.5", "5%", "$5", "5 €", "(5)", "<0.1", "1 500", "5 kg", "2.5kg"}) {
    CAPTURE(cell);
    CHECK(!holds_words(cell));
  }
}

TEST_CASE("any text survives being written and read, and none is a formula") {
  Random random(1);
  const std::string alphabet = "ab1=+-@'\",;\n";
  for (int trial = 0; trial < 300; ++trial) {
    std::string cell;
    for (std::size_t i = random.below(5); i > 0; --i) cell += alphabet[random.below(alphabet.size())];
    cell += "é";
    if (cell.starts_with('\n')) continue;
    CAPTURE(cell);
    const std::string line = csv_line({cell, "2"});
    CHECK(!contains(std::string_view("=+-@"), line[line[0] == '"' ? 1 : 0]));
    CHECK(Csv("name,n\nplain,1\n" + line, "t.csv").text(1, 0) == cell);
  }
}

}  // namespace lupi
