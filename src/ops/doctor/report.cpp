#include "ops/doctor/report.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/product.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/import_forecast.h"
#include "env/packages/installed.h"
#include "env/verify/modules.h"
#include "gpu/survey.h"
#include "ops/doctor/anonymiser.h"

#include <algorithm>
#include <span>

namespace rwheel::ops {
namespace {

using base::Json;

/// Options may hold tokens and hosts in any form, so a word stays only if it is known to be harmless.
std::string harmless_part_of(const env::HistoryEntry& entry, const env::Installed& installed) {
    constexpr std::array commands{"pip", "uv", "install", "uninstall", "sync", "undo", "doctor", "run", "setup"};
    constexpr std::array plain_options{"--gpu", "--channel", "--verify", "--python-platform", "--torch-backend"};
    const auto is_package = [&](std::string_view word) {
        const auto requirement = spec::Requirement::parse(base::replace_all(word, "\"", ""));
        return requirement && !base::contains(word, "@") &&
               (entry.names().contains(requirement->name) || installed.find(requirement->name) != nullptr);
    };
    std::vector<std::string> words;
    for (const std::string_view word : base::split_words(entry.command)) {
        const auto [name, value] = base::split_once(word, '=').value_or(std::pair(word, std::string_view()));
        const bool is_plain_value = !words.empty() && base::has(plain_options, words.back());
        if (base::has(commands, word) || is_plain_value || base::has(plain_options, name) || is_package(word) ||
            word.starts_with("https://")) {
            words.emplace_back(word);
        } else if (word.starts_with("--")) {
            words.push_back(fmt::format("{}{}", name, value.empty() ? "" : "=..."));
        } else {
            words.emplace_back(word.starts_with('-') ? word.substr(0, 2) : "...");
        }
    }
    return base::join(words, " ");
}

/// The report lists them anyway, and they look like hosts and addresses: `scipy.io`, `12.1.3.1`.
std::set<std::string> modules_and_versions(const env::Installed& installed) {
    std::set<std::string> names{"torch"};
    for (const env::Distribution& it : installed.distributions) {
        names.insert(it.version().to_string());
        std::ranges::transform(env::importable_modules(it), std::inserter(names, names.end()), env::top_level_of);
    }
    return names;
}

Json describe_environment(const env::Environment& environment, const env::Installed& installed,
                          const std::function<std::string(std::string_view)>& blank) {
    constexpr std::size_t recent = 20;
    const env::State state = env::State::load(environment);
    const auto package = [](const env::Distribution& it) {
        return Json::Object{
            {"name", it.name().to_string()}, {"version", it.version().to_string()}, {"installer", it.installer()}};
    };
    const auto change = [&](const env::HistoryEntry& entry) {
        const Json whole = entry.to_json();
        return Json::Object{{"time", base::format_time(entry.time)},
                            {"command", harmless_part_of(entry, installed)},
                            {"outcome", whole["outcome"]},
                            {"install", whole["install"]},
                            {"remove", whole["remove"]},
                            {"reason", blank(entry.reason)}};
    };
    const spec::Target& target = environment.interpreter.target;
    return Json::Object{
        {"python", target.python().to_string()},
        {"platform", target.platform().to_string()},
        {"backend", state.backend},
        {"mask", Json::text_or_null(state.mask ? state.mask->to_string() : "")},
        {"holds", Json::array_of(state.holds, std::mem_fn(&spec::PackageName::to_string))},
        {"packages", Json::array_of(installed.distributions, package)},
        {"history", Json::array_of(std::span(state.history).last(std::min(recent, state.history.size())), change)}};
}

/// A GPU's UUID is a serial number. Each gets another of the same form, so that masks which name it still work.
Json without_serial_numbers(Json readings, const gpu::Machine& machine) {
    int number = 0;
    for (const gpu::Device& device : machine.devices) {
        if (!device.uuid.starts_with("GPU-")) {
            continue;
        }
        ++number;
        const auto as_decimal = base::parse_unsigned(device.uuid.substr(4), 16);
        readings = readings.with_texts([&](std::string_view text) {
            const std::string rest = base::replace_all(text, device.uuid, fmt::format("GPU-{:016x}", number));
            return base::replace_all(rest, fmt::format("unique_id {}", as_decimal.value_or(0)),
                                     fmt::format("unique_id {}", as_decimal ? number : 0));
        });
    }
    return readings;
}

} // namespace

Json make_report(const Context& context, const env::Environment* environment, const Examination& examination) {
    const gpu::Machine& machine = context.machine();
    const Anonymiser anonymise(context.catalogue(), environment != nullptr ? environment->root() : base::Path());
    const Json survey = gpu::survey(context.catalogue(), machine, {}, context.options().detect.system, {}).to_json();
    const env::Installed installed = environment != nullptr ? env::Installed::scan(*environment) : env::Installed();
    const auto blank = [&, names = modules_and_versions(installed)](std::string_view text) {
        return anonymise.strictly(text, names);
    };
    Json described = environment != nullptr ? describe_environment(*environment, installed, blank) : Json();
    Json personal = described.with_texts(anonymise);
    // `--machine` reads these, and a short name could be a part of them.
    if (environment != nullptr) {
        personal.set("python", described["python"]);
        personal.set("platform", described["platform"]);
    }
    return Json::Object{{"version", gpu::ReportedMachine::format},
                        {"rwheel", base::product_version()},
                        {"machine", without_serial_numbers(machine.readings->to_json(), machine)},
                        {"gpu", without_serial_numbers(survey, machine)},
                        {"environment", std::move(personal)},
                        {"doctor", without_serial_numbers(examination.to_json(), machine).with_texts(blank)}};
}

} // namespace rwheel::ops
