#include "spec/grammar.h"

#include "base/text/format.h"
#include "spec/limits.h"
#include "spec/marker_node.h"

#include <tao/pegtl.hpp>

#include <algorithm>

namespace rwheel::spec {
namespace {

namespace rules {

using namespace tao::pegtl;

// A rule under `must` has `expected`, the words for its absence.
struct Blanks : star<blank> {};
struct NameText : seq<alnum, star<star<one<'-', '_', '.'>>, alnum>> {};

struct Variable : plus<sor<alnum, one<'_', '.'>>> {};
template <char Mark>
struct CloseQuote : one<Mark> {
    static constexpr auto expected = "a closing quote";
};
template <char Mark>
struct QuotedWith : if_must<seq<one<Mark>, star<not_one<Mark, '\r', '\n', '\0'>>>, CloseQuote<Mark>> {};
struct Quoted : sor<QuotedWith<'"'>, QuotedWith<'\''>> {};
struct Operand : sor<Quoted, Variable> {
    static constexpr auto expected = "a marker variable or a quoted string";
};
struct VersionOperator : sor<string<'=', '=', '='>, seq<one<'=', '!', '~', '<', '>'>, one<'='>>, one<'<', '>'>> {};
struct In : keyword<'i', 'n'> {};
struct MarkerOperator : sor<VersionOperator, In, seq<keyword<'n', 'o', 't'>, Blanks, In>> {
    static constexpr auto expected = "an operator such as `==`, `<`, `in` or `not in`";
};
struct Comparison : seq<must<Operand>, Blanks, must<MarkerOperator>, Blanks, must<Operand>> {};
struct OpenGroup : one<'('> {};
struct CloseGroup : one<')'> {
    static constexpr auto expected = "`and`, `or` or `)`";
};
struct Disjunction;
struct Atom : seq<Blanks, sor<seq<OpenGroup, Disjunction, must<CloseGroup>>, Comparison>, Blanks> {};
struct Conjunction : list<Atom, keyword<'a', 'n', 'd'>> {};
struct Disjunction : list<Conjunction, keyword<'o', 'r'>> {};
struct MarkerEnd : eof {
    static constexpr auto expected = "`and`, `or` or the end of the marker";
};
struct WholeMarker : seq<Disjunction, must<MarkerEnd>> {};

struct Project : NameText {
    static constexpr auto expected = "a package name";
};
struct Extra : NameText {
    static constexpr auto expected = "the name of an extra";
};
struct CloseExtras : one<']'> {
    static constexpr auto expected = "`,` or `]`";
};
struct Extras : seq<one<'['>, Blanks, opt<list_must<Extra, one<','>, blank>>, Blanks, must<CloseExtras>> {};

struct VersionText : plus<not_one<' ', '\t', '\r', '\n', ',', ';', ')', '<', '>', '='>> {
    static constexpr auto expected = "a version";
};
struct Clause : seq<VersionOperator, Blanks, must<VersionText>> {};
struct Clauses : seq<opt<list_tail<Clause, one<','>, blank>>, Blanks> {};
struct CloseClauses : one<')'> {
    static constexpr auto expected = "`,` or `)`";
};
struct Versions : sor<seq<one<'('>, Blanks, Clauses, must<CloseClauses>>, Clauses> {};

struct Url : plus<not_one<' ', '\t', '\r', '\n'>> {
    static constexpr auto expected = "a URL";
};
struct Condition : sor<eof, seq<one<';'>, WholeMarker>> {};
struct AfterUrl : Condition {
    static constexpr auto expected = "` ;` and a marker, or the end (a `;` right after a URL is part of it)";
};
struct AfterVersions : Condition {
    static constexpr auto expected =
        "a version specifier such as `>=1.0` (several need `,` between them), `;` or the end";
};
struct WholeRequirement : seq<Blanks, must<Project>, Blanks, opt<Extras>, Blanks,
                              if_then_else<one<'@'>, seq<Blanks, must<Url>, Blanks, must<AfterUrl>>,
                                           seq<Versions, Blanks, must<AfterVersions>>>> {};

} // namespace rules

using Node = std::shared_ptr<const MarkerNode>;

Node joined(MarkerNode::Kind kind, std::vector<Node> children) {
    if (children.size() == 1) {
        return std::move(children.front());
    }
    return std::make_shared<const MarkerNode>(MarkerNode{.kind = kind, .children = std::move(children)});
}

/// What has been read so far. The grammar never backs out of a rule whose action has run.
struct Builder {
    struct Group {
        std::vector<Node> alternatives;
        std::vector<Node> conditions;
    };

    std::optional<PackageName> name;
    std::vector<PackageName> extras;
    std::vector<Specifier> clauses;
    std::string url;
    /// The last two that were read.
    MarkerOperand left;
    MarkerOperand right;
    std::string op;
    Group group;
    std::vector<Group> outer_groups;

    void add(MarkerOperand operand) { left = std::exchange(right, std::move(operand)); }
    Node take_group() { return joined(MarkerNode::Kind::Or, std::move(group.alternatives)); }
    Marker marker() { return group.alternatives.empty() ? Marker() : Marker(take_group()); }
};

struct Match {
    std::string_view text;
    std::size_t offset;
};

template <typename Rule>
struct On {};

void act(On<rules::Project>, Match match, Builder& out) {
    out.name = *PackageName::parse(match.text);
}

void act(On<rules::Extra>, Match match, Builder& out) {
    out.extras.push_back(*PackageName::parse(match.text));
}

void act(On<rules::Url>, Match match, Builder& out) {
    out.url = match.text;
}

void act(On<rules::Clause>, Match match, Builder& out) {
    auto clause = Specifier::parse(match.text);
    if (!clause) {
        throw SyntaxError{clause.error().message(), match.offset, clause.error().hint()};
    }
    if (out.clauses.size() == max_clauses) {
        throw SyntaxError{fmt::format("there are more than {} version clauses", max_clauses), match.offset};
    }
    out.clauses.push_back(*std::move(clause));
}

void act(On<rules::Variable>, Match match, Builder& out) {
    const MarkerVariable* variable = find_marker_variable(match.text);
    if (variable == nullptr) {
        throw SyntaxError{fmt::format("`{}` is not a marker variable", match.text), match.offset,
                          "values need quotes, as in `sys_platform == \"win32\"`"};
    }
    out.add({.variable = variable});
}

void act(On<rules::Quoted>, Match match, Builder& out) {
    out.add({.literal = std::string(match.text.substr(1, match.text.size() - 2))});
}

void act(On<rules::MarkerOperator>, Match match, Builder& out) {
    out.op = match.text.starts_with("not") ? "not in" : match.text;
}

void act(On<rules::Comparison>, Match, Builder& out) {
    out.group.conditions.push_back(
        std::make_shared<const MarkerNode>(MarkerNode::comparison(std::move(out.left), out.op, std::move(out.right))));
}

void act(On<rules::Conjunction>, Match, Builder& out) {
    out.group.alternatives.push_back(joined(MarkerNode::Kind::And, std::exchange(out.group.conditions, {})));
}

void act(On<rules::OpenGroup>, Match match, Builder& out) {
    if (out.outer_groups.size() == max_marker_depth) {
        throw SyntaxError{fmt::format("brackets are nested more than {} deep", max_marker_depth), match.offset};
    }
    out.outer_groups.push_back(std::exchange(out.group, {}));
}

void act(On<rules::CloseGroup>, Match, Builder& out) {
    Node closed = out.take_group();
    out.group = std::move(out.outer_groups.back());
    out.outer_groups.pop_back();
    out.group.conditions.push_back(std::move(closed));
}

template <typename Rule>
concept HasAction = requires(Match match, Builder& out) { act(On<Rule>{}, match, out); };

template <typename Rule>
struct Action : tao::pegtl::nothing<Rule> {};

template <HasAction Rule>
struct Action<Rule> {
    static void apply(const auto& in, Builder& out) {
        act(On<Rule>{}, {in.string_view(), static_cast<std::size_t>(in.begin() - in.input().begin())}, out);
    }
};

template <typename Rule>
struct Control : tao::pegtl::normal<Rule> {
    [[noreturn]] static void raise(const auto& in, Builder&) {
        throw SyntaxError{std::string("expected ") + Rule::expected,
                          static_cast<std::size_t>(in.current() - in.begin())};
    }
};

template <typename Rule>
Builder run(std::string_view text) {
    Builder builder;
    tao::pegtl::memory_input<tao::pegtl::tracking_mode::lazy, tao::pegtl::eol::lf, const char*> input(
        text.data(), text.data() + text.size(), "");
    tao::pegtl::parse<Rule, Action, Control>(input, builder);
    return builder;
}

} // namespace

Requirement parse_requirement(std::string_view text) {
    Builder read = run<rules::WholeRequirement>(text);
    std::ranges::sort(read.extras);
    read.extras.erase(std::ranges::unique(read.extras).begin(), read.extras.end());
    return {std::move(*read.name), std::move(read.extras), SpecifierSet(std::move(read.clauses)), std::move(read.url),
            read.marker()};
}

Marker parse_marker(std::string_view text) {
    return run<rules::WholeMarker>(text).marker();
}

} // namespace rwheel::spec
