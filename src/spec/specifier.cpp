#include "spec/specifier.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/characters.h"
#include "spec/limits.h"
#include "spec/version_parts.h"

#include <algorithm>
#include <array>

namespace rwheel::spec {
namespace {

using Cut = VersionSet::Cut;

struct Spelling {
    std::string_view text;
    Operator op;
};

// Longest first, so that the first match is the right one.
constexpr std::array<Spelling, 8> spellings{{{"===", Operator::Identical},
                                             {"==", Operator::Equal},
                                             {"!=", Operator::NotEqual},
                                             {"~=", Operator::Compatible},
                                             {"<=", Operator::LessEqual},
                                             {">=", Operator::GreaterEqual},
                                             {"<", Operator::Less},
                                             {">", Operator::Greater}}};

Cut below_dev_releases(VersionParts parts, std::string label, bool above_label) {
    parts.dev = "0";
    return {parts.build().sort_key(), std::move(label), above_label};
}

// Where a cut has a least version above it, its key is that version's, so that equal sets have equal cuts.
Cut above_local_versions(const Version& version) {
    VersionParts next = VersionParts::of(version);
    if (next.dev) {
        next.dev = incremented(*next.dev);
        return {next.build().sort_key(), version.to_string(), true};
    }
    next.post = next.post ? incremented(*next.post) : "0";
    return below_dev_releases(std::move(next), version.to_string(), true);
}

Cut above_post_releases(const Version& version) {
    VersionParts next = VersionParts::of(version);
    if (next.dev || next.post) {
        return above_local_versions(version);
    }
    if (next.phase == VersionParts::Phase::Final) {
        return {next.key_above_post_releases(), version.to_string(), true};
    }
    next.pre = incremented(next.pre);
    return below_dev_releases(std::move(next), version.to_string(), true);
}

Cut below_prereleases(const Version& version) {
    return version.is_prerelease() ? Cut::below(version)
                                   : below_dev_releases(VersionParts::of(version), version.to_string(), false);
}

/// The first release after all that share the release numbers of `version` but for the last `dropped`.
Version next_series(const Version& version, std::size_t dropped) {
    VersionParts next = VersionParts::of(version.base_version());
    next.release.resize(next.release.size() - dropped);
    next.release.back() = incremented(next.release.back());
    return next.build();
}

VersionSet matching(const Version& version, bool wildcard) {
    if (wildcard) {
        const std::string label = version.to_string() + ".*";
        return VersionSet::between(below_dev_releases(VersionParts::of(version), label, false),
                                   below_dev_releases(VersionParts::of(next_series(version, 0)), label, true));
    }
    return version.local().empty() ? VersionSet::between(Cut::below(version), above_local_versions(version))
                                   : VersionSet::exactly(version);
}

/// Why `version` cannot follow `op`; empty if it can.
std::string_view misuse(Operator op, const Version& version, bool wildcard) {
    const bool equality = op == Operator::Equal || op == Operator::NotEqual;
    if (wildcard && !equality) {
        return "`.*` may only be used with `==` and `!=`";
    }
    if (wildcard && version != version.base_version()) {
        return "`.*` may only follow release numbers";
    }
    if (!equality && !version.local().empty()) {
        return "a local version (`+...`) may only be used with `==` and `!=`";
    }
    if (op == Operator::Compatible && version.release().size() < 2) {
        return "`~=` needs a version of at least two numbers";
    }
    return {};
}

bool is_operator_character(char c) {
    return std::string_view("<>=!~").find(c) != std::string_view::npos;
}

/// Drops quotes and blanks, and puts a comma before each operator that follows a version.
std::string with_commas(std::string_view text) {
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        const bool epoch_mark = c == '!' && i + 1 < text.size() && is_digit(text[i + 1]);
        if (is_operator_character(c) && !epoch_mark && !result.empty() && !is_operator_character(result.back())) {
            result += ',';
        }
        if (!is_quote(c) && !is_blank(c)) {
            result += c;
        }
    }
    return result;
}

std::string repaired_clause(std::string_view clause) {
    if (clause.starts_with("!=~")) {
        return fmt::format("!={}.*", clause.substr(3));
    }
    if (!clause.ends_with('*')) {
        return std::string(clause);
    }
    const std::string bare(clause.substr(0, clause.find_last_not_of(".*") + 1));
    return clause.starts_with("==") || clause.starts_with("!=") ? bare + ".*" : bare;
}

} // namespace

base::Result<Specifier> Specifier::parse(std::string_view text) {
    text = trim_unicode(text);
    const auto* spelling = std::ranges::find_if(spellings, [&](const Spelling& s) { return text.starts_with(s.text); });
    if (spelling == spellings.end()) {
        return base::bad_input(fmt::format("`{}` does not start with an operator such as `==` or `>=`", text));
    }
    const std::string_view operand = trim_unicode(text.substr(spelling->text.size()));
    const bool wildcard = operand.ends_with(".*");
    if (spelling->op == Operator::Identical && !operand.empty() && operand.find_first_of(" \t\r\n;)") == operand.npos) {
        auto version = Version::parse(operand);
        return Specifier(spelling->op, std::string(operand), version ? std::optional(*version) : std::nullopt);
    }
    // With a space before the `.*`, the whole is parsed, and fails.
    const std::string_view stem = operand.substr(0, operand.size() - (wildcard ? 2 : 0));
    auto version = Version::parse(trim_unicode(stem) == stem ? stem : operand);
    if (!version) {
        return version.error();
    }
    if (const std::string_view problem = misuse(spelling->op, *version, wildcard); !problem.empty()) {
        return base::bad_input(fmt::format("in `{}`, {}", text, problem));
    }
    return Specifier(spelling->op, std::string(operand), *std::move(version));
}

bool Specifier::is_wildcard() const noexcept {
    return op_ != Operator::Identical && operand_.ends_with(".*");
}

bool Specifier::contains(const Version& version) const {
    return op_ == Operator::Identical ? base::equals_ignoring_case(operand_, version.to_string())
                                      : to_set().contains(version);
}

VersionSet Specifier::to_set() const {
    if (!version_) {
        return {};
    }
    const Version& version = *version_;
    switch (op_) {
    case Operator::Equal:
        return matching(version, is_wildcard());
    case Operator::NotEqual:
        return matching(version, is_wildcard()).complement();
    case Operator::Less:
        return VersionSet::between({}, below_prereleases(version));
    case Operator::LessEqual:
        return VersionSet::between({}, above_local_versions(version));
    case Operator::Greater:
        return VersionSet::between(above_post_releases(version), {});
    case Operator::GreaterEqual:
        return VersionSet::between(Cut::below(version), {});
    case Operator::Compatible:
        return VersionSet::between(Cut::below(version), below_prereleases(next_series(version, 1)));
    case Operator::Identical:
        break;
    }
    return VersionSet::exactly(version);
}

std::string Specifier::to_string() const {
    return std::string(std::ranges::find(spellings, op_, &Spelling::op)->text) + operand_;
}

base::Result<SpecifierSet> SpecifierSet::parse(std::string_view text) {
    std::vector<Specifier> clauses;
    for (const std::string_view part : base::split(text, ',')) {
        if (base::trim(part).empty()) {
            continue;
        }
        auto clause = Specifier::parse(part);
        if (!clause) {
            return clause.error();
        }
        if (clauses.size() == max_clauses) {
            return base::bad_input(fmt::format("there are more than {} version clauses", max_clauses));
        }
        clauses.push_back(*std::move(clause));
    }
    return SpecifierSet(std::move(clauses));
}

base::Result<SpecifierSet> SpecifierSet::parse_leniently(std::string_view text) {
    auto strict = parse(text);
    if (strict) {
        return strict;
    }
    const std::string separated = with_commas(text);
    std::string repaired;
    for (const std::string_view clause : base::split(separated, ',')) {
        repaired += repaired_clause(clause) + ',';
    }
    auto lenient = parse(repaired);
    return lenient ? lenient : strict;
}

SpecifierSet SpecifierSet::pin(const Version& version) {
    return *parse("==" + version.to_string());
}

std::optional<Version> SpecifierSet::pinned_version() const {
    const auto pin = std::ranges::find_if(clauses_, [](const Specifier& clause) {
        return clause.op() == Operator::Identical || (clause.op() == Operator::Equal && !clause.is_wildcard());
    });
    return pin == clauses_.end() ? std::nullopt : pin->version();
}

bool SpecifierSet::contains(const Version& version) const {
    return std::ranges::all_of(clauses_, [&](const Specifier& clause) { return clause.contains(version); });
}

VersionSet SpecifierSet::to_set() const {
    VersionSet set = empty() ? VersionSet::all() : clauses_[0].to_set();
    for (std::size_t i = 1; i < clauses_.size(); ++i) {
        set = set.intersection(clauses_[i].to_set());
    }
    return set;
}

std::string SpecifierSet::to_string() const {
    return base::join(clauses_, ",");
}

bool supports_python(const SpecifierSet& requires_python, const Version& python, PythonBounds bounds) {
    if (requires_python.empty() || bounds == PythonBounds::None) {
        return true;
    }
    return bounds == PythonBounds::Both ? requires_python.contains(python.base_version())
                                        : requires_python.to_set().from_lowest().contains(python.base_version());
}

} // namespace rwheel::spec
