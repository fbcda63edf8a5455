#include "base/text/json.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>
#include <simdjson.h>

namespace rwheel::base {
namespace {

template <typename T, typename Variant>
const T& held_or_empty(const Variant& variant) {
    static const T empty{};
    const T* held = std::get_if<T>(&variant);
    return held != nullptr ? *held : empty;
}

void write_text(std::string& out, std::string_view text) {
    out += '"';
    for (const char c : valid_utf8(text)) {
        if (c == '"' || c == '\\') {
            out.append({'\\', c});
        } else if (c == '\n') {
            out += "\\n";
        } else if (static_cast<unsigned char>(c) < 0x20 || c == '\x7F') {
            out += fmt::format("\\u{:04x}", static_cast<int>(c));
        } else {
            out += c;
        }
    }
    out += '"';
}

void break_line(std::string& out, std::optional<std::size_t> indent) {
    if (indent) {
        out.append("\n").append(*indent, ' ');
    }
}

template <typename Items, typename WriteItem>
void write_list(std::string& out, std::string_view brackets, const Items& items, std::optional<std::size_t> indent,
                WriteItem write_item) {
    const auto inner = indent ? std::optional(*indent + 2) : std::nullopt;
    out += brackets.front();
    for (const auto& item : items) {
        out += &item == &items.front() ? "" : ",";
        break_line(out, inner);
        write_item(item, inner);
    }
    if (!items.empty()) {
        break_line(out, indent);
    }
    out += brackets.back();
}

} // namespace

Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(Array value) : value_(std::move(value)) {}
Json::Json(Object value) : value_(std::move(value)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

std::string Json::dump() const {
    std::string out;
    write(out, std::nullopt);
    return out;
}

std::string Json::dump_indented() const {
    std::string out;
    write(out, 0);
    return out;
}

bool Json::boolean() const {
    return held_or_empty<bool>(value_);
}

std::int64_t Json::integer() const {
    return held_or_empty<std::int64_t>(value_);
}

const std::string& Json::text() const {
    return held_or_empty<std::string>(value_);
}

std::vector<std::string> Json::texts() const {
    std::vector<std::string> result(items().size());
    std::ranges::transform(items(), result.begin(), &Json::text);
    return result;
}

const Json::Array& Json::items() const {
    return held_or_empty<Array>(value_);
}

const Json::Object& Json::members() const {
    return held_or_empty<Object>(value_);
}

const Json& Json::operator[](std::string_view key) const {
    static const Json null;
    const auto found = std::ranges::find(members(), key, &Object::value_type::first);
    return found != members().end() ? found->second : null;
}

Json Json::with_texts(const std::function<std::string(std::string_view)>& convert) const {
    if (!text().empty()) {
        return convert(text());
    }
    if (!items().empty()) {
        return array_of(items(), [&](const Json& item) { return item.with_texts(convert); });
    }
    Object converted;
    for (const auto& [key, value] : members()) {
        converted.emplace_back(key, value.with_texts(convert));
    }
    return converted.empty() ? *this : Json(std::move(converted));
}

void Json::set(std::string_view key, Json value) {
    Object& object = std::holds_alternative<Object>(value_) ? std::get<Object>(value_) : value_.emplace<Object>();
    const auto found = std::ranges::find(object, key, &Object::value_type::first);
    if (found != object.end()) {
        found->second = std::move(value);
    } else {
        object.emplace_back(key, std::move(value));
    }
}

void Json::write(std::string& out, std::optional<std::size_t> indent) const {
    if (is_null()) {
        out += "null";
    } else if (std::holds_alternative<bool>(value_)) {
        out += boolean() ? "true" : "false";
    } else if (std::holds_alternative<std::int64_t>(value_)) {
        out += std::to_string(integer());
    } else if (const auto* number = std::get_if<double>(&value_)) {
        out += fmt::format("{}", *number);
    } else if (std::holds_alternative<std::string>(value_)) {
        write_text(out, text());
    } else if (std::holds_alternative<Array>(value_)) {
        write_list(out, "[]", items(), indent, [&](const Json& item, auto inner) { item.write(out, inner); });
    } else {
        write_list(out, "{}", members(), indent, [&](const auto& member, auto inner) {
            write_text(out, member.first);
            out += indent ? ": " : ":";
            member.second.write(out, inner);
        });
    }
}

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
