#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Keeps what is secret in a URL out of all that is stored or shown.
///
/// A token in a path looks like any other folder, so it is known only by having come from a variable. Such a URL
/// leads to others, through an index's pages and redirects, so the values are remembered for the whole process:
///
///     expand_variables("https://host/${TOKEN}/simple", ...)    https://host/s3cret/simple
///     concealed("https://me:pw@host/s3cret/a.whl?sig=c2lnbmVk")   https://host/${TOKEN}/a.whl?sig=c2lnbmVk
///     redacted(the same)                                          https://host/${TOKEN}/a.whl?sig=***
namespace rwheel::base {

using VariableLookup = std::function<std::optional<std::string>(const std::string& name)>;

/// A `${NAME}` in some text.
struct VariableUse {
    std::size_t offset = 0;
    std::size_t length = 0;
    std::string value;
};

/// Those that have a value, in order.
std::vector<VariableUse> find_variables(std::string_view text, const VariableLookup& lookup);

/// Remembers those that stand in a remote URL.
void remember_variables(std::string_view text, const VariableLookup& lookup);

/// Remembers them, and fills them in. One without a value stays as it is, as in pip.
std::string expand_variables(std::string_view text, const VariableLookup& lookup);

/// For a URL that was stored concealed, and is of no use unless this process's variables fill it in. Throws if not.
std::string revealed(std::string_view url);

/// For what must lead to the file again, such as a lock: without credentials, and with variables by their names.
std::string concealed(std::string_view text);

/// For messages and records: concealed, and without the values of queries, which may be signatures.
std::string redacted(std::string_view text);

/// Whether it has a run of letters and digits that only a machine would make up.
bool looks_like_token(std::string_view word);

/// Whether a variable holds a secret or leads to one, going by its name or its value.
bool is_credential(std::string_view name, std::string_view value);

/// For what a package's code has said: redacted, and with `${NAME}` for the value of each variable that could be
/// secret.
std::string without_variables(std::string_view text);

} // namespace rwheel::base
