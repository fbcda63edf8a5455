#include "ops/setup/supply.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// A URL has no name until it is built, but is most often named after what it holds.
bool may_be_of(const Demand& line, const spec::PackageName& name, std::string_view module) {
    const std::string file = line.source && !line.name ? base::url_filename(line.source->url) : "";
    const std::string stem = spec::normalize_name(file.substr(0, file.find('.')));
    return line.name == name || name.is(stem) || stem == spec::normalize_name(module);
}

} // namespace

Supply supply_for(const catalogue::Catalogue& catalogue, const env::ProgramImports& imports, bool is_repository,
                  const Demands& listed, const env::Installed& installed) {
    Supply supply;
    const catalogue::RepositoryFacts& facts = catalogue.repositories;
    const auto add = [&](const std::vector<spec::Requirement>& suppliers, std::string_view module, bool is_absent) {
        const auto is_there = [&](const spec::Requirement& it) {
            const auto lists_it = [&](const Demand& line) { return may_be_of(line, it.name, module); };
            // Such a limit says which releases have the module.
            return it.specifier.empty() &&
                   (std::ranges::any_of(listed, lists_it) || (!is_absent && installed.find(it.name)));
        };
        if (std::ranges::none_of(suppliers, is_there)) {
            base::add_once(supply.packages, suppliers.front());
        }
    };
    for (const env::Use& use : imports.absent) {
        const std::string top = use.module.substr(0, use.module.find('.'));
        const auto suppliers = is_repository ? facts.suppliers_of(top) : std::vector<spec::Requirement>();
        if (!suppliers.empty()) {
            add(suppliers, top, true);
        } else if (const catalogue::Provider* provider = catalogue.provider_of(top)) {
            supply.packages.push_back(provider->requirement);
        } else if (!is_repository || facts.suppliers_of(fmt::format("{}.{}", use.module, use.name)).empty()) {
            supply.unknown.push_back(use);
        }
    }
    // A part of a package may need another, as torch.utils.tensorboard does.
    for (const env::Use& use : is_repository ? imports.uses : std::vector<env::Use>()) {
        const auto suppliers = facts.suppliers_of(fmt::format("{}.{}", use.module, use.name));
        if (!suppliers.empty() && suppliers != facts.suppliers_of(use.module.substr(0, use.module.find('.')))) {
            add(suppliers, use.module, false);
        }
    }
    return supply;
}

std::set<spec::PackageName> extras_with(const spec::CoreMetadata& project, const std::vector<spec::PackageName>& wanted,
                                        std::set<spec::PackageName> chosen, bool has_gpu) {
    const auto size_of = [&](const spec::PackageName& extra) {
        const auto is_its = [&](const spec::Requirement& it) { return base::has(it.marker.extras_named(), extra); };
        return std::pair(std::ranges::count_if(project.requirements, is_its), extra.is("cpu") == has_gpu);
    };
    for (const spec::PackageName& name : wanted) {
        std::vector<spec::PackageName> extras;
        bool is_needed = false;
        for (const spec::Requirement& it : project.requirements) {
            const auto own = it.name == name ? it.marker.extras_named() : std::vector<spec::PackageName>();
            is_needed = is_needed || (it.name == name && (own.empty() || chosen.contains(own.front())));
            base::add_each_once(extras, own);
        }
        std::erase_if(extras, [](const spec::PackageName& it) {
            return base::has(base::split_words("dev develop doc docs lint test tests testing"), it.to_string());
        });
        if (!is_needed && !extras.empty()) {
            chosen.insert(std::ranges::min(extras, {}, size_of));
        }
    }
    return chosen;
}

} // namespace rwheel::ops
