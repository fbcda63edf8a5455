#include "base/json.h"

#include "base/files.h"
#include "base/format.h"

#include <simdjson.h>

namespace rwheel::base {
namespace {

Json convert(simdjson::dom::element element) {
    using Type = simdjson::dom::element_type;
    switch (element.type()) {
    case Type::ARRAY:
        return Json::array_of(simdjson::dom::array(element), convert);
    case Type::OBJECT: {
        Json::Object members;
        for (const auto member : simdjson::dom::object(element)) {
            members.emplace_back(member.key, convert(member.value));
        }
        return members;
    }
    case Type::STRING:
        return std::string_view(element);
    case Type::INT64:
        return std::int64_t(element);
    case Type::UINT64:
    case Type::DOUBLE:
        return double(element);
    case Type::BOOL:
        return bool(element);
    default:
        return {};
    }
}

} // namespace

Result<Json> Json::parse(std::string_view text) {
    simdjson::dom::parser parser;
    simdjson::dom::element root;
    if (const auto error = parser.parse(text.data(), text.size()).get(root); error != simdjson::SUCCESS) {
        return bad_input(fmt::format("not valid JSON: {}", simdjson::error_message(error)));
    }
    return convert(root);
}

Json read_json_or_null(const Path& file) {
    const auto text = read_file_if_present(file);
    auto json = text ? Json::parse(*text) : Json();
    return json ? std::move(json).value() : Json();
}

} // namespace rwheel::base
