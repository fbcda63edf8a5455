#include "base/text/json.h"

#include "support/catch.h"

using rwheel::base::Json;

TEST_CASE("JSON is written as it was read") {
    const std::string text = R"({"z":[1,-2.5,true,null],"a":"é \"q\" \\ \n\u001b","e":{},"l":[]})";
    const Json value = Json::parse(text).value();
    CHECK(value.dump() == text);
    CHECK(Json::parse(value.dump_indented())->dump() == text);
    CHECK_FALSE(Json::parse(text.substr(0, 20)));
    CHECK(Json::parse(Json("a\xFF").dump())->text() == "a\uFFFD");
}

TEST_CASE("missing JSON members and other types read as empty") {
    Json value = Json::Object{{"count", 3}};
    value.set("count", 4);
    CHECK(value["count"].integer() == 4);
    CHECK(value["count"].text().empty());
    CHECK(value["absent"]["deeper"].items().empty());
}
