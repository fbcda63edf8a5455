#include "index/http/keyring.h"

#include "base/text/json.h"
#include "base/text/text.h"
#include "base/text/url_text.h"

namespace rwheel::index {
namespace {

std::vector<std::string> services_for(const Url& url) {
    const std::string_view server = base::url_server(url.bare());
    const std::string_view page = base::split(url.bare(), '?').front();
    const std::string folder(base::parent_of(page.substr(0, page.find_last_not_of('/') + 1)));
    std::vector<std::string> services;
    if (folder.size() >= server.size()) {
        services = {folder + '/', folder};
    }
    services.emplace_back(server.substr(server.find("//") + 2));
    return services;
}

base::Outcome ask(base::Command keyring, const std::vector<std::string>& question, const std::string& user) {
    keyring.arguments.insert(keyring.arguments.end(), question.begin(), question.end());
    if (!user.empty()) {
        keyring.arguments.push_back(user);
    }
    return base::try_run(keyring);
}

} // namespace

std::optional<Login> ask_keyring(base::Command keyring, const Url& url, const std::string& user) {
    const auto program =
        keyring.program.has_parent_path() ? keyring.program : base::find_program(base::to_text(keyring.program));
    // A name from a server's link must not become an option.
    if (!program || user.starts_with('-') || url.server().host.starts_with('-')) {
        return std::nullopt;
    }
    keyring.program = *program;
    keyring.variables["PYTHONIOENCODING"] = "utf-8";
    // `python -m` would import from the current folder, which may be anybody's download.
    keyring.working_directory = program->parent_path();
    keyring.time_limit = std::chrono::minutes(5);
    for (const std::string& service : services_for(url)) {
        const base::Outcome both = ask(keyring, {"--mode=creds", "--output=json", "get", service}, user);
        if (const auto json = base::Json::parse(both.output); json && !(*json)["password"].text().empty()) {
            return Login{(*json)["username"].text().empty() ? user : (*json)["username"].text(),
                         (*json)["password"].text()};
        }
        // Before keyring 25.2 there were no such options.
        const bool is_older = both.exit_code == 2 && !user.empty();
        const std::string password = is_older ? ask(keyring, {"get", service}, user).output : "";
        if (!base::trim(password).empty()) {
            return Login{user, std::string(base::split_lines(password).front())};
        }
    }
    return std::nullopt;
}

} // namespace rwheel::index
